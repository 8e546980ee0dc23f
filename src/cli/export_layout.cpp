#include "cli/export_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "capture/byte_source.h"
#include "capture/folders.h"
#include "input/export_match.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

std::string describe_window(const SelectionArguments& selection) {
  if (selection.steps) return fmt::format("--steps {}", trim(*selection.steps));
  if (selection.time) return fmt::format("--time {}", trim(*selection.time));
  if (!selection.iteration) return "";
  return fmt::format("--model-id {} --iteration-id {} --iteration-count {}",
                     selection.model.value_or(0), *selection.iteration, selection.iteration_count);
}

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

ExportLayout::ExportLayout(const Recording& recording, const ExportArguments& arguments,
                           const fs::path& output)
    : recording_(recording),
      arguments_(arguments),
      is_in_place_(output.empty() || is_same_folder(output, recording.found().path)),
      root_(output.empty() ? recording.found().path : output) {}

bool ExportLayout::is_the_vendors() const {
  const fs::path whole = fs::absolute(root_ / "").lexically_normal().parent_path();
  return is_in_place_ || recording_.analyser() != nullptr ||
         whole.filename().native().starts_with("PROF_");
}

Destination ExportLayout::destination(std::vector<fs::path> folders, const Found& source,
                                      const Health& health) const {
  Origin origin{.window = describe_window(arguments_.selection),
                .signature = sign_raw_data(source),
                .damage = damage_checksums(health.findings)};
  if (!arguments_.only.empty()) {
    origin.keys = fmt::format("--only {}", fmt::join(arguments_.only, ","));
  }
  if (const Profile* profile = recording_.profile()) {
    origin.rank = profile->rank;
    origin.host_name = profile->host_name;
    origin.host_uid = profile->host_uid;
  }
  if (source.framework && source.framework->rank) origin.rank = source.framework->rank;
  const auto doubt = [this, source](std::span<const fs::path> files) -> std::string {
    if (!is_in_place_ && !are_exports_of(files, recording_)) {
      return "the results there may be of another capture";
    }
    return outlives_raw_data(files_of_export(files), source)
               ? "the raw data of the results there has been cleared"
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

}  // namespace npuprof
