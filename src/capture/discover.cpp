#include "capture/discover.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 32;

std::vector<fs::path> sorted_entries(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool has_collector_files(const fs::path& folder) {
  std::error_code ignored;
  const std::vector<fs::path> entries = sorted_entries(folder, ignored);
  return std::any_of(entries.begin(), entries.end(), [](const fs::path& path) {
    const std::string name = path.filename();
    return name.starts_with("info.json") || name.starts_with("start_info") ||
           name.starts_with("host_start.log") || name == "sample.json";
  });
}

bool is_capture(const fs::path& folder) {
  const std::vector<std::string> parts = list_capture_folders(folder);
  // A PROF folder that has lost all metadata is a damaged capture, and is reported as one.
  return std::any_of(parts.begin(), parts.end(), [&](const std::string& part) {
    return folder.filename().native().starts_with("PROF_") || has_collector_files(folder / part);
  });
}

void search(const fs::path& folder, int depth, std::set<fs::path>& seen, Discovery& found) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  if (!error && !seen.insert(real).second) return;  // Links may loop.
  const std::vector<fs::path> entries = sorted_entries(folder, error);
  if (error) {
    found.unreadable.push_back(folder.string() + ": cannot be listed: " + error.message());
  } else if (is_capture(folder)) {
    found.captures.push_back(folder);
  } else if (depth == kDeepestSearch) {
    found.unreadable.push_back(
        fmt::format("{}: is at the search limit of {} folders deep", folder.string(), depth));
  } else {
    for (const fs::path& entry : entries) {
      if (is_folder(entry) && entry.filename() != "__MACOSX") search(entry, depth + 1, seen, found);
    }
  }
}

}  // namespace

std::optional<uint32_t> framework_rank(const fs::path& capture) {
  constexpr std::string_view kPrefix = "profiler_info_";
  std::error_code error;
  for (fs::directory_iterator entry(capture / "..", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string stem = entry->path().stem();
    if (!stem.starts_with(kPrefix) || entry->path().extension() != ".json") continue;
    if (const auto rank = parse_number<uint32_t>(stem.substr(kPrefix.size()))) return rank;
  }
  return std::nullopt;
}

std::optional<uint32_t> device_number(std::string_view folder) {
  constexpr std::string_view kPrefix = "device_";
  if (!folder.starts_with(kPrefix)) return std::nullopt;
  return parse_number<uint16_t>(folder.substr(kPrefix.size()));
}

std::vector<std::string> list_capture_folders(const fs::path& capture) {
  std::vector<std::string> folders;
  std::error_code ignored;
  for (const fs::path& entry : sorted_entries(capture, ignored)) {
    std::string name = entry.filename();
    if ((name == "host" || device_number(name)) && is_folder(entry)) {
      folders.push_back(std::move(name));
    }
  }
  return folders;
}

Discovery find_captures(const fs::path& root) {
  std::error_code error;
  if (!fs::is_directory(root, error)) {
    throw InputError(fmt::format(
        "{}: {}", root.string(),
        error ? error.message() : "is a file; give a PROF_* folder or a folder above one"));
  }
  Discovery found;
  std::set<fs::path> seen;
  search(root.has_filename() ? root : root.parent_path(), 0, seen, found);
  if (!found.captures.empty()) return found;
  if (!found.unreadable.empty()) throw InputError(found.unreadable.front());
  throw InputError(fmt::format(
      "{}: holds no capture; {}", root.string(),
      has_collector_files(root)
          ? "it is one part of a capture, so give the folder above it"
          : "a capture is a folder (usually PROF_*) with host/ or device_N/ and their info.json"));
}

}  // namespace npuprof
