#include "read/mindspore/ranges.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/say.h"
#include "base/sort.h"
#include "base/split.h"
#include "base/strings.h"
#include "layout/mindspore_records.h"

namespace npuprof::mindspore {
namespace {

// Real records have at least four fields.
constexpr size_t kUsualLeastBytes = sizeof(RangeRecord) + 5 * kTlvHeaderBytes;
constexpr double kLongestOperatorMs = 1e9;

template <size_t Size>
std::string_view word(const std::array<std::string_view, Size>& words, size_t index) {
  return words[index < Size ? index : 0];
}

std::string as_python_string(std::string_view text) {
  const bool has_single = text.find('\'') != std::string_view::npos;
  const char quote = has_single && text.find('"') == std::string_view::npos ? '"' : '\'';
  std::string spelled(1, quote);
  for (const char letter : text) {
    if (letter == quote || letter == '\\') spelled += '\\';
    spelled += letter;
  }
  return spelled + quote;
}

// "a:1;b:2" as Python prints a dict. MindSpore shows the first two pairs, and none of fewer.
std::string describe_custom_info(std::string_view info) {
  if (info.empty()) return "";
  const std::vector<std::string_view> pairs = split(info, ';');
  if (pairs.size() < 2) return "{}";
  const auto spell = [](std::string_view pair) {
    const size_t colon = std::min(pair.find(':'), pair.size());
    return as_python_string(pair.substr(0, colon)) + ": " +
           as_python_string(pair.substr(std::min(colon + 1, pair.size())));
  };
  return fmt::format("{{{}, {}}}", spell(pairs[0]), spell(pairs[1]));
}

class RangeDecoder {
 public:
  RangeDecoder(const Settings& settings, const HostClock& clock, HostActivity& host)
      : is_before_27_(settings.is_before_27), clock_(clock), host_(host) {}

  bool add(const Record& bytes) {
    const auto record = bytes.fixed<RangeRecord>();
    if (record.start_ticks == 0) return true;  // It began before the profiler did.
    const auto start_ns = clock_.to_ns(record.start_ticks);
    const auto end_ns = clock_.to_ns(record.end_ticks);
    if (!start_ns || !end_ns || *end_ns < *start_ns || (record.thread | record.step) > UINT32_MAX) {
      return false;
    }
    const std::string_view name = name_of(record, bytes);
    const auto graph_run = static_cast<uint32_t>(record.step);
    const Range::Kind kind = record.start_ticks == record.end_ticks ? Range::kInstant
                             : name == kFlowName                    ? Range::kFlowStart
                                                                    : Range::kSpan;
    host_.ranges.push_back({*start_ns, *end_ns, record.flow, static_cast<uint32_t>(record.thread),
                            graph_run, host_.strings.intern(name), kind,
                            record.is_python_frame != 0});
    if (kind == Range::kSpan && bytes.text(RangeRecord::kModule) == kDatasetModule) {
      StringPool& strings = host_.strings;
      host_.dataset_ranges.push_back(
          {*start_ns, *end_ns, graph_run, strings.intern(bytes.text(RangeRecord::kEvent)),
           strings.intern(bytes.text(RangeRecord::kName)),
           strings.intern(describe_custom_info(bytes.text(RangeRecord::kCustomInfo)))});
    }
    return true;
  }

 private:
  std::string_view name_of(const RangeRecord& record, const Record& bytes) {
    const std::string_view name = bytes.text(RangeRecord::kName);
    if (record.is_python_frame != 0) return name;
    if (record.has_own_words != 0) {
      return join(bytes.text(RangeRecord::kModule), bytes.text(RangeRecord::kEvent), name);
    }
    if (record.is_stage != 0) return word(kStageNames, record.stage);
    if (name == kFlowName) return bytes.text(RangeRecord::kFullName);
    const size_t event = record.event + (is_before_27_ && record.event >= kEventNewIn27 ? 1 : 0);
    return join(word(kModuleNames, record.module), word(kEventNames, event),
                bytes.text(RangeRecord::kFullName));
  }

  std::string_view join(std::string_view module, std::string_view event, std::string_view name) {
    return joined_.assign(module).append("::").append(event).append("::").append(name);
  }

  bool is_before_27_;
  const HostClock& clock_;
  HostActivity& host_;
  std::string joined_;
};

// MindSpore multiplies these times by the double nearest to 0.001, which is a little more. Today
// that makes them 37 ns late.
int64_t as_mindspore_scales(int64_t ns) {
  return ns + std::llround(static_cast<double>(ns) * 2.0816681711721685e-17);
}

// NAME;TYPE;START_NS,DURATION_MS,THREAD START_NS,...
bool add_cpu_operator(std::string_view line, HostActivity& host) {
  const size_t name_end = line.find(';');
  const size_t type_end = line.find(';', name_end + 1);
  if (type_end == std::string_view::npos) return false;
  const StringId name = host.strings.intern(line.substr(0, name_end));
  const StringId type = host.strings.intern(line.substr(name_end + 1, type_end - name_end - 1));
  bool is_sound = true;
  for (std::string_view runs = line.substr(line.rfind(';') + 1); !runs.empty();) {
    std::string_view run = take_until(runs, ' ');
    if (run.empty()) continue;
    const int64_t start_ns = parse_number<int64_t>(take_until(run, ',')).value_or(-1);
    const double ms = parse_number<double>(take_until(run, ',')).value_or(-1);
    const auto thread = parse_number<uint32_t>(run);
    if (start_ns < 0 || start_ns >= kLatestNs || !(ms >= 0 && ms < kLongestOperatorMs) || !thread) {
      is_sound = false;
      continue;
    }
    host.cpu_operators.push_back(
        {as_mindspore_scales(start_ns), std::llround(ms * 1e6), *thread, name, type});
  }
  return is_sound;
}

}  // namespace

HostActivity read_host_activity(DataFolder& files, const Settings& settings,
                                const HostClock& clock) {
  HostActivity host;
  host.ranges.reserve(files.size_of(kRangeFile) / kUsualLeastBytes);
  RangeDecoder decoder(settings, clock, host);
  files.read_records(
      {kRangeFile, to_say("framework ranges"), RangeRecord::kType, sizeof(RangeRecord)},
      [&](const Record& record) { return decoder.add(record); });
  sort_nearly_sorted(host.ranges, kOuterFirst);
  files.read_lines(fmt::format(kCpuOperatorFile, settings.rank), to_say("CPU operators"),
                   [&](std::string_view line) { return add_cpu_operator(line, host); });
  sort_nearly_sorted(host.cpu_operators, [](const CpuOperator& a, const CpuOperator& b) {
    return a.start_ns < b.start_ns;
  });
  return host;
}

}  // namespace npuprof::mindspore
