#include <algorithm>
#include <array>

#include "model/sample_rows.h"
#include "timeline/samples/counters.h"
#include "timeline/samples/layers.h"

namespace npuprof {
namespace {

constexpr size_t kMostLinks = 64;
struct LinkKind {
  uint32_t track;
  Text id;
  std::array<Text, 2> values;
};
constexpr std::array<LinkKind, 2> kLinkKinds = {{
    {111'111, "PA Link ID", {"PA Link Rx", "PA Link Tx"}},
    {100'010, "PCIE ID", {"PCIE Write Bandwidth", "PCIE Read Bandwidth"}},
}};

// The busiest accelerator stands for all.
void emit_accelerators(const Turn<AcceleratorSample>& turn, EventSink& sink) {
  constexpr std::array<Text, 4> kNames = {"read_bandwidth", "write_bandwidth", "read_ost",
                                          "write_ost"};
  const auto rows = turn.moment();
  for (size_t index = 0; !rows.empty() && index < kNames.size(); ++index) {
    uint32_t most = 0;
    for (const AcceleratorSample& row : rows) most = std::max(most, row.levels[index]);
    sink.counter(kNames[index], "value", turn.time_ns, most);
  }
}

void emit_levels(const Turn<SocLevelSample>& row, EventSink& sink) {
  sink.counter("L2 Buffer Bw Level", "L2 Buffer Bw Level", row.time_ns, row->l2_buffer);
  sink.counter("Mata Bw Level", "Mata Bw Level", row.time_ns, row->memory_agent);
}

void emit_dies(const Turn<DieLinkSample>& turn, EventSink& sink) {
  constexpr std::array<Text, 8> kChannels = {"req_rx", "rsp_rx", "snp_rx", "dat_rx",
                                             "req_tx", "rsp_tx", "snp_tx", "dat_tx"};
  const auto rows = turn.moment();
  thread_local std::vector<Argument> values;
  for (size_t channel = 0; !rows.empty() && channel < kChannels.size(); ++channel) {
    values.clear();
    for (const DieLinkSample& row : rows) {
      values.push_back({turn.series.word(row.die), Real{row.megabytes_per_second(channel)}});
    }
    sink.counters(0, kChannels[channel], turn.time_ns, values);
  }
}

}  // namespace

Layers accelerator_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<AcceleratorSample>(profile, dialect, SampleLayer::kAccelerators,
                                          [](const auto& /*from*/) { return emit_accelerators; });
}

Layers soc_level_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<SocLevelSample>(profile, dialect, SampleLayer::kSocLevels,
                                       [](const auto& /*from*/) { return emit_levels; });
}

Layers die_link_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<DieLinkSample>(profile, dialect, SampleLayer::kDieLinks,
                                      [](const auto& /*from*/) { return emit_dies; });
}

Layers chip_link_layers(const Profile& profile, const TimelineDialect& dialect) {
  const bool sets_links_apart = dialect.samples == SampleStyle::kPlain;
  const auto make_emit = [&](const auto& /*from*/) {
    const NumberedNames links(kMostLinks, "link {}");
    return [=](const Turn<ChipLinkSample>& row, EventSink& sink) {
      const LinkKind& kind = kLinkKinds[row->is_pcie];
      for (const size_t way : {0, 1}) {
        const Text name = kind.values[way];
        const std::array<Argument, 2> values = {
            {{sets_links_apart ? links[row->link] : name, row->values[way]}, {kind.id, row->link}}};
        sink.counters(kind.track, name, row.time_ns,
                      std::span(values).first(sets_links_apart ? 1 : 2));
      }
    };
  };
  return sample_layers<ChipLinkSample>(profile, dialect, SampleLayer::kChipLinks, make_emit);
}

}  // namespace npuprof
