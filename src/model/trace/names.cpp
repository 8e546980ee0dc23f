#include "model/trace/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <utility>

#include "base/split.h"
#include "base/strings.h"
#include "base/take.h"
#include "layout/tlv.h"

namespace npuprof::inline model {
namespace {

void drop_suffix(std::string_view& text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
}

bool is_camel_case(std::string_view word) {
  return word.size() > 2 && absl::ascii_isupper(word.front()) &&
         std::ranges::all_of(word, absl::ascii_isalnum) &&
         std::ranges::any_of(word, absl::ascii_islower);
}

// Whether the word is what a compiler adds to a type: a number, a hash, a format or a mode.
bool is_decoration(std::string_view word) {
  constexpr size_t kShortestHash = 16;
  return word == "high" || std::ranges::none_of(word, absl::ascii_islower) ||
         (word.size() >= kShortestHash && std::ranges::all_of(word, absl::ascii_isxdigit));
}

// The graph engine numbers its nodes, but some types end in a digit themselves.
std::string_view without_number(std::string_view word) {
  for (const char* type : {"Relu6", "Log2", "Log10", "Exp2", "Expm1", "Atan2"}) {
    if (word == type) return word;
  }
  const size_t end = word.find_last_not_of("0123456789") + 1;
  return word.substr(0, end + (word[end - 1] == 'V' ? 1 : 0));
}

}  // namespace

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return mentions(text, word); });
}

bool mentions(std::string_view text, std::string_view word) {
  if (word.size() > text.size()) return false;
  if (word.empty()) return true;
  constexpr char kCaseBit = 0x20;
  const auto lower = [](char letter) { return absl::ascii_tolower(letter); };
  for (size_t at = 0; at <= text.size() - word.size(); ++at) {
    if ((text[at] | kCaseBit) == (word[0] | kCaseBit) &&
        std::ranges::equal(text.substr(at, word.size()), word, {}, lower, lower))
      return true;
  }
  return false;
}

std::string_view type_in_kernel_name(std::string_view name) {
  if (const size_t scope = name.rfind('/');
      scope != std::string_view::npos && scope + 1 < name.size())
    name.remove_prefix(scope + 1);
  if (const size_t node = name.rfind("-op"); node != std::string_view::npos && node > 0)
    name = name.substr(0, node);
  const std::string_view last = name.substr(name.rfind('_') + 1);
  if (name.starts_with("aclnn")) return last.empty() ? name : last;
  // An operator's helper kernel clears its output first.
  if (last == "MemSet" || last == "AtomicAddrClean") return last;
  std::string_view rest = name;
  take_prefix(rest, "trans_");
  const std::string_view first = take_until(rest, '_');
  return is_camel_case(first) && is_decoration(take_until(rest, '_')) ? without_number(first)
                                                                      : name;
}

std::string type_in_signature(std::string_view signature) {
  const std::string text =
      absl::StrReplaceAll(std::string(signature), {{"(anonymous namespace)::", ""}});
  std::string type;
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' && depth == 0) break;
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) type += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  // What precedes the last space is the return type.
  const std::string_view name = trim(type);
  const bool is_function = text.find_first_of("<(") != std::string::npos;
  return name.empty() ? text : std::string(name.substr(is_function ? name.rfind(' ') + 1 : 0));
}

bool is_communicating_kernel(std::string_view type) {
  return mentions_any(
      type, {"AllReduce", "all_reduce", "AllGather", "all_gather", "ReduceScatter",
             "reduce_scatter", "AllToAll", "all_to_all", "MoeDistribute", "DistributeBarrier",
             "MoeDispatchNormal", "MoeCombineNormal", "NotifyDispatch", "DispatchFFNCombine",
             "DispatchGmmCombine", "cross_device_reduce", "deep_ep::", "mscclpp", "rccl"});
}

bool is_ai_cpu(std::string_view core) { return core == "AI_CPU" || core == "KERNEL_AICPU"; }

std::optional<std::string_view> step_in_name(std::string_view name) {
  const size_t number = name.find_last_not_of("0123456789") + 1;
  if (number == name.size() || !name.substr(0, number).ends_with(kStepPrefix)) return {};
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
                                                        {"mte1", Pipe::kMte1},
                                                        {"mte2", Pipe::kMte2},
                                                        {"mte3", Pipe::kMte3},
                                                        {"fixpipe", Pipe::kFixpipe}});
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
