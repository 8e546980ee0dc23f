#pragma once

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <vector>

namespace npuprof::inline read {

inline std::vector<std::filesystem::path> sorted_entries(const std::filesystem::path& folder,
                                                         std::error_code& error) {
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// As far as it can be listed.
inline std::vector<std::filesystem::path> sorted_entries(const std::filesystem::path& folder) {
  std::error_code ignored;
  return sorted_entries(folder, ignored);
}

// Empty for a folder with more entries than that of one recording has. Each of a thousand captures
// looks for metadata in the folder above it, and must not list the whole of that folder to do so.
inline std::vector<std::filesystem::path> entries_if_few(const std::filesystem::path& folder) {
  constexpr size_t kMaxEntries = 100;
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (paths.size() == kMaxEntries) return {};
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

inline bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace npuprof::inline read
