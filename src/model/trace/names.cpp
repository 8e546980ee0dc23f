#include "model/trace/names.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "base/take.h"

namespace npuprof::inline model {
namespace {

void drop_suffix(std::string_view& text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
}

}  // namespace

bool mentions(std::string_view text, std::string_view word) {
  const auto is_same = [](char a, char b) {
    return absl::ascii_tolower(a) == absl::ascii_tolower(b);
  };
  return word.empty() ||
         std::search(text.begin(), text.end(), word.begin(), word.end(), is_same) != text.end();
}

std::string_view type_in_kernel_name(std::string_view name) {
  // A GPU kernel's name is a C++ signature.
  take_prefix(name, "void ");
  if (!name.starts_with("aclnn")) return name.substr(0, name.find_first_of("<(", 1));
  return name.ends_with('_') ? name : name.substr(name.rfind('_') + 1);
}

std::optional<std::string_view> step_in_name(std::string_view name) {
  const size_t number = name.find_last_not_of("0123456789") + 1;
  if (number == name.size() || !name.substr(0, number).ends_with("ProfilerStep#")) return {};
  return name.substr(number);
}

bool serves_a_collective(std::string_view kernel_name) {
  return kernel_name.ends_with("AicpuKernel") || kernel_name.ends_with("AivKernel");
}

CollectiveName split_collective_name(std::string_view name) {
  CollectiveName parts;
  // In 2023 a graph's collective is named after its node, such as "Default/AllReduce-op534_0".
  if (const size_t node = name.rfind("-op"); node != std::string_view::npos) {
    name = name.substr(0, node);
    return {name.substr(name.rfind('/') + 1), {}};
  }
  // The run, the place in the group, and the group.
  for (int count = 0; count < 3; ++count) {
    const size_t cut = name.rfind('_');
    if (cut == std::string_view::npos || !parse_number<int64_t>(name.substr(cut + 1))) break;
    if (count == 2) parts.group = name.substr(cut + 1);
    name = name.substr(0, cut);
  }
  for (const char* prefix : {"hcom_", "ncclDevKernel_", "ncclKernel_"}) take_prefix(name, prefix);
  parts.type = name.substr(0, name.find_first_of("_(", 1));
  drop_suffix(parts.type, "AicpuKernel");
  return parts;
}

bool is_point_to_point(std::string_view type) {
  return mentions(type, "send") || mentions(type, "receive") || mentions(type, "recv");
}

double bytes_per_element(std::string_view data_type) {
  if (data_type.ends_with("FLOAT")) return 4;
  if (data_type.ends_with("DOUBLE")) return 8;
  if (data_type.ends_with("BOOL")) return 1;
  // The other names have their bits as the first number.
  const size_t digits = data_type.find_first_of("123456789");
  if (digits == std::string_view::npos) return 0;
  data_type.remove_prefix(digits);
  const auto bits =
      parse_number<uint8_t>(data_type.substr(0, data_type.find_first_not_of("0123456789")));
  return bits.value_or(0) / 8.0;
}

std::optional<Pipe> pipe_of_counter(std::string_view name) {
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, Pipe>>({{"mac", Pipe::kCube},
                                                        {"vec", Pipe::kVector},
                                                        {"scalar", Pipe::kScalar},
                                                        {"mte1", Pipe::kMemory},
                                                        {"mte2", Pipe::kMemory},
                                                        {"mte3", Pipe::kMemory},
                                                        {"fixpipe", Pipe::kMemory}});
  std::string lower = absl::AsciiStrToLower(std::string(trim(name)));
  std::ranges::replace(lower, ' ', '_');
  name = lower;
  drop_suffix(name, "_extra");
  if (!name.ends_with("_ratio")) return std::nullopt;
  for (const char* suffix : {"_ratio", "_exe"}) drop_suffix(name, suffix);
  for (const char* prefix : {"aic_", "aiv_"}) take_prefix(name, prefix);
  for (const auto& [unit, pipe] : kUnits) {
    if (name == unit) return pipe;
  }
  return std::nullopt;
}

}  // namespace npuprof::inline model
