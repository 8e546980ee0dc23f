// The passes of interpret.h that say when work was launched.
#include <tbb/parallel_for.h>

#include <algorithm>

#include "model/trace/interpret.h"

namespace npuprof::inline model {
namespace {

// The lead of so many kernels over their launches is taken as sure, whatever a few others claim.
constexpr size_t kSureLeads = 3;
// A lead that exceeds the sure one by more than this comes from a wrong link, not from the clocks.
constexpr int64_t kMaxLeadSpreadNs = 1'000'000;

// The runtime starts a graph with a task on the caller's stream. The graph's own tasks run on other
// streams, and were launched when it was captured, or before the recording.
template <class Item, class Visit>
void link_to_starts(Column<Item>& items, std::span<const Work> starts, Visit visit) {
  size_t later = 0;
  for (Work& work : items) {
    while (later < starts.size() && starts[later].start_ns <= work.start_ns) ++later;
    if (later == 0) continue;
    const Work& start = starts[later - 1];
    const int64_t started_ns = start.launch_ns == kNoTime ? starts[0].start_ns : start.launch_ns;
    if (work.stream == start.stream || work.launch_ns >= started_ns) continue;
    work.launch_ns = start.launch_ns;
    work.launch_thread = start.launch_thread;
    work.is_replayed = true;
    visit(work, later);
  }
}

template <class Visit>
void for_each_launched(Trace& trace, Visit visit) {
  const auto visit_all = [&](auto& items) {
    tbb::parallel_for(size_t{0}, items.size(), [&](size_t row) {
      if (items[row].launch_ns != kNoTime) visit(items[row]);
    });
  };
  visit_all(trace.kernels);
  visit_all(trace.collectives);
  visit_all(trace.other_tasks);
}

int64_t find_host_lead_ns(const Trace& trace) {
  std::array<int64_t, kSureLeads> leads_ns{};  // The largest, in descending order.
  for (const Work& kernel : trace.kernels) {
    if (kernel.launch_ns <= kernel.start_ns + leads_ns.back()) continue;
    leads_ns.back() = kernel.launch_ns - kernel.start_ns;
    std::ranges::sort(leads_ns, std::greater());
  }
  const int64_t sure_ns = leads_ns.back();
  return *std::ranges::find_if(
      leads_ns, [&](int64_t lead_ns) { return lead_ns <= sure_ns + kMaxLeadSpreadNs; });
}

}  // namespace

void link_replays(Trace& trace) {
  std::optional<int64_t> last_replay;
  const auto add_to_replay = [&](const Work& kernel, auto replay) {
    if (std::exchange(last_replay, replay) != static_cast<int64_t>(replay))
      trace.replays.push_back({kernel.start_ns, kernel.end_ns});
    trace.replays.back().end_ns = std::max(trace.replays.back().end_ns, kernel.end_ns);
  };
  if (trace.is_gpu) {
    for (const Work& kernel : trace.kernels) {
      if (kernel.is_replayed) add_to_replay(kernel, kernel.launch_ns);
    }
    return;
  }
  const std::optional<StringId> starts_graph = trace.strings.find("MODEL_EXECUTE");
  std::vector<Work> starts;
  for (const Work& task : trace.other_tasks) {
    if (static_cast<StringId>(task.kind) == starts_graph) starts.push_back(task);
  }
  if (starts.empty()) return;
  link_to_starts(trace.kernels, starts, add_to_replay);
  link_to_starts(trace.collectives, starts, [](const Work& /*run*/, size_t /*replay*/) {});
}

void align_host_clock(Trace& trace) {
  const int64_t ahead_ns = trace.host_ahead_ns = find_host_lead_ns(trace);
  for_each_launched(trace, [&](Work& work) {
    work.launch_ns = std::min(work.launch_ns - ahead_ns, work.start_ns);
  });
  if (ahead_ns == 0) return;
  trace.differs_from_vendor = true;
  const auto move_back = [&](auto& spans) {
    tbb::parallel_for(size_t{0}, spans.size(), [&](size_t row) {
      spans[row].start_ns -= ahead_ns;
      spans[row].end_ns -= ahead_ns;
    });
  };
  move_back(trace.calls);
  move_back(trace.operators);
  move_back(trace.queue);
  for (TraceStep& step : trace.steps) {
    for (int64_t* ns : {&step.host_start_ns, &step.host_end_ns}) {
      if (*ns != kNoTime) *ns -= ahead_ns;
    }
  }
}

}  // namespace npuprof::inline model
