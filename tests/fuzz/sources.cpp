// Any bytes, as damaged slices, to every decoder in the catalogue: none may throw or crash.
#include "read/decode/sources.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "layout/chips.h"
#include "read/capture/chips.h"
#include "tests/support/memory_slice.h"

namespace npuprof {
namespace {

constexpr std::string_view kMachine =
    R"({"platform_version":5,"cpuNums":4,"sysClockFreq":100,"memoryTotal":1000,)"
    R"("netCard":[{"netCardName":"eth0","speed":100}],"DeviceInfo":[{"hwts_frequency":50,)"
    R"("aic_frequency":1800,"ctrl_cpu":"0","ai_cpu":"1,2"}]})";
constexpr std::string_view kOptions =
    R"({"qosEvents":"0:A,1:B","npuEvents":"SMMU:0x2,0x8a,0x8c,0x8d","host_disk_freq":50,)"
    R"("instrProfilingFreq":1000,"llc_profiling":"capacity"})";

// The choices come from the end of the input, so a real slice is a good seed.
std::vector<SliceSeries> cut_into_slices(std::string_view bytes, FuzzedDataProvider& choices) {
  std::vector<SliceSeries> series(2);
  series.front().is_unaging = true;
  uint64_t number = 0;
  for (int left = choices.ConsumeIntegralInRange(0, 5); left >= 0; --left) {
    const size_t size = left == 0 ? bytes.size() : choices.ConsumeIntegral<uint16_t>();
    const std::string_view part = bytes.substr(0, size);
    bytes.remove_prefix(part.size());
    SliceFile slice = memory_slice(number++, part);
    const auto damage = choices.ConsumeIntegralInRange(0, 7);
    if (damage == 1) slice.recorded_bytes.reset();
    if (damage == 2) slice.recorded_bytes = choices.ConsumeIntegral<uint64_t>();
    if (damage == 3) slice.open = nullptr;
    if (damage != 4) series[damage == 5 ? 0 : 1].slices.push_back(std::move(slice));
  }
  std::erase_if(series, [](const SliceSeries& each) { return each.slices.empty(); });
  return series;
}

template <class Data>
void decode_with_each(std::span<const Source<Data>> sources, std::span<const SliceSeries> series) {
  const Clock clock({.latest_wall_ns = INT64_MAX / 2});
  for (const Source<Data>& source : sources) {
    Progress progress;
    SourceReader reader(series, clock, progress);
    Data data;
    source.decode(reader, data);
    if (reader.records() > reader.bytes()) std::abort();
  }
}

// The first sample sets the clock of a device without a reading, so any input has possible times.
void sample_with_each(std::span<const Source<Sampling>> sources,
                      std::span<const SliceSeries> series, bool is_later_version,
                      uint32_t platform) {
  Capture capture;
  capture.chip = *find_chip(platform);
  capture.machine.has_long_sample_times = is_later_version;
  DeviceFolder folder;
  folder.clock = Clock({.latest_wall_ns = INT64_MAX / 2});
  folder.cores.nominal_mhz = 1800;
  folder.has_clock_sync = is_later_version;
  folder.machine_settings = parse_machine_info(kMachine).settings;
  folder.recording_settings = parse_recording_options(kOptions).settings;
  for (const Source<Sampling>& source : sources) {
    Progress progress;
    SourceReader reader(series, folder.clock, progress);
    Sampling sampling{capture, folder,
                      &folder, SampleClock(folder),
                      0,       is_later_version ? "instr.group_0_aic" : "instr.group_0_aiv1"};
    source.decode(reader, sampling);
    if (reader.records() > reader.bytes()) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider choices(data, size);
  const auto series = cut_into_slices({reinterpret_cast<const char*>(data), size}, choices);
  decode_with_each(host_sources(), series);
  decode_with_each(device_sources(), series);
  const bool is_later_version = choices.ConsumeBool();
  const auto platform = choices.PickValueInArray<uint32_t>({5, 0, 4, 15});
  sample_with_each(host_sample_sources(), series, is_later_version, platform);
  sample_with_each(device_sample_sources(), series, is_later_version, platform);
  return 0;
}

}  // namespace npuprof
