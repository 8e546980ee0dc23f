// The vendor's files keep the vendor's definitions, but answers count what really ran. These passes
// turn the one into the other. Each needs the trace's columns in order of start.
#pragma once

#include <string>
#include <vector>

#include "model/trace/trace.h"

namespace npuprof::inline model {

struct Interpretation {
  // A kernel whose name contains one of these communicates, beside the kinds that we know.
  std::vector<std::string> communicating;
};

// One stream runs its kernels one after another. So a kernel is damaged if many later ones of its
// stream start inside it, and it lasts far longer than others of its kind. It gets their length
// instead. Returns the names of such kernels.
std::vector<std::string> cut_overlong_kernels(Trace& trace);

// A graph that was captured before the recording leaves only tasks with the name of a core. They
// become kernels, or collectives. Until then, `op` of such a task holds its id within its stream.
void count_unnamed_tasks(Trace& trace);
bool is_core_task(std::string_view type);

void count_communicating_kernels(const Interpretation& interpretation, Trace& trace);

// Sets KernelRole::kScheduler.
void tell_schedulers_apart(Trace& trace);

// Gives each kernel of a graph the launch of the replay that ran it, and fills Trace::replays.
void link_replays(Trace& trace);

// Host and device have their own clocks, which the recording aligns only roughly. This moves the
// host's events back until no kernel starts before its launch. Kernels keep their recorded times.
void align_host_clock(Trace& trace);

}  // namespace npuprof::inline model
