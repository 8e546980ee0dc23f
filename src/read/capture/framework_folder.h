// The folders that torch_npu and MindSpore write: *_ascend_pt and *_ascend_ms.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace npuprof::inline read {

enum class Framework : uint8_t { kTorch, kMindSpore };

inline constexpr std::string_view kFrameworkDataFolder = "FRAMEWORK";
inline constexpr std::string_view kFrameworkOutputFolder = "ASCEND_PROFILER_OUTPUT";

struct FrameworkFolder {
  Framework framework = Framework::kTorch;
  std::filesystem::path path;
  std::filesystem::path capture;    // Its PROF folder; empty if it has none.
  std::filesystem::path info_file;  // profiler_info[_RANK].json; empty if it has none.
  std::optional<uint32_t> rank;     // From that file's name.
};

// By the names of its FRAMEWORK files, or else by its profiler_info, or else by its own name.
// `capture` is left for the caller to fill in.
std::optional<FrameworkFolder> recognise_framework(const std::filesystem::path& folder);

// The profiler_info[_RANK].json of a folder that holds one recording; empty if it has none.
std::filesystem::path framework_info_file(const std::filesystem::path& folder);
// The RANK in that name.
std::optional<uint32_t> framework_rank(const std::filesystem::path& folder);

}  // namespace npuprof::inline read
