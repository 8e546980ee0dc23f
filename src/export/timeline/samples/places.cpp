#include "export/timeline/samples/places.h"

#include <algorithm>
#include <array>

#include "export/timeline/layers.h"
#include "model/core_rows.h"
#include "model/offload_rows.h"
#include "model/processor_rows.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kFirstScriptIndex = 20;

template <class Sample>
bool has(const Device& device) {
  return !device.samples.all<Sample>().empty();
}

template <class Sample, const std::string_view& Tag>
bool has_tagged(const Device& device) {
  return !device.samples.all<Sample>(Tag).empty();
}

struct Place {
  const char* name;
  uint32_t fixed_index;
  bool (*has_data)(const Device&);
};

constexpr auto kPlaces = std::to_array<Place>({
    {"HBM", 24, has<HbmSample>},
    {"DDR", 18, has<DdrSample>},
    {"PCIe", 23, has<PcieSample>},
    {"HCCS", 20, has<HccsSample>},
    {"NIC", 21, has_tagged<PortSample, kNicTag>},
    {"RoCE", 22, has_tagged<PortSample, kRoceTag>},
    {"LLC", 27, has<LastCacheSample>},
    {"LLC of AI CPU", 27, has_tagged<CacheShareSample, kAiCpuTag>},
    {"LLC of Ctrl CPU", 28, has_tagged<CacheShareSample, kControlCpuTag>},
    {"LLC Bandwidth", 27, has<CacheTrafficSample>},
    {"NPU MEM", 17, [](const Device& device) { return !device.memory.samples.empty(); }},
    {"AI Core Utilization", 30, has_tagged<AiCoreSample, kCubeTag>},
    {"Stars Soc Info", 25, has<SocLevelSample>},
    {"Stars Chip Trans", 26, has<ChipLinkSample>},
    {"Low Power", 16, [](const Device& /*only in Perfetto*/) { return false; }},
    {"Biu Perf", 32, has<PipeInterval>},
    {"Acc PMU", 19, has<AcceleratorSample>},
    {"SIO", 28, has<DieLinkSample>},
    {"QoS", 29, has<QosStream>},
    {"Block Detail", 34, has<Block>},
    {"Ub", 33, has<UnifiedBusSample>},
    {"CCU", 30, has<CcuInstruction>},
    {"Fusion Task", 35, has<FusionPart>},
});
static_assert(kPlaces.size() == static_cast<size_t>(SampleLayer::kOverlap));

}  // namespace

uint32_t layers_ahead(const TimelineDialect& dialect, const Device& device, SampleLayer layer) {
  if (dialect.samples != SampleStyle::kScript) return 0;
  return static_cast<uint32_t>(
      std::count_if(kPlaces.begin(), kPlaces.begin() + static_cast<size_t>(layer),
                    [&](const Place& place) { return place.has_data(device); }));
}

Layer make_sample_layer(const Profile& profile, const TimelineDialect& dialect,
                        const Device& device, SampleLayer layer) {
  const Place& place = kPlaces.at(static_cast<size_t>(layer));
  return make_layer(profile, &device, place.name,
                    dialect.samples == SampleStyle::kScript
                        ? kFirstScriptIndex + layers_ahead(dialect, device, layer)
                        : place.fixed_index);
}

}  // namespace npuprof::inline exporting
