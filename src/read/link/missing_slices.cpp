#include "read/link/missing_slices.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/say.h"
#include "read/link/slice_search.h"

namespace npuprof::inline read {

DeviceRecords::DeviceRecords(const Clock& clock, const DeviceData& data)
    : step_marks(data.step_marks.size()) {
  uint64_t ticks = 0;
  for (const RawCounters& record : data.task_counters) ticks = std::max(ticks, record.end_ticks);
  if (ticks != 0) last_counter_ns = clock.to_ns(ticks);
}

std::vector<MissingSlice> find_missing_slices(const Capture& capture, const LaunchIndex& index,
                                              const std::vector<DeviceRecords>& devices,
                                              const Profile& profile) {
  // Each source of a job that was killed ends somewhere else, and that is reported already.
  if (!capture.has_host_folder || !capture.host.session.end_ns) return {};
  std::vector<MissingSlice> missing;
  const SliceSearch search(capture, index, profile, missing);
  search_host_sources(search);
  search_device_sources(search, devices);
  return missing;
}

void list_as_missing(std::vector<MissingSlice>& missing, Capture& capture) {
  for (MissingSlice& each : missing) {
    const auto device = std::ranges::find(capture.devices, each.folder, &CaptureFolder::name);
    CaptureFolder& folder = device == capture.devices.end() ? capture.host : *device;
    std::vector<SliceSeries>& all = folder.files[std::string(each.stem)];
    if (all.empty()) {
      // The whole source is gone, and with it the rest of its name.
      all.push_back({fmt::format("{}/data/*{}*", each.folder, each.stem), true});
    }
    // A graph's records are in the unaging series, which comes first.
    SliceSeries& series = each.is_of_graph ? all.front() : all.back();
    if (!series.slices.empty() && !series.slices.back().recorded_bytes) {
      each.evidence = say("{}; or else the slice before it, which has no .done file, is cut short",
                          each.evidence);
    }
    const uint64_t number = series.slices.empty() ? 0 : series.slices.back().number + 1;
    series.slices.push_back({.number = number});
    each.path = fmt::format("{}.slice_{}", series.path, number);
  }
}

void add_evidence(const std::vector<MissingSlice>& missing, Health& health) {
  for (const MissingSlice& each : missing) {
    const auto finding = std::ranges::find(health.findings, each.path, &Finding::path);
    if (finding == health.findings.end()) continue;
    finding->cause = say("is missing, with its .done file: {}", each.evidence);
  }
}

}  // namespace npuprof::inline read
