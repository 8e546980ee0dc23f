#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>
#include <string_view>

#include "read/capture/framework_folder.h"

namespace npuprof {

// `input` has the files in that order, with a line "==>" between each two.
inline void write_framework_files(std::string_view input, std::span<const char* const> files,
                                  const std::filesystem::path& folder) {
  constexpr std::string_view kSeparator = "\n==>\n";
  std::filesystem::create_directory(folder / kFrameworkDataFolder);
  for (const char* file : files) {
    const std::string_view bytes = input.substr(0, input.find(kSeparator));
    input.remove_prefix(std::min(input.size(), bytes.size() + kSeparator.size()));
    if (!bytes.empty()) std::ofstream(folder / file, std::ios::binary) << bytes;
  }
}

}  // namespace npuprof
