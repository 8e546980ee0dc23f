// Hardware events of a device's CPUs, and where in the code they fell.
#include <algorithm>
#include <map>
#include <set>

#include "base/split.h"
#include "base/strings.h"
#include "layout/sample_records.h"
#include "model/processor_rows.h"
#include "read/decode/samples/sampling.h"
#include "read/decode/samples/words.h"

namespace npuprof::inline read {
namespace {

// "r11", "0x11" or "cycles".
std::optional<uint32_t> parse_event(std::string_view name) {
  name = trim(name);
  if (name == "cycles") return kCpuCyclesEvent;
  if (!name.starts_with('r') && !name.starts_with("0x")) return {};
  return parse_number<uint32_t>(name.substr(name.starts_with('r') ? 1 : 2), 16);
}

// The output of `perf script`: a heading for each sample, and then its stack, a frame to a line.
class PerfScript {
 public:
  explicit PerfScript(Sampling& sampling) : clock_(sampling.clock) {
    for (const std::string_view kind : {kControlCpuTag, kAiCpuTag}) {
      auto& series = sampling.samples.add<CpuEventSample>(kind);
      for (const uint32_t core : sampling.cores_of(kind)) by_core_[core] = &series;
    }
  }

  bool add_line(std::string_view line) {
    if (line.starts_with('\t')) return add_frame(line);
    awaiting_frame_ = nullptr;
    if (line.starts_with('#')) return true;
    for (size_t at = line.find(" ["); at != std::string_view::npos; at = line.find(" [", at + 1)) {
      // The vendor leaves out threads whose name perf did not know, such as ":1234".
      if (add_heading(Words(line.substr(at + 2)), !Words(line).take(":"))) return true;
    }
    return false;
  }

  void finish() {
    for (const auto& [core, series] : by_core_) sort_by_time(series->rows);
  }

 private:
  // After "NAME PID/TID [": "001] 1234.567890: 250000 r11:", or with "raw 0x11:".
  bool add_heading(Words words, bool is_wanted) {
    const auto core = words.integer<uint32_t>("]");
    const double seconds = words.real(":");
    row_.count = words.integer();
    words.take("raw ");
    const std::string_view name = words.word();
    const auto event = parse_event(name.substr(0, name.find(':')));
    if (!words.is_sound() || !event || seconds > 2e9) return false;
    const auto time_ns = clock_.of_uptime(static_cast<uint64_t>(std::llround(seconds * 1e9)));
    if (!time_ns) return false;
    row_.time_ns = *time_ns;
    row_.event = *event;
    const auto series = by_core_.find(core);
    if (is_wanted && series != by_core_.end()) awaiting_frame_ = series->second;
    return true;
  }

  // "ADDRESS FUNCTION+0x1c (MODULE)". Only the innermost frame counts.
  bool add_frame(std::string_view line) {
    auto* series = std::exchange(awaiting_frame_, nullptr);
    if (series == nullptr) return true;
    Words words(line);
    words.skip(1);
    const std::string_view rest = trim(words.rest());
    const size_t open = rest.rfind(" (");
    if (open == std::string_view::npos || !rest.ends_with(')')) return false;
    const std::string_view place = rest.substr(0, open);
    row_.function =
        series->add_word(place == "[unknown]" ? "unknown" : place.substr(0, place.rfind("+0x")));
    row_.module = series->add_word(rest.substr(open + 2, rest.size() - open - 3));
    series->rows.push_back(row_);
    return true;
  }

  SampleClock& clock_;
  std::map<uint32_t, Series<CpuEventSample>*> by_core_;
  Series<CpuEventSample>* awaiting_frame_ = nullptr;
  CpuEventSample row_{};
};

}  // namespace

void decode_cpu_events(SourceReader& reader, Sampling& sampling) {
  PerfScript script(sampling);
  reader.for_each_line([&](std::string_view line) { return script.add_line(line); });
  script.finish();
}

void decode_scheduler_events(SourceReader& reader, Sampling& sampling) {
  // Counters that are not in use hold anything.
  std::set<uint64_t> chosen = {kCpuCyclesEvent};
  const std::string names = sampling.folder.recording_settings.text("ts_cpu_profiling_events");
  for (const std::string_view name : split(names, ',')) {
    if (const auto event = parse_event(name)) chosen.insert(*event);
  }
  std::map<std::pair<uint64_t, uint32_t>, double> counts;
  const auto add = [&](const auto& record) {
    for (const auto& [event, count] : record.events) {
      if (!chosen.contains(event)) continue;
      counts[{record.address, static_cast<uint32_t>(event)}] += static_cast<double>(count);
    }
    return true;
  };
  // Nothing but the place of the second record tells the two layouts apart.
  constexpr size_t kShort = sizeof(SchedulerCpuRecord32);
  const std::vector<std::byte> head = reader.head(kShort + sizeof(uint32_t));
  if (head.size() == kShort ||
      (head.size() == kShort + sizeof(uint32_t) && has_scheduler_cpu_magic(&head[kShort]))) {
    reader.for_each<SchedulerCpuRecord32>(add);
  } else {
    reader.for_each<SchedulerCpuRecord64>(add);
  }
  auto& rows = sampling.samples.add<SchedulerEventCount>().rows;
  for (const auto& [key, count] : counts) rows.push_back({key.first, count, key.second});
}

}  // namespace npuprof::inline read
