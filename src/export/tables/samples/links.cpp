#include <fmt/core.h>

#include <array>
#include <map>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "export/tables/summaries.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

struct PortTotals {
  struct Direction {
    Growth packets, bytes, errors, dropped;
  };
  const PortSample *first = nullptr, *last = nullptr;
  std::array<Direction, 2> directions;

  void add(const PortSample& row) {
    if (first == nullptr) first = &row;
    last = &row;
    for (const size_t way : {0, 1}) {
      directions[way].packets.add(row.directions[way].packets);
      directions[way].bytes.add(row.directions[way].bytes);
      directions[way].errors.add(row.directions[way].errors);
      directions[way].dropped.add(row.directions[way].dropped);
    }
  }

  // A single sample has only the rates that the driver gave.
  void add_cells(size_t way, std::vector<Cell>& cells) const {
    const double seconds = static_cast<double>(last->time_ns - first->time_ns) / 1e9;
    const Direction& grown = directions[way];
    const PortSample::Direction& given = first->directions[way];
    const double bytes = seconds > 0 ? grown.bytes.sum() / seconds : given.bytes_per_second;
    const double packets = seconds > 0 ? grown.packets.sum() / seconds : given.packets_per_second;
    cells.insert(cells.end(), {Real{first->share_of_link(bytes) * 100}, Real{packets},
                               Real{ratio(grown.errors.sum(), grown.packets.sum()) * 100},
                               Real{ratio(grown.dropped.sum(), grown.packets.sum()) * 100}});
  }
};

Table port_summary(const Profile& profile, std::string_view tag) {
  Summary summary(std::string(tag),
                  {"Timestamp(us)", "Bandwidth(MB/s)", "Rx Bandwidth efficiency(%)", "rxPacket/s",
                   "rxError rate(%)", "rxDropped rate(%)", "Tx Bandwidth efficiency(%)",
                   "txPacket/s", "txError rate(%)", "txDropped rate(%)", "funcId"});
  for (const auto& from : find_samples<PortSample>(profile, tag)) {
    std::map<uint8_t, PortTotals> ports;
    for (const PortSample& row : from.rows()) ports[row.port].add(row);
    for (const auto& [port, totals] : ports) {
      std::vector<Cell> cells = {Instant{totals.last->time_ns},
                                 Real{static_cast<double>(totals.first->megabits_per_second)}};
      for (const size_t way : {0, 1}) totals.add_cells(way, cells);
      cells.emplace_back(port);
      summary.add_row(from.device, std::move(cells));
    }
  }
  return std::move(summary).finish();
}

Table port_table(const Profile& profile, std::string name, std::string_view tag) {
  return sample_table<PortSample>(
      profile, std::move(name),
      "deviceId timestampNs bandwidth "
      "rxPacketRate:NUMERIC rxByteRate:NUMERIC rxPackets rxBytes rxErrors rxDropped "
      "txPacketRate:NUMERIC txByteRate:NUMERIC txPackets txBytes txErrors txDropped funcId",
      [](const auto& from, const PortSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, whole(row.megabits_per_second * kMegabyte));
        for (const PortSample::Direction& way : row.directions) {
          out.add(Real{way.packets_per_second}, Real{way.bytes_per_second}, way.packets, way.bytes,
                  way.errors, way.dropped);
        }
        out.add(row.port);
      },
      tag);
}

}  // namespace

Table nic_summary(const Profile& profile) { return port_summary(profile, kNicTag); }
Table nic_table(const Profile& profile) { return port_table(profile, "NIC", kNicTag); }
Table roce_summary(const Profile& profile) { return port_summary(profile, kRoceTag); }
Table roce_table(const Profile& profile) { return port_table(profile, "ROCE", kRoceTag); }

// The driver keeps the ranges itself, so the last sample sums up all.
Table pcie_summary(const Profile& profile) {
  constexpr std::array<Text, PcieRecord::kQuantities> kModes = {
      "Tx_p_avg(MB/s)", "Tx_np_avg(MB/s)", "Tx_cpl_avg(MB/s)", "Tx_latency_avg(us)",
      "Rx_p_avg(MB/s)", "Rx_np_avg(MB/s)", "Rx_cpl_avg(MB/s)"};
  Summary summary("pcie", {"Mode", "Min", "Max", "Avg"});
  for (const auto& from : find_samples<PcieSample>(profile)) {
    const bool averages = profile.dialect.summary.averages_pcie;
    for (size_t quantity = 0; quantity < kModes.size(); ++quantity) {
      const double scale = quantity == PcieRecord::kTxLatency ? 1e-3 : 1e6 / kMegabyte;
      std::array<Statistics, 3> values;
      for (const PcieSample& row : std::span(from.rows()).last(averages ? from.rows().size() : 1)) {
        if (averages && !row.follows_traffic) continue;
        const auto [least, most, mean] = row.ranges[quantity];
        values[0].add(least);
        values[1].add(most);
        values[2].add(mean);
      }
      // The vendor rounds before it changes the unit.
      const auto cell = [&](size_t index) {
        return Real{std::round(values[index].mean() * 1000) / 1000 * scale};
      };
      summary.add_row(from.device, {kModes[quantity], cell(0), cell(1), cell(2)});
    }
  }
  return std::move(summary).finish();
}

Table pcie_table(const Profile& profile) {
  std::string columns = "deviceId timestampNs";
  for (const char* quantity :
       {"txPost", "txNonpost", "txCpl", "txNonpostLatency", "rxPost", "rxNonpost", "rxCpl"}) {
    columns += fmt::format(" {0}Min:NUMERIC {0}Max:NUMERIC {0}Avg:NUMERIC", quantity);
  }
  Table table{"PCIE", database_columns(columns)};
  for (const auto& from : find_samples<PcieSample>(profile)) {
    const auto samples = from.recorded();
    const auto rows = std::make_shared<Column<Row>>(
        select_rows(0, samples.size(), [&](Row row) { return samples[row].follows_traffic; }));
    append_rows(table, rows->size(), [=](size_t row, RowBuilder out) {
      const PcieSample& sample = samples[(*rows)[row]];
      out.add(from.device->id, sample.time_ns);
      for (size_t quantity = 0; quantity < sample.ranges.size(); ++quantity) {
        const int64_t scale = quantity == PcieRecord::kTxLatency ? 1 : 1'000'000;
        const auto [least, most, mean] = sample.ranges[quantity];
        out.add(least * scale, most * scale, mean * scale);
      }
    });
  }
  return table;
}

Table hccs_summary(const Profile& profile) {
  constexpr std::array<Text, 2> kModes = {"Tx (MB/s)", "Rx (MB/s)"};
  Summary summary("hccs", {"Mode", "Max", "Min", "Average"});
  for (const auto& from : find_samples<HccsSample>(profile)) {
    for (const size_t way : {0, 1}) {
      Statistics rates;
      for (const HccsSample& row : from.rows()) rates.add(row.megabytes_per_second[way]);
      summary.add_row(from.device,
                      {kModes[way], Real{rates.most}, Real{rates.least}, Real{rates.mean()}});
    }
  }
  return std::move(summary).finish();
}

Table hccs_table(const Profile& profile) {
  return sample_table<HccsSample>(profile, "HCCS",
                                  "deviceId timestampNs txThroughput:NUMERIC rxThroughput:NUMERIC",
                                  [](const auto& from, const HccsSample& row, RowBuilder out) {
                                    out.add(from.device->id, row.time_ns);
                                    for (const double rate : row.megabytes_per_second)
                                      out.add(whole(rate * kMegabyte));
                                  });
}

Table unified_bus_summary(const Profile& profile) {
  return summary_of_rows<UnifiedBusSample>(
      profile, "ub", {"PortId", "TimeStamp", "UBRxPortBandWidth(MB/s)", "UBTxPortBandWidth(MB/s)"},
      [](const Device& device, const UnifiedBusSample& row, RowBuilder out) {
        out.add(row.port, script_summary_time(device, row.time_ns), row.megabytes_per_second[0],
                row.megabytes_per_second[1]);
      });
}

Table unified_bus_table(const Profile& profile) {
  return sample_table<UnifiedBusSample>(
      profile, "UB",
      "deviceId:NUMERIC portId:NUMERIC timestampNs:NUMERIC rxUdmaBind:NUMERIC txUdmaBind:NUMERIC",
      [](const auto& from, const UnifiedBusSample& row, RowBuilder out) {
        out.add(from.device->id, row.port, row.time_ns, row.megabytes_per_second[0],
                row.megabytes_per_second[1]);
      });
}

Table network_device_table(const Profile& profile) {
  return sample_table<NetworkDeviceSample>(
      profile, "NETDEV_STATS",
      "deviceId timestampNs macTxPfcPkt macRxPfcPkt macTxByte macTxBandwidth:NUMERIC macRxByte "
      "macRxBandwidth:NUMERIC macTxBadByte macRxBadByte roceTxPkt roceRxPkt roceTxErrPkt "
      "roceRxErrPkt roceTxCnpPkt roceRxCnpPkt roceNewPktRty nicTxByte nicTxBandwidth:NUMERIC "
      "nicRxByte nicRxBandwidth:NUMERIC",
      [](const auto& from, const NetworkDeviceSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns);
        const double seconds = static_cast<double>(row.interval_ns) / 1e9;
        for (size_t index = 0; index < row.counts.size(); ++index) {
          out.add(row.counts[index]);
          const bool has_rate = index == 2 || index == 3 || index >= 13;
          if (has_rate) out.add(Real{static_cast<double>(row.counts[index]) / seconds});
        }
      });
}

}  // namespace npuprof::inline exporting
