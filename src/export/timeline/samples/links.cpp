#include <array>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kMaxPorts = 256;
constexpr std::array<std::array<Text, 4>, 2> kValues = {{
    {"Rx Bandwidth Efficiency", "Rx Packets", "Rx Error Rate", "Rx Dropped Rate"},
    {"Tx Bandwidth Efficiency", "Tx Packets", "Tx Error Rate", "Tx Dropped Rate"},
}};

Layers port_layers(const Profile& profile, const TimelineDialect& dialect, SampleLayer place,
                   std::string_view tag) {
  const auto make_emit = [](const auto& /*from*/) {
    const std::array names = {NumberedNames(kMaxPorts, "Port {}/Rx"),
                              NumberedNames(kMaxPorts, "Port {}/Tx")};
    return [=](const Turn<PortSample>& row, EventSink& sink) {
      for (const size_t way : {0, 1}) {
        const PortSample::Direction& each = row->directions[way];
        const auto packets = static_cast<double>(each.packets);
        const std::array<Argument, 4> values = {{
            {kValues[way][0], Real{row->share_of_link(each.bytes_per_second)}},
            {kValues[way][1], Real{each.packets_per_second}},
            {kValues[way][2], Real{ratio(each.errors, packets), 6}},
            {kValues[way][3], Real{ratio(each.dropped, packets), 6}},
        }};
        sink.counters(0, names[way][row->port], row.time_ns, values);
      }
    };
  };
  return sample_layers<PortSample>(profile, dialect, place, make_emit, tag);
}

void emit_pcie(const Turn<PcieSample>& row, EventSink& sink) {
  if (!row->follows_traffic) return;
  const auto emit = [&](Text name, double sent, double received) {
    const std::array<Argument, 2> values = {{{"Tx", Real{sent}}, {"Rx", Real{received}}}};
    sink.counters(0, name, row.time_ns, values);
  };
  const auto rate = [&](size_t quantity) { return row->ranges[quantity].mean * 1e6 / kMegabyte; };
  emit("PCIe_post", rate(PcieRecord::kTxPosted), rate(PcieRecord::kRxPosted));
  emit("PCIe_nonpost", rate(PcieRecord::kTxNonPosted), rate(PcieRecord::kRxNonPosted));
  emit("PCIe_cpl", rate(PcieRecord::kTxCompletion), rate(PcieRecord::kRxCompletion));
  emit("PCIe_nonpost_latency", row->ranges[PcieRecord::kTxLatency].mean / 1e3, 0);
}

void emit_hccs(const Turn<HccsSample>& row, EventSink& sink) {
  sink.counter("Tx", "Tx(MB/s)", row.time_ns, Real{row->megabytes_per_second[0]});
  sink.counter("Rx", "Rx(MB/s)", row.time_ns, Real{row->megabytes_per_second[1]});
}

}  // namespace

Layers nic_layers(const Profile& profile, const TimelineDialect& dialect) {
  return port_layers(profile, dialect, SampleLayer::kNic, kNicTag);
}

Layers roce_layers(const Profile& profile, const TimelineDialect& dialect) {
  return port_layers(profile, dialect, SampleLayer::kRoce, kRoceTag);
}

Layers pcie_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<PcieSample>(profile, dialect, SampleLayer::kPcie,
                                   [](const auto& /*from*/) { return emit_pcie; });
}

Layers hccs_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<HccsSample>(profile, dialect, SampleLayer::kHccs,
                                   [](const auto& /*from*/) { return emit_hccs; });
}

Layers unified_bus_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<UnifiedBusSample>(
      profile, dialect, SampleLayer::kUnifiedBus, [](const Sampled<UnifiedBusSample>& from) {
        uint16_t last_port = 0;
        for (const UnifiedBusSample& row : from.rows()) last_port = std::max(last_port, row.port);
        return [names = NumberedNames(last_port + size_t{1}, "UB Port{:03}")](
                   const Turn<UnifiedBusSample>& row, EventSink& sink) {
          const std::array<Argument, 2> values = {
              {{"bandwidth_rx(MB/s)", row->megabytes_per_second[0]},
               {"bandwidth_tx(MB/s)", row->megabytes_per_second[1]}}};
          sink.counters(0, names[row->port], row.time_ns, values);
        };
      });
}

}  // namespace npuprof::inline exporting
