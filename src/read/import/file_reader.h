#pragma once

#include <filesystem>
#include <string>

#include "read/capture/byte_source.h"

namespace npuprof::inline read {

// These functions read both plain and gzipped files. They throw an InputError with the cause alone.
ByteSource open_unzipped(const std::filesystem::path& path);
std::string read_unzipped(const std::filesystem::path& path);

}  // namespace npuprof::inline read
