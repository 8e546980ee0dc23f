#include "export/timeline/memory_layer.h"

#include <array>

#include "export/timeline/samples/places.h"
#include "model/series.h"

namespace npuprof::inline exporting {
namespace {

void emit_sample(const MemorySample& sample, EventSink& sink) {
  static constexpr std::array<Text, 3> kOfProcess = {"APP/DDR", "APP/HBM", "APP/Memory"};
  static constexpr std::array<Text, 3> kOfDevice = {"Device/DDR", "Device/HBM", "Device/Memory"};
  const std::array<Text, 3>& names = sample.is_of_process ? kOfProcess : kOfDevice;
  const std::array bytes = {sample.ddr_bytes, sample.hbm_bytes,
                            sample.ddr_bytes + sample.hbm_bytes};
  for (size_t index = 0; index < names.size(); ++index) {
    sink.counter(names[index], "KB", sample.time_ns,
                 Real{static_cast<double>(bytes[index]) / 1024});
  }
}

}  // namespace

Layers memory_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const Device& device : profile.devices) {
    const auto samples = since(device.memory.samples, device.session.start_ns);
    if (samples.empty()) continue;
    Layer layer = make_sample_layer(profile, dialect, device, SampleLayer::kMemory);
    layer.sources.push_back({samples.size(), [samples](size_t begin, size_t end, EventSink& sink) {
                               for (size_t row = begin; row < end; ++row) {
                                 emit_sample(samples[row], sink);
                               }
                             }});
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
