// The 310's last-level cache, as `perf stat` prints it. A line has the seconds since the clock was
// read, a count, and an event such as "hisi_l3c0_1/read_hit/".
#include <algorithm>
#include <array>
#include <cmath>

#include "model/processor_rows.h"
#include "model/sample_rows.h"
#include "read/decode/samples/sampling.h"
#include "read/decode/samples/words.h"

namespace npuprof::inline read {
namespace {

constexpr std::array<std::string_view, 14> kEvents = {
    "read_allocate", "read_noallocate", "read_hit", "write_allocate", "write_noallocate",
    "write_hit",     "dsid0",           "dsid1",    "dsid2",          "dsid3",
    "dsid4",         "dsid5",           "dsid6",    "dsid7"};
constexpr size_t kFirstCpuEvent = 6;

struct Reading {
  int64_t time_ns;
  std::array<double, kEvents.size()> counts;
};

bool add_line(std::string_view line, const SampleClock& clock, Column<Reading>& readings) {
  constexpr double kMaxSeconds = 1e9;
  Words words(line);
  if (words.take("#")) return true;
  const double seconds = words.real();
  const double count = words.take("<not counted>") ? 0 : words.real();
  const auto parts = split(words.word(), '/');
  if (!words.is_sound() || parts.size() < 2 || seconds > kMaxSeconds) return false;
  const auto* event = std::find(kEvents.begin(), kEvents.end(), parts[1]);
  const int64_t ns = std::llround(seconds * 1e9);
  const auto whole_ns = clock.of_micros_since_sync(static_cast<uint64_t>(ns / 1000));
  if (event == kEvents.end() || !whole_ns) return false;
  const int64_t time_ns = *whole_ns + ns % 1000;
  if (readings.empty() || readings.back().time_ns != time_ns) readings.push_back({time_ns, {}});
  readings.back().counts[event - kEvents.begin()] = count;
  return true;
}

void add_shares(const Column<Reading>& readings, std::string_view kind, Sampling& sampling) {
  std::vector<uint32_t> cpus = sampling.cores_of(kind);
  std::erase_if(cpus, [](uint32_t cpu) { return cpu >= kEvents.size() - kFirstCpuEvent; });
  cpus.resize(std::min(cpus.size(), CacheShareSample().lines.size()));
  if (cpus.empty()) return;
  auto& rows = sampling.samples.add<CacheShareSample>(kind).rows;
  for (const Reading& reading : readings) {
    CacheShareSample row{reading.time_ns, {}, 0};
    for (const uint32_t cpu : cpus) row.lines[row.cpus++] = reading.counts[kFirstCpuEvent + cpu];
    rows.push_back(row);
  }
}

}  // namespace

void decode_cache_of_310(SourceReader& reader, Sampling& sampling) {
  Column<Reading> readings;
  reader.for_each_line(
      [&](std::string_view line) { return add_line(line, sampling.clock, readings); });
  sort_by_time(readings);
  if (sampling.folder.recording_settings.text("llc_profiling") == "capacity") {
    for (const std::string_view kind : {kControlCpuTag, kAiCpuTag})
      add_shares(readings, kind, sampling);
    return;
  }
  auto& rows = sampling.samples.add<CacheTrafficSample>().rows;
  for (const auto& [time_ns, counts] : readings) {
    rows.push_back(
        {time_ns, {{{counts[0] + counts[1], counts[2]}, {counts[3] + counts[4], counts[5]}}}});
  }
}

}  // namespace npuprof::inline read
