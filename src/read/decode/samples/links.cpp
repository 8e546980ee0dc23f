// PCIe, HCCS, the unified bus and the network ports.
#include <algorithm>
#include <array>

#include "layout/sample_records.h"
#include "layout/wide_records.h"
#include "model/sample_rows.h"
#include "read/decode/samples/sampling.h"
#include "read/decode/samples/text_rows.h"

namespace npuprof::inline read {
namespace {

// Each line has a time, the link's speed, six values for each direction, and then, from newer
// drivers, the port and its type.
void decode_ports(SourceReader& reader, Sampling& sampling, std::string_view tag) {
  constexpr size_t kShortestLine = 30;
  Column<PortSample>& rows = sampling.samples.add<PortSample>(tag).rows;
  rows.reserve(reader.bytes() / kShortestLine);
  decode_text_rows(reader, sampling.clock, "rxPacket/s", rows, [](Words& words) {
    PortSample row{.megabits_per_second = words.integer<uint32_t>()};
    const auto faults = [&] {
      return static_cast<uint32_t>(std::min<uint64_t>(words.integer(), UINT32_MAX));
    };
    for (PortSample::Direction& way : row.directions) {
      way = {words.real(), words.real(), words.integer(), words.integer(), faults(), faults()};
    }
    if (!words.at_end()) row.port = words.integer<uint8_t>();
    return row;
  });
}

}  // namespace

void decode_nic(SourceReader& reader, Sampling& sampling) {
  decode_ports(reader, sampling, kNicTag);
}

void decode_roce(SourceReader& reader, Sampling& sampling) {
  decode_ports(reader, sampling, kRoceTag);
}

void decode_pcie(SourceReader& reader, Sampling& sampling) {
  Column<PcieSample>& rows = sampling.samples.add<PcieSample>().rows;
  rows.reserve(reader.most_records<PcieRecord>());
  reader.for_each<PcieRecord>([&](const PcieRecord& record) {
    const auto time_ns = sampling.clock.of_uptime(record.uptime_ns);
    if (!time_ns) return false;
    const PcieRecord::Range& posted = record.ranges[PcieRecord::kTxPosted];
    rows.push_back({*time_ns, record.ranges, posted.least <= posted.most});
    for (PcieRecord::Range& range : rows.back().ranges) {
      if (range.least == PcieRecord::kNoMinimum) range.least = 0;
    }
    return true;
  });
  sort_by_time(rows);
}

// After a header, each line has a time and the bytes sent and received so far.
void decode_hccs(SourceReader& reader, Sampling& sampling) {
  struct Reading {
    int64_t time_ns;
    std::array<uint64_t, 2> bytes;
  };
  Column<Reading> readings;
  bool is_first = true;
  reader.for_each_line([&](std::string_view line) {
    const bool may_be_header = std::exchange(is_first, false);
    Words words(line);
    const uint64_t uptime_ns = words.uptime_ns();
    const std::array bytes = {words.integer(), words.integer()};
    if (!words.is_sound() || !words.at_end()) return may_be_header;
    const auto time_ns = sampling.clock.of_uptime(uptime_ns);
    if (time_ns) readings.push_back({*time_ns, bytes});
    return time_ns.has_value();
  });
  sort_by_time(readings);
  const auto has_not_fallen = [](const Reading& from, const Reading& to) {
    return to.bytes[0] >= from.bytes[0] && to.bytes[1] >= from.bytes[1];
  };
  Column<HccsSample>& rows = sampling.samples.add<HccsSample>().rows;
  rows.reserve(readings.size());
  for (size_t next = 1; next < readings.size(); ++next) {
    const Reading& from = readings[next - 1];
    const Reading& to = readings[next];
    // A counter that wraps cannot be told from one that was reset, so that interval has no rate.
    if (!has_not_fallen(from, to) || to.time_ns == from.time_ns) continue;
    const double ns_per_unit = static_cast<double>(to.time_ns - from.time_ns) / (1e9 / kMegabyte);
    const auto rate = [&](size_t way) {
      return rounded(static_cast<double>(to.bytes[way] - from.bytes[way]) / ns_per_unit, 1e3);
    };
    rows.push_back({to.time_ns, {rate(0), rate(1)}});
  }
  // The vendor leaves out the last interval of a link that carried anything.
  if (rows.size() > 1 && !has_not_fallen(readings.back(), readings.front())) rows.pop_back();
}

void decode_unified_bus(SourceReader& reader, Sampling& sampling) {
  Column<UnifiedBusSample>& rows = sampling.samples.add<UnifiedBusSample>().rows;
  rows.reserve(reader.most_records<UnifiedBusRecord>());
  reader.for_each<UnifiedBusRecord>([&](const UnifiedBusRecord& record) {
    const auto time_ns = sampling.clock.of_micros_since_sync(record.micros);
    const auto [received, sent] = record.megabytes_per_second;
    if (!time_ns || std::max(received, sent) > UINT32_MAX) return false;
    rows.push_back(
        {*time_ns, {static_cast<uint32_t>(received), static_cast<uint32_t>(sent)}, record.port});
    return true;
  });
  sort_by_time(rows);
}

// Each line has the host's monotonic nanoseconds and 15 running totals.
void decode_network_device(SourceReader& reader, Sampling& sampling) {
  auto& rows = sampling.samples.add<NetworkDeviceSample>().rows;
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    const auto time_ns = sampling.clock.of_host_uptime(words.integer());
    NetworkDeviceSample row{time_ns.value_or(0)};
    for (uint64_t& count : row.counts) count = words.integer<uint64_t>() & INT64_MAX;
    if (!time_ns || !words.is_sound()) return false;
    rows.push_back(row);
    return true;
  });
  sort_by_time(rows);
  size_t kept = 0;
  std::optional<NetworkDeviceSample> before;
  for (size_t next = 0; next < rows.size(); ++next) {
    const NetworkDeviceSample totals = rows[next];
    if (before && before->time_ns == totals.time_ns) continue;
    if (before) {
      NetworkDeviceSample& row = rows[kept++];
      row = {totals.time_ns, totals.time_ns - before->time_ns};
      for (size_t index = 0; index < row.counts.size(); ++index) {
        row.counts[index] =
            totals.counts[index] - std::min(totals.counts[index], before->counts[index]);
      }
    }
    before = totals;
  }
  rows.resize(kept);
}

}  // namespace npuprof::inline read
