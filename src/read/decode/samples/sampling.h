// Sampled sources need no join, so their decoders give finished series (model/samples.h).
//
// All decoders follow these rules, so that no export has NaN or infinity:
// - Samples from before the recording count in summaries, but are not in the timeline or database.
// - With one sample, a rate that needs an interval is 0 (HBM, the cache, cores) or absent (HCCS,
//   SIO, and the host's CPU, memory and network).
// - Samples are sorted by time. Where time goes backwards, the host's CPU and network readings
//   leave out that interval. So does any running total that falls, since it wrapped or was reset.
// - Rates are worked out before a part is selected, so the first chosen sample has one.
// - Without dev_start.log, a source with the device's own times starts with the recording.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/sort.h"
#include "base/split.h"
#include "base/strings.h"
#include "model/samples.h"
#include "read/capture/capture.h"
#include "read/decode/samples/sample_clock.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

// One source in one folder.
struct Sampling {
  const Capture& capture;
  const CaptureFolder& folder;
  const DeviceFolder* device;  // Null in the host's folder.
  SampleClock clock;
  uint32_t pid = 0;  // For a source with a file for each process.
  std::string_view stem = {};
  Samples samples = {};

  bool is_of_host() const { return device == nullptr; }
  // The numbers of a device's "ctrl_cpu" or "ai_cpu" cores.
  std::vector<uint32_t> cores_of(std::string_view kind) const {
    std::vector<uint32_t> cores;
    const std::string list = folder.machine_settings.text("DeviceInfo/0/" + std::string(kind));
    for (const std::string_view word : split(list, ',')) {
      if (const auto core = parse_number<uint32_t>(word)) cores.push_back(*core);
    }
    return cores;
  }
};

template <class Sample>
void sort_by_time(Column<Sample>& rows) {
  sort_nearly_sorted(rows, [](const Sample& a, const Sample& b) { return a.time_ns < b.time_ns; });
}

// The vendor rounds some values before it works on with them.
inline double rounded(double value, double parts_of_one) {
  return std::nearbyint(value * parts_of_one) / parts_of_one;
}

void decode_hbm(SourceReader& reader, Sampling& sampling);
void decode_ddr(SourceReader& reader, Sampling& sampling);
void decode_last_cache(SourceReader& reader, Sampling& sampling);
void decode_qos(SourceReader& reader, Sampling& sampling);
void decode_pcie(SourceReader& reader, Sampling& sampling);
void decode_hccs(SourceReader& reader, Sampling& sampling);
void decode_nic(SourceReader& reader, Sampling& sampling);
void decode_roce(SourceReader& reader, Sampling& sampling);
void decode_unified_bus(SourceReader& reader, Sampling& sampling);
void decode_network_device(SourceReader& reader, Sampling& sampling);
void decode_cache_of_310(SourceReader& reader, Sampling& sampling);
void decode_ccu_channels(SourceReader& reader, Sampling& sampling);
void decode_pipe_trace(SourceReader& reader, Sampling& sampling);
void decode_pipe_samples(SourceReader& reader, Sampling& sampling);
void decode_soc_profile(SourceReader& reader, Sampling& sampling);
void decode_soc_counters(SourceReader& reader, Sampling& sampling);
void decode_media_engines(SourceReader& reader, Sampling& sampling);

void decode_host_cpu(SourceReader& reader, Sampling& sampling);
void decode_host_memory(SourceReader& reader, Sampling& sampling);
void decode_host_network(SourceReader& reader, Sampling& sampling);
void decode_host_disk(SourceReader& reader, Sampling& sampling);
void decode_system_calls(SourceReader& reader, Sampling& sampling);
void decode_thread_calls(SourceReader& reader, Sampling& sampling);
void decode_cpu_times(SourceReader& reader, Sampling& sampling);
void decode_process_cpu(SourceReader& reader, Sampling& sampling);
void decode_system_memory(SourceReader& reader, Sampling& sampling);
void decode_process_pages(SourceReader& reader, Sampling& sampling);
void decode_cpu_events(SourceReader& reader, Sampling& sampling);
void decode_scheduler_events(SourceReader& reader, Sampling& sampling);
void decode_core_samples(SourceReader& reader, Sampling& sampling);
void decode_vector_core_samples(SourceReader& reader, Sampling& sampling);

// Adds the series of QosStream, from the names in sample.json.
void name_qos_streams(size_t most, Sampling& sampling);

}  // namespace npuprof::inline read
