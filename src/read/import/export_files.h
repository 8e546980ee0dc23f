// The files that the vendor's tools, or ours, have exported for one rank.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/trace/builder.h"
#include "read/capture/manifest.h"

namespace npuprof::inline read {

// Any of them may be gzipped, or absent.
struct ExportFiles {
  using Paths = std::vector<std::filesystem::path>;  // The slices of one file, in order.

  std::filesystem::path database, analysis_database;
  std::filesystem::path communication, communication_matrix, communication_database, metadata;
  Paths timeline;
  std::map<std::string, Paths, std::less<>> summaries;  // By stem, such as "op_summary".
  // A file of another format, which has a whole recording, and its reader.
  using ReadEvents = void (*)(const std::filesystem::path& file, TraceBuilder& builder);
  std::filesystem::path standalone;
  ReadEvents read_standalone = nullptr;
  std::optional<uint32_t> device;  // Where the names of the files or of their folder give it.

  // What a manifest says of the files with events.
  std::optional<Origin> origin;
  std::string part;               // The selection, if they are only a part.
  std::vector<Finding> findings;  // Of damaged manifests, with whole paths.

  const Paths* summary(std::string_view stem) const;
  const Paths* kernel_summary() const;
  bool has_events() const;
  bool is_usable() const;
  bool is_of_framework() const;
  // The database of a MindSpore export lacks all that MindSpore itself recorded.
  bool is_of_mindspore() const;
  Paths files_with_events() const;
};

// Finds the files in the folder, and in the folders of results directly under it. Of several
// exports it takes a whole one before a part, and then the latest.
ExportFiles find_export_files(const std::filesystem::path& folder);
ExportFiles files_of_export(std::span<const std::filesystem::path> paths);

// Every recording that lies directly in the folder: the export with the vendor's names, and each
// other file that is a profiler's by its content. Several databases or traces are one each.
struct FoundExport {
  std::filesystem::path path;  // The folder, or the file if the folder has several recordings.
  ExportFiles files;
};
std::vector<FoundExport> find_exports(const std::filesystem::path& folder);

// Treats one file as an export. Its extension decides its kind, whatever its name.
std::optional<ExportFiles> as_export_file(const std::filesystem::path& file);

bool is_folder_of_results(const std::filesystem::path& folder);

}  // namespace npuprof::inline read
