#pragma once

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <vector>

namespace npuprof {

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

inline bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace npuprof
