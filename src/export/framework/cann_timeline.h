// A capture's timeline, as the frameworks pass it on.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "export/framework/request.h"
#include "model/layer.h"
#include "model/profile.h"

namespace npuprof::inline exporting {

// Whether the request is for all of trace_view, and not just for some of the capture's layers.
inline bool wants_whole_timeline(const FrameworkExport& request) {
  return request.wants("trace_view") || request.wants("msprof");
}

// The catalogue's layers, merged and in order. They must not outlive the profile.
std::vector<Layer> cann_layers(const Profile& profile, const TimelineDialect& dialect,
                               const FrameworkExport& request = {});

// The same layer without the slices that `hides` accepts. Arrows that start at them stay.
Layer without_slices(Layer layer, bool (*hides)(std::string_view name));

}  // namespace npuprof::inline exporting
