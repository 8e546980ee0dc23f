// Finds sources whose last slices are gone together with their ".done" files, as after a copy that
// was broken off. No file is damaged then, but other sources go on after this one has ended.
//
// The evidence that a source ends too soon:
// - Launches: calls that launch, or tasks on the same streams, go on without them.
// - API calls: kernels are launched outside any call.
// - Operators, shapes, attributes, subtasks, collectives and copies: the last launches lack the
//   record that earlier ones have. Likewise for the last kernels' counters and AI CPU phases.
// - Names: records refer to names that are not there.
// - The device's tasks: kernels that the host waited for, or that have counters, have no run.
// - Marks: one side has marks that the other lacks.
// - Samples of memory, bandwidth, network and CPUs: they end over a second, and over ten of their
//   intervals, before the job.
//
// A job without end_info is not searched, since it is reported as damaged already.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/device_data.h"
#include "read/link/launches.h"

namespace npuprof::inline read {

struct MissingSlice {
  std::string folder;
  std::string_view stem;
  Phrase evidence;               // A clause that can follow "is missing: ".
  int64_t since_ns = INT64_MIN;  // The time of the first event that lacks its record, if known.
  bool is_of_graph = false;
  std::string path = {};  // Set by list_as_missing.
};

// What the search needs of a device's raw records. The profile does not keep it.
struct DeviceRecords {
  int64_t last_counter_ns = 0;
  size_t step_marks = 0;

  DeviceRecords(const Clock& clock, const DeviceData& data);
};

// `devices` is indexed like Capture::devices.
std::vector<MissingSlice> find_missing_slices(const Capture& capture, const LaunchIndex& index,
                                              const std::vector<DeviceRecords>& devices,
                                              const Profile& profile);

// Lists each as a slice that cannot be opened. The next load then reports it, and saves what it can
// of the other sources, exactly as if the ".done" file were left.
void list_as_missing(std::vector<MissingSlice>& missing, Capture& capture);

// Adds the evidence to what that load reported.
void add_evidence(const std::vector<MissingSlice>& missing, Health& health);

}  // namespace npuprof::inline read
