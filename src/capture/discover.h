#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npuprof {

struct Discovery {
  std::vector<std::filesystem::path> captures;  // Sorted, and never empty.
  std::vector<std::string> unreadable;          // Folders that may hide more, each with the cause.
};

// The captures at or under `root`, recognised by content. Throws an InputError if there is none.
Discovery find_captures(const std::filesystem::path& root);

// A capture's "device_N" folders in the order of their names, then "host".
std::vector<std::string> list_capture_folders(const std::filesystem::path& capture);

// Frameworks write "profiler_info_RANK.json" beside a capture.
std::optional<uint32_t> framework_rank(const std::filesystem::path& capture);

std::optional<uint32_t> device_number(std::string_view folder);

}  // namespace npuprof
