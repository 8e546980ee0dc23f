#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace npuprof::inline read {

// Fills the buffer with the next bytes, and returns fewer only at the end.
using ByteSource = std::function<size_t(std::span<std::byte>)>;

// These throw an InputError with the cause alone, since callers know better what to call the file.
ByteSource open_file(const std::filesystem::path& path);
std::string read_small_file(const std::filesystem::path& path);

}  // namespace npuprof::inline read
