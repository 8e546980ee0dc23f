// The way from a framework's operator through a launch to the device's work. The trace knows which
// belong together, and the index where each is drawn.
#pragma once

#include <optional>
#include <vector>

#include "app/server/open_rank.h"

namespace npuprof::inline app::server {

struct TracedWork {
  const Trace* trace;
  const Work* work;
  std::string_view name;
  bool is_kernel;
};

// Returns the work in the trace that a device's slice stands for.
std::optional<TracedWork> work_at(const OpenRank& rank, SliceAddress at);

struct Chain {
  std::optional<SliceAddress> op, launch, work;
};

struct Chains {
  std::vector<Chain> first;  // At most 32.
  size_t count = 0;
};

// Whether the work's launch, or the operator that led to it, lies inside the host's slice.
bool is_launched_in(const TimelineIndex& index, SliceAddress on_host, const Trace& trace,
                    const Work& work);

// A device's slice has its own chain. A host slice has the chains that begin or pass inside it.
Chains chains_of(const OpenRank& rank, SliceAddress at);

// Returns the slices that enclose a host slice on its thread, in all layers, from the outermost
// inwards.
std::vector<SliceAddress> slices_around(const TimelineIndex& index, SliceAddress at);

}  // namespace npuprof::inline app::server
