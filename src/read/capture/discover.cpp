#include "read/capture/discover.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/capture/folders.h"
#include "read/capture/manifest.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 32;

bool has_collector_files(const fs::path& folder) {
  const std::vector<fs::path> entries = sorted_entries(folder);
  return std::any_of(entries.begin(), entries.end(), [](const fs::path& path) {
    const std::string name = path.filename();
    return name.starts_with("info.json") || name.starts_with("start_info") ||
           name.starts_with("host_start.log") || name == "sample.json";
  });
}

bool is_capture(const fs::path& folder) {
  const std::vector<std::string> parts = list_capture_folders(folder);
  std::error_code ignored;
  if (!parts.empty() && fs::exists(folder / kManifestName, ignored)) return has_raw_files(folder);
  // A PROF folder that has lost all metadata is a damaged capture, and is reported as one.
  return std::any_of(parts.begin(), parts.end(), [&](const std::string& part) {
    return folder.filename().native().starts_with("PROF_") || has_collector_files(folder / part);
  });
}

// One that holds only an analyser's results has nothing to export.
std::optional<FrameworkFolder> framework_with_data(const fs::path& folder,
                                                   const std::vector<fs::path>& entries) {
  std::optional<FrameworkFolder> framework = recognise_framework(folder);
  if (!framework) return std::nullopt;
  const auto capture = std::find_if(entries.begin(), entries.end(), is_capture);
  if (capture != entries.end()) framework->capture = *capture;
  if (capture == entries.end() && !is_folder(folder / kFrameworkDataFolder)) return std::nullopt;
  return framework;
}

class Searcher {
 public:
  explicit Searcher(Search wanted) : wanted_(wanted) {}

  void search(const fs::path& folder, int depth) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (!error && !seen_.insert(real).second) return;  // Links may loop.
    const std::vector<fs::path> entries = sorted_entries(folder, error);
    if (error) {
      found_.unreadable.push_back(
          say("{}: cannot be listed: {}", folder.string(), error.message()));
    } else if (is_capture(folder)) {
      found_.folders.push_back({folder});
    } else if (depth == kDeepestSearch) {
      found_.unreadable.push_back(
          say("{}: is at the search limit of {} folders deep", folder.string(), depth));
    } else {
      search_inside(folder, entries, depth);
    }
  }
  Discovery take() && { return std::move(found_); }

 private:
  void search_inside(const fs::path& folder, const std::vector<fs::path>& entries, int depth) {
    std::optional<FrameworkFolder> framework;
    if (wanted_ == Search::kCapturesAndFrameworks) framework = framework_with_data(folder, entries);
    if (framework) found_.folders.push_back({folder, framework});
    for (const fs::path& entry : entries) {
      if (framework && entry == framework->capture) continue;
      if (is_folder(entry) && entry.filename() != "__MACOSX") search(entry, depth + 1);
    }
  }

  Search wanted_;
  std::set<fs::path> seen_;
  Discovery found_;
};

}  // namespace

std::optional<uint32_t> device_number(std::string_view folder) {
  constexpr std::string_view kPrefix = "device_";
  if (!folder.starts_with(kPrefix)) return std::nullopt;
  return parse_number<uint16_t>(folder.substr(kPrefix.size()));
}

std::vector<std::string> list_capture_folders(const fs::path& capture) {
  std::vector<std::string> folders;
  for (const fs::path& entry : sorted_entries(capture)) {
    std::string name = entry.filename();
    if ((name == "host" || device_number(name)) && is_folder(entry)) {
      folders.push_back(std::move(name));
    }
  }
  return folders;
}

bool has_raw_files(const fs::path& capture) {
  const auto is_raw = [](const fs::path& entry) {
    const std::string name = entry.filename();
    return name == "data" || name.starts_with("start_info") || name == "sample.json";
  };
  return std::ranges::any_of(list_capture_folders(capture), [&](const std::string& part) {
    return std::ranges::any_of(sorted_entries(capture / part), is_raw);
  });
}

Discovery find_captures(const fs::path& root, Search wanted) {
  std::error_code error;
  if (!fs::is_directory(root, error)) {
    throw InputError(say(
        "{}: {}", root.string(),
        error ? error.message() : say("is a file; give a PROF_* folder or a folder above one")));
  }
  Searcher searcher(wanted);
  searcher.search(root.has_filename() ? root : root.parent_path(), 0);
  Discovery found = std::move(searcher).take();
  if (!found.folders.empty()) return found;
  if (!found.unreadable.empty()) throw InputError(found.unreadable.front());
  throw InputError(say("{}: holds no capture; {}", root.string(),
                       has_collector_files(root)
                           ? say("it is one part of a capture, so give the folder above it")
                           : say("a capture is a folder (usually PROF_*) with host/ or device_N/ "
                                 "and their info.json")));
}

}  // namespace npuprof::inline read
