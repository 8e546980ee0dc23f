#include <algorithm>
#include <set>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/processor_rows.h"
#include "model/script_time.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kCpuIndex = 9;
constexpr uint32_t kMemoryIndex = 10;
constexpr uint32_t kNetworkIndex = 11;
constexpr uint32_t kDiskIndex = 12;
constexpr uint32_t kSystemCallIndex = 13;

Layers use_layers(const Profile& profile, const TimelineDialect& dialect, std::string_view tag,
                  Text name, uint32_t sort_index) {
  Layers layers;
  for (const auto& from : find_samples<HostUseSample>(profile, tag)) {
    if (from.recorded().empty()) continue;
    layers.push_back(make_layer(profile, nullptr, std::string(name.view()), sort_index));
    const bool has_float_times = tag == kNetworkTag && dialect.samples == SampleStyle::kScript;
    layers.back().quotes_times = !has_float_times;
    layers.back().sources.push_back(
        sample_events(from, dialect, [=](const Turn<HostUseSample>& row, EventSink& sink) {
          const int64_t time_ns =
              has_float_times ? as_script_prints(to_script_micros(row.time_ns)) : row.time_ns;
          sink.counter(name, "Usage(%)", time_ns, Real{row->percent, 6});
        }));
  }
  return layers;
}

}  // namespace

Layers host_cpu_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const auto& from : find_samples<HostCoreSample>(profile)) {
    if (from.recorded().empty()) continue;
    constexpr uint32_t kAll = HostCoreSample::kAllCores;
    std::vector<uint32_t> cores;
    std::vector<bool> is_listed(kAll + 1);
    for (const HostCoreSample& row : from.rows()) {
      if (!is_listed[row.core]) cores.push_back(row.core);
      is_listed[row.core] = true;
    }
    // The script sorts the mean as if it were core 0.
    std::stable_sort(cores.begin(), cores.end(),
                     [](uint32_t a, uint32_t b) { return a % kAll < b % kAll; });
    const NumberedNames names(cores.back() % kAll + 1, "CPU {}");
    const auto name_of = [names](uint32_t core) {
      return core == kAll ? Text("CPU Avg") : names[core];
    };
    Layer layer = make_layer(profile, nullptr, "CPU Usage", kCpuIndex);
    for (uint32_t track = 0; dialect.samples == SampleStyle::kScript && track < cores.size();
         ++track) {
      layer.tracks.push_back({track, std::string(name_of(cores[track]).view())});
    }
    layer.sources.push_back(
        sample_events(from, dialect, [name_of](const Turn<HostCoreSample>& row, EventSink& sink) {
          sink.counter(name_of(row->core), "Usage(%)", row.time_ns, Real{row->percent, 6});
        }));
    layers.push_back(std::move(layer));
  }
  return layers;
}

Layers host_memory_layers(const Profile& profile, const TimelineDialect& dialect) {
  return use_layers(profile, dialect, kMemoryTag, "Memory Usage", kMemoryIndex);
}

Layers host_network_layers(const Profile& profile, const TimelineDialect& dialect) {
  return use_layers(profile, dialect, kNetworkTag, "Network Usage", kNetworkIndex);
}

Layers host_disk_layers(const Profile& profile, const TimelineDialect& dialect) {
  return use_layers(profile, dialect, kDiskTag, "Disk Usage", kDiskIndex);
}

// System calls and calls of the thread library share tracks, so they are merged by start.
Layers system_call_layers(const Profile& profile, const TimelineDialect& dialect) {
  const auto calls = std::make_shared<Column<SystemCall>>();
  std::set<uint32_t> threads;
  for (const auto& from : find_samples<SystemCall>(profile)) {
    const auto merged = std::ssize(*calls);
    for (SystemCall call : from.recorded()) {
      call.name = from.series->shared_word(call.name);
      calls->push_back(call);
      threads.insert(call.thread);
    }
    std::inplace_merge(calls->begin(), calls->begin() + merged, calls->end(),
                       [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
  }
  if (calls->empty()) return {};
  Layer layer = make_layer(profile, nullptr, "OS Runtime API", kSystemCallIndex);
  layer.tracks_have_order = dialect.samples != SampleStyle::kNative;
  for (const uint32_t thread : threads) {
    layer.tracks.push_back({thread, fmt::format("Thread {}", thread)});
  }
  const int64_t shift = shift_ns(dialect, profile.session);
  layer.sources.push_back(
      {calls->size(), [calls, shift, &profile](size_t begin, size_t end, EventSink& sink) {
         for (const SystemCall& call : std::span(*calls).subspan(begin, end - begin)) {
           sink.slice(
               {call.thread, profile.strings[call.name], call.time_ns + shift, call.duration_ns});
         }
       }});
  return {std::move(layer)};
}

}  // namespace npuprof::inline exporting
