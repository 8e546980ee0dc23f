#include "app/cli/export_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "app/cli/selection_options.h"
#include "base/error.h"
#include "read/capture/byte_source.h"
#include "read/capture/folders.h"
#include "read/input/export_match.h"
#include "read/input/input.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

void copy_metadata(const fs::path& file, const fs::path& folder, const fs::path& name,
                   OutputSet& outputs) {
  try {
    outputs.add({folder, name, "", false, ListedFile::kMetadata},
                [bytes = read_small_file(file)](OutputFile& copy) { copy.append(bytes); });
  } catch (const InputError&) {
    // Loading has reported it, if it is needed.
  }
}

// Raw data is never changed, even if -o names the folder of another recording.
bool holds_raw_data(const fs::path& folder) {
  return is_folder(folder / kFrameworkDataFolder) || has_raw_files(folder) ||
         std::ranges::any_of(sorted_entries(folder), has_raw_files);
}

bool is_same_folder(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

}  // namespace

Origin origin_of(Identity identity, const ExportArguments& arguments, const Health& health) {
  Origin origin{.identity = std::move(identity),
                .window = describe_window(arguments.selection),
                .damage = damage_checksums(health.findings)};
  if (!arguments.only.empty())
    origin.keys = fmt::format("--only {}", fmt::join(arguments.only, ","));
  return origin;
}

std::vector<fs::path> output_folders(std::span<const fs::path> recordings, const fs::path& root,
                                     const fs::path& output) {
  if (output.empty() || recordings.size() == 1) return std::vector(recordings.size(), output);
  std::map<fs::path, size_t> uses_of_name;
  for (const fs::path& path : recordings) ++uses_of_name[path.filename()];
  std::vector<fs::path> folders;
  for (const fs::path& path : recordings) {
    folders.push_back(output / (uses_of_name[path.filename()] > 1 ? path.lexically_relative(root)
                                                                  : path.filename()));
  }
  return folders;
}

ExportLayout::ExportLayout(const Recording& recording, const ExportArguments& arguments,
                           const fs::path& output)
    : recording_(recording),
      arguments_(arguments),
      is_in_place_(output.empty() || is_same_folder(output, recording.found().path)),
      root_(output.empty() ? recording.found().path : output) {}

bool ExportLayout::is_the_vendors() const {
  const fs::path whole = fs::absolute(root_ / "").lexically_normal().parent_path();
  return is_in_place_ || recording_.has_framework() ||
         whole.filename().native().starts_with("PROF_");
}

Destination ExportLayout::destination(std::vector<fs::path> folders, const Found& source,
                                      const Health& health) const {
  Origin origin = origin_of(identify(Input{source.path, source}), arguments_, health);
  origin.signature = sign_raw_data(source);
  const auto doubt = [this, source](std::span<const fs::path> files) -> std::string {
    if (!is_in_place_ && !are_exports_of(files, recording_)) {
      return "the existing results may be of another capture";
    }
    return outlives_raw_data(files_of_export(files), source)
               ? "the raw data of the existing results has been cleared"
               : "";
  };
  return {std::move(folders), std::move(origin), doubt};
}

fs::path ExportLayout::add_framework_folder(OutputSet& outputs) const {
  const Found& found = recording_.found();
  fs::path results = root_ / kFrameworkOutputFolder;
  std::vector<fs::path> folders = {results};
  if (!is_in_place_) folders.push_back(root_);
  outputs.add_destination(destination(folders, found, recording_.health()));
  if (is_in_place_ || holds_raw_data(root_)) return results;
  for (const fs::path& file : {found.framework->info_file, found.path / "profiler_metadata.json"}) {
    copy_metadata(file, root_, file.filename(), outputs);
  }
  return results;
}

ExportFolders ExportLayout::add_capture_folders(OutputSet& outputs) const {
  const Found& found = recording_.found();
  const fs::path& capture = found.framework ? found.framework->capture : found.path;
  const fs::path top = found.framework ? root_ / capture.filename() : root_;
  ExportFolders folders = is_the_vendors() ? folders_inside(top) : ExportFolders{top, top, top};
  outputs.add_destination(destination({folders.database, folders.files, folders.documents},
                                      {capture}, recording_.profile()->health));
  if (is_in_place_ || has_raw_files(top)) return folders;
  for (const std::string& part : list_capture_folders(capture)) {
    const std::optional<uint32_t> device = device_number(part);
    if (!device && !is_the_vendors()) continue;
    const fs::path name = device ? fmt::format("info.json.{}", *device) : "info.json";
    copy_metadata(capture / part / name, top, is_the_vendors() ? part / name : name, outputs);
  }
  return folders;
}

}  // namespace npuprof::inline app
