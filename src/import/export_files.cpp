#include "import/export_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/strings.h"
#include "capture/folders.h"
#include "capture/framework_folder.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

// STEM[_slice_N][_STAMP].EXTENSION[.gz]
struct FileName {
  std::string stem, extension;
  uint64_t stamp = 0, slice = 0;
  fs::path path;
  // Null unless a manifest lists it.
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
  }

  void take_number(std::string_view before, size_t least_digits, uint64_t& number) {
    const size_t cut = stem.rfind(before);
    if (cut == std::string::npos || stem.size() < cut + before.size() + least_digits) return;
    const auto found = parse_number<uint64_t>(std::string_view(stem).substr(cut + before.size()));
    if (!found) return;
    number = *found;
    stem.resize(cut);
  }
};

void place(const FileName& name, const ExportFiles::Paths& slices, ExportFiles& files) {
  const std::string& stem = name.stem;
  if (name.extension == ".csv") {
    files.summaries[stem] = slices;
  } else if (name.extension == ".db") {
    if (stem == "analysis") files.analysis_database = name.path;
    if (stem == "msprof" || stem.starts_with("ascend_")) files.database = name.path;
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
  // The name then refers to this object.
  void describe(FileName& name) {
    const fs::path folder = name.path.parent_path();
    const auto [manifest, is_new] = manifests_.try_emplace(folder);
    try {
      if (is_new) manifest->second = read_manifest(folder);
    } catch (const InputError& error) {
      findings.push_back({true, folder / kManifestName, error.what(),
                          "the export's rank, and whether it is whole, may be unknown"});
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
    return std::tie(name.stem, name.extension, name.stamp, name.slice);
  };
  // A file may be there both gzipped and not.
  std::ranges::stable_sort(names, {}, key);
  const auto is_same = [&](const FileName& a, const FileName& b) { return key(a) == key(b); };
  names.erase(std::unique(names.begin(), names.end(), is_same), names.end());
  ExportFiles files;
  ExportFiles::Paths slices;
  for (size_t index = 0; index < names.size(); ++index) {
    const FileName& name = names[index];
    // The vendor stamps each slice as it writes it.
    const bool follows =
        index > 0 && name.slice == names[index - 1].slice + 1 && name.stem == names[index - 1].stem;
    if (!follows) slices.clear();
    slices.push_back(name.path);
    place(name, slices, files);
  }
  note_origin(names, files);
  return files;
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
  return !database.empty() || !timeline.empty() || kernel_summary() != nullptr;
}

bool ExportFiles::is_usable() const {
  return has_events() || !analysis_database.empty() || summary("step_trace_time") != nullptr;
}

bool is_folder_of_results(const fs::path& folder) {
  const fs::path name = folder.filename();
  return name == kFrameworkOutputFolder || name == "mindstudio_profiler_output" ||
         name == "analyze";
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
  ExportFiles::Paths paths;
  for (const fs::path& entry : sorted_entries(folder)) {
    if (!is_folder_of_results(entry)) {
      paths.push_back(entry);
      continue;
    }
    for (const fs::path& file : sorted_entries(entry)) paths.push_back(file);
  }
  return files_of_export(paths);
}

ExportFiles::Paths find_separate_exports(const fs::path& folder) {
  std::map<std::string, fs::path> databases, traces;
  for (const fs::path& entry : sorted_entries(folder)) {
    const FileName name(entry);
    if (name.extension == ".db" && name.stem.starts_with("ascend_")) databases[name.stem] = entry;
    if (name.extension == ".json" && name.stem.ends_with(".pt.trace")) traces[name.stem] = entry;
  }
  ExportFiles::Paths files;
  for (const auto& entry : databases.empty() ? traces : databases) files.push_back(entry.second);
  return files.size() > 1 ? files : ExportFiles::Paths();
}

std::optional<ExportFiles> as_export_file(const fs::path& file) {
  const FileName name(file);
  ExportFiles files = files_of_export({&file, 1});
  if (files.is_usable()) return files;
  if (name.extension == ".csv") files.summaries["op_summary"] = {file};
  if (name.extension == ".json") files.timeline = {file};
  if (name.extension == ".db") files.database = file;
  return files.is_usable() ? std::optional(files) : std::nullopt;
}

}  // namespace npuprof
