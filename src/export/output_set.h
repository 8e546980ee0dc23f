#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "export/earlier_results.h"
#include "model/table.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

// What a run does when results that it cannot make again are in its way.
enum class WhenInTheWay : uint8_t { kRefuse, kRemove, kWriteBeside };

struct Published {
  // In the order in which they were added, and without the copies of metadata.
  std::vector<std::filesystem::path> written;
  std::vector<std::filesystem::path> lost;         // They were in the way, and are gone.
  std::vector<std::filesystem::path> other_parts;  // Our parts with another window, which are gone.
  std::vector<std::filesystem::path> skipped;      // They were not written, as the name is taken.
};

// The files of one run. They are written side by side, and none appears until all are written.
class OutputSet {
 public:
  using Write = std::function<void(OutputFile&)>;

  explicit OutputSet(WhenInTheWay policy = WhenInTheWay::kRefuse) : policy_(policy) {}

  // A file's folder has to be in a destination before the file is added.
  void add_destination(Destination destination);

  // Earlier files of this kind go when the set is published, even if it adds none.
  void replace(const FileKind& kind);
  // What `write` refers to has to last until the set is published. A null one means no content.
  void add(const FileKind& kind, Write write, std::optional<size_t> slice = std::nullopt);
  // The same, in place of both the plain and the gzipped form, since a reader would not know which
  // of the two is current.
  void add_either_form(const FileKind& plain, bool gzip, Write write);
  // A database is often sent on alone, so one that is a part gets a table that says so.
  void add_database(const FileKind& kind, std::vector<Table> tables, Progress& progress);

  // Throws an InputError that names the files, if the policy is to refuse and some are in the way.
  // After any failure, earlier files are as they were.
  Published publish();

 private:
  struct Planned {
    FileKind kind;
    std::optional<size_t> slice;
    Write write;
    std::optional<OutputFile> file = {};
  };

  Destination& destination_of(const std::filesystem::path& folder);
  ReplacedKind& replaced_kind(const FileKind& kind);
  std::vector<EarlierFile> judge();
  std::string unused_stamp() const;
  void write_files();
  void settle_by_content(std::vector<EarlierFile>& earlier) const;
  void write_manifests(const std::vector<EarlierFile>& going);

  WhenInTheWay policy_;
  std::vector<Destination> destinations_;
  std::vector<ReplacedKind> replaced_;
  std::deque<Planned> planned_;
};

}  // namespace npuprof::inline exporting
