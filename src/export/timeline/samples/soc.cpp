#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kMaxLinks = 64;
struct LinkKind {
  uint32_t track;
  const char* name;
  Text id;
  std::array<Text, 2> values;
};
constexpr std::array<LinkKind, 2> kLinkKinds = {{
    {111'111, "PA Link", "PA Link ID", {"PA Link Rx", "PA Link Tx"}},
    {100'010, "PCIE", "PCIE ID", {"PCIE Write Bandwidth", "PCIE Read Bandwidth"}},
}};

class ChipLinkEmitter {
 public:
  explicit ChipLinkEmitter(SampleStyle style) : style_(style) {}

  void operator()(const Turn<ChipLinkSample>& row, EventSink& sink) const {
    const LinkKind& kind = kLinkKinds[row->is_pcie];
    const bool is_named_by_link = row->is_of_die || style_ == SampleStyle::kPlain;
    for (const size_t way : {0, 1}) {
      const fmt::format_int digits(row->values[way]);
      const bool is_quoted = style_ == SampleStyle::kScript && !row->is_of_die;
      const Cell value =
          is_quoted ? Cell(Text({digits.data(), digits.size()})) : Cell(row->values[way]);
      const Text link = (row->is_of_die ? dies_ : links_)[row->link];
      const std::array<Argument, 2> values = {
          {{is_named_by_link ? link : kind.values[way], value}, {kind.id, row->link}}};
      sink.counters(kind.track, kind.values[way], row.time_ns,
                    std::span(values).first(is_named_by_link ? 1 : 2));
    }
  }

 private:
  SampleStyle style_;
  NumberedNames links_{kMaxLinks, "link {}"}, dies_{kMaxLinks, "U-Die{}"};
};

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
  Layers layers = sample_layers<ChipLinkSample>(
      profile, dialect, SampleLayer::kChipLinks,
      [&](const auto& /*from*/) { return ChipLinkEmitter(dialect.samples); });
  if (dialect.samples != SampleStyle::kScript) return layers;
  auto layer = layers.begin();
  for (const auto& from : find_samples<ChipLinkSample>(profile)) {
    if (from.recorded().empty()) continue;
    layer->quotes_tracks = true;
    layer->tracks_have_order = false;
    for (const bool is_pcie : {false, true}) {
      const auto is_of_kind = [&](const ChipLinkSample& row) { return row.is_pcie == is_pcie; };
      if (std::none_of(from.rows().begin(), from.rows().end(), is_of_kind)) continue;
      layer->tracks.push_back({kLinkKinds[is_pcie].track, kLinkKinds[is_pcie].name});
    }
    ++layer;
  }
  return layers;
}

}  // namespace npuprof::inline exporting
