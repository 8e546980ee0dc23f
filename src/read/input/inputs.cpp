#include "read/input/inputs.h"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/say.h"
#include "read/capture/folders.h"
#include "read/input/export_match.h"
#include "read/input/left_out.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 32;

class InputSearch {
 public:
  // Intact raw data wins over what was exported into it.
  void add_raw_data(const Found& found) {
    raw_folders_.insert(found.path);
    if (!found.framework && !has_slices(found.path) && add_device_exports(found.path)) return;
    result.captures.push_back(found);
    ExportFiles files = find_export_files(found.path);
    if (!files.has_events() && found.framework && !found.framework->capture.empty()) {
      files = find_export_files(found.framework->capture);
    }
    if (files.has_events() && outlives_raw_data(files, found)) {
      inputs.push_back({found.path, std::nullopt, std::move(files)});
    } else {
      inputs.push_back({found.path, found});
    }
  }

  // Whether there is any recording at or under the folder.
  bool add_exports(const fs::path& folder, int depth) {
    std::error_code error;
    if (raw_folders_.contains(folder) || !seen_.insert(fs::canonical(folder, error)).second)
      return true;
    const std::vector<fs::path> entries = sorted_entries(folder, error);
    // The search for raw data has named such a folder, if it found any.
    if (error && raw_folders_.empty()) {
      result.unreadable.push_back(
          say("{}: cannot be listed: {}", folder.string(), error.message()));
    }
    std::vector<FoundExport> exports = find_exports(folder);
    const bool is_frameworks = !exports.empty() && is_folder(folder / kFrameworkOutputFolder);
    bool has_any = !exports.empty() || error;
    for (FoundExport& each : exports)
      inputs.push_back({each.path, std::nullopt, std::move(each.files)});
    for (const fs::path& entry : entries) {
      const std::string name = entry.filename();
      const bool is_own_part =
          is_folder_of_results(entry) || (is_frameworks && name.starts_with("PROF_"));
      if (depth == kDeepestSearch || is_own_part || name == "__MACOSX" || !is_folder(entry))
        continue;
      has_any |= add_exports(entry, depth + 1);
    }
    return has_any || note_empty_recording(folder, entries);
  }

  Inputs result;
  std::vector<Input> inputs;

 private:
  bool add_device_exports(const fs::path& capture) {
    const size_t before = inputs.size();
    for (const std::string& part : list_capture_folders(capture)) {
      ExportFiles files = device_number(part) ? find_export_files(capture / part) : ExportFiles();
      if (files.has_events()) inputs.push_back({capture / part, std::nullopt, std::move(files)});
    }
    return inputs.size() > before;
  }

  // A rank must not vanish because its files did. Our own export of a few keys is no such loss.
  bool note_empty_recording(const fs::path& folder, const std::vector<fs::path>& entries) {
    const bool has_results = std::ranges::any_of(entries, is_folder_of_results);
    if (!recognise_framework(folder) &&
        !(has_results && folder.filename().native().starts_with("PROF_"))) {
      return false;
    }
    const auto is_intact_export = [](const fs::path& each) {
      const Manifest manifest = read_manifest_if_sound(each);
      return !manifest.empty() &&
             std::ranges::all_of(manifest.back().files, [&](const ListedFile& file) {
               std::error_code ignored;
               return fs::exists(each / file.name, ignored);
             });
    };
    if (has_results && std::ranges::all_of(entries, [&](const fs::path& entry) {
          return !is_folder_of_results(entry) || is_intact_export(entry);
        })) {
      result.left_out.push_back({folder, "was exported without kernels, timeline or database"});
    } else {
      result.unreadable.push_back(
          say("{}: has neither raw data nor results that can be read", folder.string()));
    }
    return true;
  }

  std::set<fs::path> raw_folders_, seen_;
};

void search_folder(const fs::path& root, Search wanted, InputSearch& search) {
  Phrase lack_of_captures;
  try {
    Discovery raw = find_captures(root, wanted);
    search.result.unreadable = std::move(raw.unreadable);
    for (const Found& found : raw.folders) search.add_raw_data(found);
  } catch (const InputError& cause) {
    if (wanted == Search::kCaptures || !is_folder(root)) throw;
    lack_of_captures = cause.message();
  }
  if (wanted != Search::kCaptures) search.add_exports(root, 0);
  if (!search.inputs.empty()) return;
  if (!search.result.unreadable.empty()) throw InputError(search.result.unreadable.front());
  throw InputError(say("{}; nor is there an export with kernels or a timeline", lack_of_captures));
}

}  // namespace

size_t Inputs::recordings() const {
  size_t count = 0;
  for (const Run& run : runs) count += run.inputs.size();
  return count;
}

const Input& Inputs::at(const fs::path& path) const {
  for (const Run& run : runs) {
    const auto found = std::ranges::find(run.inputs, path, &Input::path);
    if (found != run.inputs.end()) return *found;
  }
  throw InputError(say("{}: is no longer the recording that was found there", path.string()));
}

Inputs find_inputs(const fs::path& path, Search wanted) {
  const fs::path root = path.has_filename() ? path : path.parent_path();
  InputSearch search;
  if (std::error_code error; fs::is_regular_file(root, error) && wanted != Search::kCaptures) {
    std::optional<ExportFiles> files = as_export_file(root);
    if (!files)
      throw InputError(say("{}: is not a .db, .json or .csv file, nor a folder", root.string()));
    search.inputs.push_back({root, std::nullopt, std::move(*files)});
  } else {
    search_folder(root, wanted, search);
  }
  tbb::parallel_for_each(search.inputs, [](Input& input) { input.identity = identify(input); });
  leave_out_extras(search.inputs, search.result.left_out);
  search.result.runs = group_into_runs(std::move(search.inputs), root);
  return std::move(search.result);
}

}  // namespace npuprof::inline read
