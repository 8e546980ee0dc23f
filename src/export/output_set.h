#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "write/output_file.h"

namespace npuprof {

// Files named STEM[_slice_N]_YYYYMMDDhhmmss.EXTENSION, as the vendor names them.
struct FileKind {
  std::filesystem::path folder;
  std::string stem;
  std::string extension;
  bool has_stamp = true;  // Otherwise STEM.EXTENSION.
};

// The files of one export. None appears until all are written.
class OutputSet {
 public:
  OutputSet();

  // Earlier files of this kind go when the set is published, even if it adds none.
  void replace(FileKind kind) { replaced_.push_back(std::move(kind)); }
  // The same for the kind and its gzipped form: a reader would not know which of two is current.
  void replace_both_forms(FileKind plain);
  OutputFile& add(const FileKind& kind, std::optional<size_t> slice = std::nullopt);
  // In the order in which they were added.
  std::vector<std::filesystem::path> publish();

 private:
  void remove_earlier_files(const std::vector<std::filesystem::path>& kept) const;

  std::string stamp_;
  std::vector<FileKind> replaced_;
  std::deque<OutputFile> files_;
};

}  // namespace npuprof
