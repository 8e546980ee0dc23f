#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/phrase.h"
#include "read/capture/framework_folder.h"

namespace npuprof::inline read {

// A capture, or a framework's folder with the capture in it.
struct Found {
  std::filesystem::path path;
  std::optional<FrameworkFolder> framework = {};
};

struct Discovery {
  std::vector<Found> folders;      // Sorted, and never empty.
  std::vector<Phrase> unreadable;  // Folders that may hide more, each with the cause.
};

enum class Search : uint8_t { kCaptures, kCapturesAndFrameworks };

// Those at or under `root`, recognised by content. Throws an InputError if there is none.
Discovery find_captures(const std::filesystem::path& root,
                        Search wanted = Search::kCapturesAndFrameworks);

// A capture's "device_N" folders in the order of their names, then "host".
std::vector<std::string> list_capture_folders(const std::filesystem::path& capture);

// False for an export that has only copies of a capture's info.json files.
bool has_raw_files(const std::filesystem::path& capture);

std::optional<uint32_t> device_number(std::string_view folder);

}  // namespace npuprof::inline read
