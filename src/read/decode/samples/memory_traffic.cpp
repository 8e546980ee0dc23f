// HBM, DDR, the last-level cache and QoS streams. The products below are in the vendor's order,
// because its database cuts them off to whole bytes.
#include <algorithm>
#include <array>

#include "base/split.h"
#include "layout/sample_records.h"
#include "model/sample_rows.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {
namespace {

constexpr uint64_t kMaxCounts = uint64_t{1} << 53;
constexpr size_t kMaxStacks = 256;

// Passes the time, count, event and unit of each record, in either version of the format.
template <class LaterRecord, class Accept>
void for_each_count(SourceReader& reader, const Sampling& sampling, Accept accept) {
  const auto pass = [&](std::optional<int64_t> time_ns, const auto& record) {
    const uint64_t count = record.count;
    return time_ns && count <= kMaxCounts &&
           accept(*time_ns, static_cast<double>(count), record.event, record.unit);
  };
  if (sampling.capture.machine.has_long_sample_times) {
    reader.for_each<LaterRecord>([&](const LaterRecord& record) {
      return pass(sampling.clock.rounded_of_wall(record.wall_ns), record);
    });
  } else {
    reader.for_each<EventCountRecord>([&](const EventCountRecord& record) {
      return pass(sampling.clock.rounded_of_micros_since_sync(record.micros), record);
    });
  }
}

// Sorts the rows, and gives `merge` each that has the time and unit of the one before.
template <class Sample, class Unit, class Merge>
void merge_equal_times(Column<Sample>& rows, Unit unit_of, Merge merge) {
  const auto key = [&](const Sample& row) { return std::pair(row.time_ns, unit_of(row)); };
  sort_nearly_sorted(rows, [&](const Sample& a, const Sample& b) { return key(a) < key(b); });
  size_t kept = 0;
  for (const Sample& row : rows) {
    if (kept > 0 && key(rows[kept - 1]) == key(row)) {
      merge(rows[kept - 1], row);
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

// The time since a unit's last sample, or 0 for its first.
class Intervals {
 public:
  explicit Intervals(size_t units) : last_ns_(units) {}
  double next(size_t unit, int64_t time_ns) {
    return static_cast<double>(time_ns - std::exchange(last_ns_[unit], time_ns).value_or(time_ns));
  }

 private:
  std::vector<std::optional<int64_t>> last_ns_;
};

}  // namespace

void decode_hbm(SourceReader& reader, Sampling& sampling) {
  auto& series = sampling.samples.add<HbmSample>();
  const std::array directions = {series.add_word("read"), series.add_word("write")};
  series.rows.reserve(reader.most_records<EventCountRecord>());
  for_each_count<LaterHbmRecord>(
      reader, sampling, [&](int64_t time_ns, double count, uint32_t event, uint32_t stack) {
        if (stack >= kMaxStacks) return false;
        const bool is_write = event != kMemoryReadEvent;
        series.rows.push_back({time_ns, count * (kHbmBytesPerCount / kMegabyte),
                               directions[is_write], static_cast<uint8_t>(stack), is_write});
        return true;
      });
  const auto unit_of = [](const HbmSample& row) { return size_t{row.stack} * 2 + row.is_write; };
  merge_equal_times(series.rows, unit_of, [](HbmSample& /*first*/, const HbmSample& /*repeat*/) {});
  Intervals intervals(kMaxStacks * 2);
  for (HbmSample& row : series.rows) {
    const double ns = intervals.next(unit_of(row), row.time_ns);
    row.megabytes_per_second = ns == 0 ? 0 : row.megabytes_per_second / ns * 1e9;
  }
}

void decode_ddr(SourceReader& reader, Sampling& sampling) {
  constexpr uint32_t kWrapMargin = 10'000'000;
  Column<DdrSample>& rows = sampling.samples.add<DdrSample>().rows;
  rows.reserve(reader.most_records<DdrRecord>());
  uint64_t wraps = 0;
  uint32_t last_micros = 0;
  reader.for_each<DdrRecord>([&](const DdrRecord& record) {
    if (last_micros > UINT32_MAX - kWrapMargin && record.micros < kWrapMargin) ++wraps;
    last_micros = record.micros;
    const auto time_ns = sampling.clock.of_micros_since_sync(wraps << 32 | record.micros);
    if (!time_ns) return false;
    if (rows.empty() || rows.back().time_ns != *time_ns) rows.push_back({*time_ns, {}});
    // What one master moved is part of the total already.
    if (record.master == DdrRecord::kAllMasters) {
      rows.back().megabytes_per_second[record.event != kMemoryReadEvent] += record.count;
    }
    return true;
  });
  merge_equal_times(
      rows, [](const DdrSample& /*row*/) { return 0; },
      [](DdrSample& sum, const DdrSample& more) {
        for (const size_t way : {0, 1}) {
          sum.megabytes_per_second[way] += more.megabytes_per_second[way];
        }
      });
  int64_t last_ns = sampling.clock.sync_ns();
  for (DdrSample& row : rows) {
    const auto ns = static_cast<double>(row.time_ns - std::exchange(last_ns, row.time_ns));
    for (double& rate : row.megabytes_per_second) {
      rate =
          ns == 0 ? 0 : rate * sampling.capture.chip.ddr_bytes_per_count / (ns * kMegabyte) * 1e9;
    }
  }
}

void decode_last_cache(SourceReader& reader, Sampling& sampling) {
  // The vendor's factor: 64 bytes a line, and 64 lines a count.
  constexpr double kBytesPerCount = 64 * 64;
  struct Counts {
    int64_t time_ns;
    std::array<double, 3> by_role;
    uint32_t slice;
  };
  const uint32_t slices = sampling.capture.chip.cache_slices;
  const bool is_write = sampling.folder.recording_settings.text("llc_profiling") == "write";
  const auto& events = is_write ? kCacheWriteEvents : kCacheReadEvents;
  Column<Counts> counts;
  for_each_count<LaterCacheRecord>(
      reader, sampling, [&](int64_t time_ns, double count, uint32_t event, uint32_t slice) {
        const auto* slot = std::find(events.begin(), events.end(), event);
        if (slot == events.end()) return false;
        if (slice >= slices) return true;
        // Slices may take turns within one reading.
        const auto recent = counts.end() - std::min<std::ptrdiff_t>(slices, std::ssize(counts));
        auto row = std::find_if(recent, counts.end(), [&](const Counts& each) {
          return each.time_ns == time_ns && each.slice == slice;
        });
        if (row == counts.end()) row = counts.insert(row, {time_ns, {}, slice});
        row->by_role[kCacheEventRoles[slot - events.begin()]] += count;
        return true;
      });
  merge_equal_times(
      counts, [](const Counts& row) { return row.slice; },
      [](Counts& sum, const Counts& more) {
        for (const size_t role : {0, 1, 2}) sum.by_role[role] += more.by_role[role];
      });
  auto& series = sampling.samples.add<LastCacheSample>();
  const StringId direction = series.add_word(is_write ? "write" : "read");
  series.rows.reserve(counts.size());
  Intervals intervals(slices);
  for (const auto& [time_ns, by_role, slice] : counts) {
    const double seconds = intervals.next(slice, time_ns) / 1e9;
    const double megabytes = by_role[kCacheTraffic] * kBytesPerCount / kMegabyte;
    const double requests = by_role[kCacheRequests];
    series.rows.push_back({time_ns,
                           requests == 0 ? 0 : rounded(by_role[kCacheHits] / requests, 1e3),
                           seconds == 0 ? 0 : rounded(megabytes / seconds, 1e3), direction,
                           static_cast<uint8_t>(slice), is_write});
  }
}

void name_qos_streams(size_t most, Sampling& sampling) {
  auto& streams = sampling.samples.add<QosStream>();
  const std::string names = sampling.folder.recording_settings.text("qosEvents");
  for (const std::string_view name : split(names, ',')) {
    if (streams.rows.size() == most) break;
    streams.rows.push_back({streams.add_word("QoS " + std::string(name))});
  }
}

void decode_qos(SourceReader& reader, Sampling& sampling) {
  name_qos_streams(QosRecord().megabytes_per_second.size(), sampling);
  Column<QosSample>& rows = sampling.samples.add<QosSample>().rows;
  rows.reserve(reader.most_records<QosRecord>());
  reader.for_each<QosRecord>([&](const QosRecord& record) {
    const auto time = sampling.clock.of_ticks(record.ticks);
    if (time) rows.push_back({time->ns, record.megabytes_per_second});
    return time.has_value();
  });
  sort_by_time(rows);
}

}  // namespace npuprof::inline read
