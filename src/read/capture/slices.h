// The collector writes each source as numbered slices, and beside each a ".done" file with its
// size.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/capture/byte_source.h"

namespace npuprof::inline read {

struct SliceFile {
  uint64_t number = 0;
  uint64_t bytes = 0;
  std::optional<uint64_t> recorded_bytes;
  std::function<ByteSource()> open;  // Empty if only the ".done" file is left.
};

// Slices that form one stream of bytes, in number order.
struct SliceSeries {
  std::string path;  // Relative to the capture, up to ".slice_".
  // Unaging records describe what lasts, such as a loaded model, and are never dropped for space.
  bool is_unaging = false;
  std::vector<SliceFile> slices;
};

// By stem, such as "compact.task_track" or "stars_soc.data"; unaging series first.
using SourceFiles = std::map<std::string, std::vector<SliceSeries>, std::less<>>;

// The size that a .done file gives for the file beside it.
std::optional<uint64_t> read_recorded_size(const std::filesystem::path& done_file);

// Throws an InputError if the data folder exists and cannot be listed.
SourceFiles list_slices(const std::filesystem::path& capture, const std::string& folder);

}  // namespace npuprof::inline read
