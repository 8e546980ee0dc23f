#include "read/capture/framework_folder.h"

#include <string>

#include "base/error.h"
#include "base/strings.h"
#include "read/capture/byte_source.h"
#include "read/capture/folders.h"
#include "read/capture/json_fields.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

std::optional<uint32_t> rank_in_name(const fs::path& file) {
  constexpr std::string_view kPrefix = "profiler_info_";
  const std::string stem = file.stem();
  if (!stem.starts_with(kPrefix) || file.extension() != ".json") return std::nullopt;
  return parse_number<uint32_t>(stem.substr(kPrefix.size()));
}

fs::path find_info_file(const std::vector<fs::path>& entries) {
  fs::path without_rank;
  for (const fs::path& entry : entries) {
    if (rank_in_name(entry)) return entry;
    if (entry.filename() == "profiler_info.json") without_rank = entry;
  }
  return without_rank;
}

std::optional<Framework> by_data(const fs::path& folder) {
  for (const fs::path& entry : sorted_entries(folder / kFrameworkDataFolder)) {
    const std::string name = entry.filename();
    if (name.starts_with("torch.")) return Framework::kTorch;
    if (name.starts_with("mindspore.")) return Framework::kMindSpore;
  }
  return std::nullopt;
}

std::optional<Framework> by_info(const fs::path& file) {
  if (file.empty()) return std::nullopt;
  try {
    const JsonFields info(read_small_file(file));
    if (!info.text("config/common_config").empty()) return Framework::kTorch;
    if (!info.text("profiler_parameters").empty()) return Framework::kMindSpore;
  } catch (const InputError&) {
    // The analyser reports it, if the folder's name tells which one that is.
  }
  return std::nullopt;
}

std::optional<Framework> by_name(const fs::path& folder) {
  std::error_code ignored;
  const std::string name = fs::canonical(folder, ignored).filename();
  if (name.ends_with("_ascend_pt")) return Framework::kTorch;
  if (name.ends_with("_ascend_ms")) return Framework::kMindSpore;
  return std::nullopt;
}

}  // namespace

std::optional<FrameworkFolder> recognise_framework(const fs::path& folder) {
  const fs::path info_file = find_info_file(sorted_entries(folder));
  std::optional<Framework> framework = by_data(folder);
  if (!framework) framework = by_info(info_file);
  if (!framework) framework = by_name(folder);
  if (!framework) return std::nullopt;
  return FrameworkFolder{*framework, folder, {}, info_file, rank_in_name(info_file)};
}

fs::path framework_info_file(const fs::path& folder) {
  return find_info_file(entries_if_few(folder));
}

std::optional<uint32_t> framework_rank(const fs::path& folder) {
  return rank_in_name(framework_info_file(folder));
}

}  // namespace npuprof::inline read
