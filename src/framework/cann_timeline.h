// A capture's timeline, as the frameworks pass it on and read it back. The vendor's analysers know
// kernels only from the timeline's events, so we ask the layers too, and get what they would in
// each dialect.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/column.h"
#include "framework/analyser.h"
#include "model/layer.h"
#include "model/profile.h"

namespace npuprof {

// Whether the request is for all of trace_view, and not just for some of the capture's layers.
inline bool wants_whole_timeline(const FrameworkExport& request) {
  return request.wants("trace_view") || request.wants("msprof");
}

// The catalogue's layers, merged and in order. They refer to the profile.
std::vector<Layer> cann_layers(const Profile& profile, const TimelineDialect& dialect,
                               const FrameworkExport& request = {});

// The same layer without the slices that `hides` accepts. Arrows that start at them stay.
Layer without_slices(Layer layer, bool (*hides)(std::string_view name));

// The slice's arguments last only for the call; its texts last as long as the layer.
void for_each_slice(const Layer& layer, const std::function<void(const Slice&)>& visit);

// A slice of a device that an arrow from the host leads to.
struct LaunchedKernel {
  int64_t launch_ns, start_ns, duration_ns;
  int64_t pid;  // Of its layer.
  uint32_t launch_thread, track;
  Text name;
  bool is_on_cube_core;

  int64_t end_ns() const { return start_ns + duration_ns; }
};

// In order of launch. Where the tasks of a call share an arrow, `only_first` keeps the earliest.
Column<LaunchedKernel> launched_kernels(std::span<const Layer> layers, bool only_first);

}  // namespace npuprof
