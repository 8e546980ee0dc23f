#include "read/import/export_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/capture/folders.h"
#include "read/capture/framework_folder.h"
#include "read/import/recognise.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

bool is_in_device_folder(const fs::path& results) {
  const fs::path name = results.filename();
  return (name == "summary" || name == "timeline") &&
         device_number(results.parent_path().filename().native());
}

// STEM[_DEVICE[_MODEL]_ITERATION][_slice_N][_STAMP].EXTENSION[.gz]. Releases up to 2023, and the
// boards' still, write a file for each iteration, into device_N/summary and device_N/timeline.
struct FileName {
  std::string stem, extension;
  std::vector<uint64_t> numbers;
  uint64_t stamp = 0, slice = 0;
  fs::path path;
  // This is null unless a manifest lists the file.
  const Origin* origin = nullptr;
  ListedFile::Role role = ListedFile::kAllKeys;

  bool is_whole() const {
    return origin == nullptr || (describe_part(*origin, role).empty() && !origin->is_salvaged);
  }

  explicit FileName(const fs::path& file) : path(file) {
    fs::path name = absl::AsciiStrToLower(file.filename().native());
    if (name.extension() == ".gz") name = name.stem();
    extension = name.extension();
    stem = name.stem();
    take_number("_", 14, stamp);
    take_number("_slice_", 1, slice);
    if (!stem.starts_with("msprof_") && !stem.starts_with("op_summary_") &&
        !is_in_device_folder(file.parent_path())) {
      return;
    }
    for (uint64_t number = 0; take_number("_", 1, number);) numbers.insert(numbers.begin(), number);
  }

  std::optional<uint32_t> device() const {
    const fs::path folder = path.parent_path();
    if (is_in_device_folder(folder)) return device_number(folder.parent_path().filename().native());
    return numbers.size() < 2 || numbers.front() > UINT16_MAX
               ? std::nullopt
               : std::optional<uint32_t>(numbers.front());
  }

  bool take_number(std::string_view before, size_t least_digits, uint64_t& number) {
    const size_t cut = stem.rfind(before);
    if (cut == std::string::npos || stem.size() < cut + before.size() + least_digits) return false;
    const auto found = parse_number<uint64_t>(std::string_view(stem).substr(cut + before.size()));
    if (!found) return false;
    number = *found;
    stem.resize(cut);
    return true;
  }
};

bool is_frameworks_database(const fs::path& file) {
  const FileName name(file);
  return name.extension == ".db" && name.stem.starts_with("ascend_");
}

void place(const FileName& name, const ExportFiles::Paths& slices, ExportFiles& files) {
  const std::string& stem = name.stem;
  if (name.extension == ".csv") {
    files.summaries[stem] = slices;
  } else if (name.extension == ".db") {
    if (stem == "analysis") files.analysis_database = name.path;
    if (stem == "communication_analyzer") files.communication_database = name.path;
    // A framework's database has all of msprof's tables too.
    if (stem.starts_with("ascend_") ||
        (stem == "msprof" && !is_frameworks_database(files.database))) {
      files.database = name.path;
    }
  } else if (name.extension == ".json") {
    if (stem == "trace_view" || stem == "msprof" || stem.ends_with(".pt.trace"))
      files.timeline = slices;
    if (stem == "communication") files.communication = name.path;
    if (stem == "communication_matrix") files.communication_matrix = name.path;
    if (stem == "profiler_metadata") files.metadata = name.path;
  }
}

// What the manifests of some folders say of the files in them.
class Listings {
 public:
  // Afterwards `name` must not outlive this object.
  void describe(FileName& name) {
    const fs::path folder = name.path.parent_path();
    const auto [manifest, is_new] = manifests_.try_emplace(folder);
    try {
      if (is_new) manifest->second = read_manifest(folder);
    } catch (const InputError& error) {
      findings.push_back({true, folder / kManifestName, error.message(),
                          say("the export's rank, and whether it is whole, may be unknown")});
    }
    for (const ListedRun& run : manifest->second) {
      const auto file =
          std::ranges::find(run.files, name.path.filename().native(), &ListedFile::name);
      if (file == run.files.end() || file->role == ListedFile::kMetadata) continue;
      name.origin = &run.origin;
      name.role = file->role;
    }
  }

  std::vector<Finding> findings;

 private:
  std::map<fs::path, Manifest> manifests_;
};

// An export is whole if one of its files with events comes from a run that left nothing out.
void note_origin(std::span<const FileName> names, ExportFiles& files) {
  const ExportFiles::Paths* kernels = files.kernel_summary();
  bool is_whole = false;
  for (const FileName& name : names) {
    const bool has_events = name.path == files.database ||
                            (!files.timeline.empty() && name.path == files.timeline.front()) ||
                            (kernels != nullptr && name.path == kernels->front());
    if (name.origin == nullptr) {
      is_whole |= has_events;
    } else if (has_events || !files.has_events()) {
      files.origin = *name.origin;
      files.part = describe_part(*name.origin, ListedFile::kSomeKeys);
      is_whole |= files.part.empty();
    }
  }
  if (is_whole) files.part.clear();
}

ExportFiles latest_of(std::vector<FileName> names) {
  const auto key = [](const FileName& name) {
    return std::tie(name.stem, name.extension, name.numbers, name.stamp, name.slice);
  };
  // A file may be there both gzipped and not.
  std::ranges::stable_sort(names, {}, key);
  const auto is_same = [&](const FileName& a, const FileName& b) { return key(a) == key(b); };
  names.erase(std::unique(names.begin(), names.end(), is_same), names.end());
  ExportFiles files;
  ExportFiles::Paths slices;
  size_t of_earlier_iterations = 0;
  for (size_t index = 0; index < names.size(); ++index) {
    const FileName& name = names[index];
    const FileName* before = index == 0 ? nullptr : &names[index - 1];
    const bool is_same_kind = before != nullptr && name.stem == before->stem &&
                              name.extension == before->extension &&
                              name.numbers.size() == before->numbers.size();
    if (!is_same_kind || name.numbers != before->numbers) {
      of_earlier_iterations = is_same_kind ? slices.size() : 0;
    }
    // The vendor stamps each slice as it writes it, so only their numbers show that they are one
    // file.
    if (!is_same_kind || name.slice != before->slice + 1) slices.resize(of_earlier_iterations);
    slices.push_back(name.path);
    place(name, slices, files);
    if (name.device()) files.device = name.device();
  }
  note_origin(names, files);
  return files;
}

// Lists the files in the folder and in its folders of results. macOS puts a "._NAME" beside each
// file that it copies.
ExportFiles::Paths list_files(const fs::path& folder) {
  ExportFiles::Paths paths;
  for (const fs::path& entry : sorted_entries(folder)) {
    if (is_folder_of_results(entry)) {
      std::ranges::move(sorted_entries(entry), std::back_inserter(paths));
    } else if (entry.has_extension()) {
      paths.push_back(entry);
    }
  }
  std::erase_if(paths,
                [](const fs::path& path) { return path.filename().native().starts_with("._"); });
  return paths;
}

// Frameworks' databases, PyTorch's traces or the files of several devices may have been put side
// by side. The result is sorted, and has one file where there are both a plain and a gzipped one.
ExportFiles::Paths files_of_other_processes(const fs::path& folder,
                                            const ExportFiles::Paths& paths) {
  std::map<std::string, fs::path> databases, traces;
  ExportFiles::Paths numbered;
  std::set<uint32_t> devices;
  for (const fs::path& path : paths) {
    if (path.parent_path() != folder) continue;
    const FileName name(path);
    if (is_frameworks_database(path)) databases.try_emplace(name.stem, path);
    if (name.extension == ".json" && name.stem.ends_with(".pt.trace"))
      traces.try_emplace(name.stem, path);
    if (const auto device = name.device()) {
      devices.insert(*device);
      numbered.push_back(path);
    }
  }
  ExportFiles::Paths apart = devices.size() > 1 ? numbered : ExportFiles::Paths();
  for (const auto* some : {&databases, &traces}) {
    if (databases.size() + traces.size() < 2) break;
    for (const auto& entry : *some) apart.push_back(entry.second);
  }
  std::ranges::sort(apart);
  return apart;
}

}  // namespace

const ExportFiles::Paths* ExportFiles::summary(std::string_view stem) const {
  const auto found = summaries.find(stem);
  return found == summaries.end() ? nullptr : &found->second;
}

const ExportFiles::Paths* ExportFiles::kernel_summary() const {
  const Paths* details = summary("kernel_details");
  return details != nullptr ? details : summary("op_summary");
}

bool ExportFiles::has_events() const {
  return !database.empty() || !timeline.empty() || !standalone.empty() ||
         kernel_summary() != nullptr;
}

bool ExportFiles::is_usable() const {
  return has_events() || !analysis_database.empty() || summary("step_trace_time") != nullptr;
}

bool ExportFiles::is_of_framework() const {
  return is_frameworks_database(database) || summary("kernel_details") != nullptr ||
         !analysis_database.empty() ||
         (!timeline.empty() && FileName(timeline.front()).stem != "msprof");
}

bool ExportFiles::is_of_mindspore() const {
  return FileName(database).stem.starts_with("ascend_mindspore");
}

ExportFiles::Paths ExportFiles::files_with_events() const {
  Paths files = timeline;
  if (!database.empty()) files.push_back(database);
  if (!standalone.empty()) files.push_back(standalone);
  if (const Paths* kernels = kernel_summary())
    files.insert(files.end(), kernels->begin(), kernels->end());
  return files;
}

bool is_folder_of_results(const fs::path& folder) {
  const fs::path name = folder.filename();
  return name == kFrameworkOutputFolder || name == "mindstudio_profiler_output" ||
         name == "analyze" || is_in_device_folder(folder);
}

ExportFiles files_of_export(std::span<const fs::path> paths) {
  Listings listings;
  std::vector<FileName> names;
  for (const fs::path& path : paths) listings.describe(names.emplace_back(path));
  std::vector<FileName> whole = names;
  std::erase_if(whole, [](const FileName& name) { return !name.is_whole(); });
  ExportFiles files = latest_of(whole);
  if (!files.has_events() && whole.size() < names.size()) {
    // Parts with different windows do not make one export.
    const auto latest = std::ranges::max(
        names, {}, [](const FileName& name) { return std::pair(!name.is_whole(), name.stamp); });
    std::erase_if(names, [&](const FileName& name) {
      return name.origin != nullptr && name.origin->window != latest.origin->window;
    });
    files = latest_of(names);
  }
  files.findings = std::move(listings.findings);
  return files;
}

ExportFiles find_export_files(const fs::path& folder) {
  return files_of_export(list_files(folder));
}

std::vector<FoundExport> find_exports(const fs::path& folder) {
  ExportFiles::Paths together = list_files(folder);
  ExportFiles::Paths apart = files_of_other_processes(folder, together);
  std::erase_if(together, [&](const fs::path& file) {
    return std::ranges::binary_search(apart, file) ||
           (file.extension() == ".gz" &&
            std::ranges::binary_search(apart, file.parent_path() / file.stem()));
  });
  std::vector<FoundExport> found;
  ExportFiles main = files_of_export(together);
  const bool has_main = main.is_usable() && (apart.empty() || main.has_events());
  if (has_main) {
    const ExportFiles::Paths files = main.files_with_events();
    const bool is_loose = files.size() == 1 && files.front().parent_path() == folder;
    found.push_back({is_loose ? files.front() : folder, std::move(main)});
  }
  for (const fs::path& file : together) {
    const FileName name(file);
    // An export's lesser timelines, and its earlier files, have a time stamp or their numbers.
    const bool belongs_to_main = has_main && (name.stamp != 0 || !name.numbers.empty() ||
                                              files_of_export({&file, 1}).has_events());
    if (file.parent_path() == folder && !belongs_to_main && holds_profile(file, name.extension)) {
      apart.push_back(file);
    }
  }
  for (const fs::path& file : apart)
    found.push_back({file, as_export_file(file).value_or(ExportFiles())});
  if (found.size() == 1) found.front().path = folder;
  return found;
}

std::optional<ExportFiles> as_export_file(const fs::path& file) {
  const FileName name(file);
  ExportFiles files = files_of_export({&file, 1});
  if (files.is_usable()) return files;
  const FileFormat* format = find_format(name.extension);
  if (format == nullptr) return std::nullopt;
  if (format->place != nullptr) {
    format->place(file, files);
  } else {
    files.standalone = file;
    files.read_standalone = format->read;
  }
  return files;
}

}  // namespace npuprof::inline read
