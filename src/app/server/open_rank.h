#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "app/server/timeline_index.h"
#include "read/input/open_input.h"

namespace npuprof::inline app::server {

struct NamedSeries {
  std::string_view name;
  Series series;
};

// One input, ready to be shown. Each member refers to those before it.
struct OpenRank {
  OpenRank(const Input& source, const LoadOptions& options, Progress& progress);

  // For raw data, `traces` lack the runtime's calls, which would add a quarter to its size. This
  // makes them anew for the call. It holds `input_mutex`.
  void with_whole_traces(const std::function<void(std::span<const Trace>)>& use);

  OpenInput input;
  std::mutex input_mutex;  // An export's files are read on demand, which changes its health.
  // These members never change once the rank is open.
  std::vector<Trace> traces;
  std::vector<Layer> layers;
  TimelineIndex index;
  std::vector<NamedSeries> memory;  // Of the first device, in bytes.
};

}  // namespace npuprof::inline app::server
