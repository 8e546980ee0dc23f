#include "app/server/arrows.h"

#include <algorithm>

#include "app/server/search.h"

namespace npuprof::inline app::server {
namespace {

// Calls `visit(items, describe)` for kernels, collectives and other tasks.
template <class Visit>
void for_each_kind_of_work(const OpenRank& rank, Visit visit) {
  for (const Trace& trace : rank.traces) {
    visit(trace.kernels, [&](const Work& work) {
      return TracedWork{&trace, &work, trace.name_of(work), true};
    });
    visit(trace.collectives, [&](const CollectiveRun& run) {
      return TracedWork{&trace, &run, trace.strings.view(run.name), false};
    });
    visit(trace.other_tasks, [&](const Work& work) {
      return TracedWork{&trace, &work, trace.strings.view(static_cast<StringId>(work.kind)), false};
    });
  }
}

// An export's trace and its layers may come from two files, which round a time differently.
bool is_same_time(int64_t one_ns, int64_t other_ns) {
  return std::abs(one_ns - other_ns) < kSameTimeNs;
}

// Any other task may have another name on its stream than in the trace.
bool shows(const TimelineIndex& index, SliceAddress at, const TracedWork& each) {
  const IndexedSlice slice = index.slice_at(at);
  const IndexedTrack& track = index.tracks[at.track];
  return is_same_time(slice.start_ns, each.work->start_ns) &&
         (index.name_at(at).view() == each.name ||
          (is_same_time(slice.end_ns, each.work->end_ns) && track.id == each.work->stream &&
           track.name.starts_with("Stream ")));
}

// The slices that hold the time, on one of the host's threads or else on all tracks of devices.
std::vector<SliceAddress> slices_at(const TimelineIndex& index, std::optional<uint32_t> thread,
                                    int64_t time_ns) {
  std::vector<SliceAddress> found;
  for (uint32_t track = 0; track < index.tracks.size(); ++track) {
    const bool is_on_host = index.group_of(track).is_on_host();
    if (thread ? !is_on_host || index.tracks[track].id != *thread : is_on_host) continue;
    for (uint32_t lane = 0; lane < index.tracks[track].lanes.size(); ++lane) {
      if (const auto at = slice_near(index, track, lane, time_ns, 0)) found.push_back(*at);
    }
  }
  return found;
}

template <class Accept>
std::optional<SliceAddress> last_of(const std::vector<SliceAddress>& slices, Accept accept) {
  const auto found = std::find_if(slices.rbegin(), slices.rend(), accept);
  return found == slices.rend() ? std::nullopt : std::optional(*found);
}

// Returns the slices that start at about that time, even if they are very short.
std::vector<SliceAddress> slices_starting_at(const TimelineIndex& index,
                                             std::optional<uint32_t> thread, int64_t time_ns) {
  std::vector<SliceAddress> found = slices_at(index, thread, time_ns + kSameTimeNs - 1);
  std::ranges::copy(slices_at(index, thread, time_ns), std::back_inserter(found));
  const auto distance_ns = [&](SliceAddress at) {
    return std::abs(index.slice_at(at).start_ns - time_ns);
  };
  std::erase_if(found, [&](SliceAddress at) { return distance_ns(at) >= kSameTimeNs; });
  std::ranges::stable_sort(found, std::greater(), distance_ns);
  return found;
}

// The call at which the layers start the arrow, or else the innermost at the time of the launch.
std::optional<SliceAddress> launch_of(const TimelineIndex& index, const Work& work,
                                      std::optional<SliceAddress> shown) {
  if (work.launch_ns == kNoTime) return std::nullopt;
  const std::vector<SliceAddress> calls = slices_at(index, work.launch_thread, work.launch_ns);
  uint64_t arrow = 0;
  if (shown) revisit(index, *shown, [&](const Slice& slice) { arrow = slice.flows.incoming; });
  const auto starts_arrow = [&](SliceAddress call) {
    bool starts = false;
    revisit(index, call, [&](const Slice& slice) {
      starts = std::ranges::count(slice.flows.outgoing, arrow) > 0;
    });
    return starts;
  };
  if (const auto call = last_of(calls, starts_arrow)) return call;
  const auto any = [](SliceAddress /*call*/) { return true; };
  const auto starting = last_of(slices_starting_at(index, work.launch_thread, work.launch_ns), any);
  return starting ? starting : last_of(calls, any);
}

Chain chain_of(const TimelineIndex& index, const TracedWork& each) {
  const Work& work = *each.work;
  Chain chain;
  chain.work = last_of(slices_starting_at(index, std::nullopt, work.start_ns),
                       [&](SliceAddress at) { return shows(index, at, each); });
  chain.launch = launch_of(index, work, chain.work);
  if (work.op == kNoRow) return chain;
  const OperatorSpan& op = each.trace->operators[work.op];
  chain.op = last_of(slices_starting_at(index, op.thread, op.start_ns), [&](SliceAddress at) {
    return index.name_at(at).view() == each.trace->strings.view(op.name);
  });
  if (chain.launch == chain.op) chain.launch.reset();
  return chain;
}

}  // namespace

std::optional<TracedWork> work_at(const OpenRank& rank, SliceAddress at) {
  if (rank.index.group_of(at.track).is_on_host()) return std::nullopt;
  const int64_t start_ns = rank.index.slice_at(at).start_ns;
  std::optional<TracedWork> found;
  for_each_kind_of_work(rank, [&](const auto& items, auto describe) {
    auto next = std::ranges::lower_bound(items, start_ns - kSameTimeNs, {}, &Work::start_ns);
    for (; !found && next != items.end() && next->start_ns < start_ns + kSameTimeNs; ++next) {
      if (shows(rank.index, at, describe(*next))) found = describe(*next);
    }
  });
  return found;
}

bool is_launched_in(const TimelineIndex& index, SliceAddress on_host, const Trace& trace,
                    const Work& work) {
  const IndexedSlice slice = index.slice_at(on_host);
  const auto holds = [&](uint32_t thread, int64_t start_ns, int64_t end_ns) {
    return thread == index.tracks[on_host.track].id && slice.start_ns <= start_ns &&
           end_ns <= slice.end_ns;
  };
  if (holds(work.launch_thread, work.launch_ns, work.launch_ns)) return true;
  if (work.op == kNoRow) return false;
  const OperatorSpan& op = trace.operators[work.op];
  return holds(op.thread, op.start_ns, op.end_ns);
}

Chains chains_of(const OpenRank& rank, SliceAddress at) {
  constexpr size_t kMaxChains = 32;
  const TimelineIndex& index = rank.index;
  if (!index.group_of(at.track).is_on_host()) {
    const std::optional<TracedWork> work = work_at(rank, at);
    return work ? Chains{{chain_of(index, *work)}, 1} : Chains{};
  }
  Chains chains;
  for_each_kind_of_work(rank, [&](const auto& items, auto describe) {
    if (items.empty()) return;
    const Trace& trace = *describe(items.front()).trace;
    for (const auto& work : items) {
      if (!is_launched_in(index, at, trace, work)) continue;
      if (++chains.count <= kMaxChains) chains.first.push_back(chain_of(index, describe(work)));
    }
  });
  return chains;
}

std::vector<SliceAddress> slices_around(const TimelineIndex& index, SliceAddress at) {
  const IndexedSlice inner = index.slice_at(at);
  std::vector<SliceAddress> around = slices_at(index, index.tracks[at.track].id, inner.start_ns);
  std::erase_if(around, [&](SliceAddress other) {
    return index.slice_at(other).end_ns < inner.end_ns ||
           (other.track == at.track && other.lane >= at.lane);
  });
  std::ranges::stable_sort(around, {}, [&](SliceAddress each) {
    return std::pair(index.slice_at(each).start_ns, -index.slice_at(each).end_ns);
  });
  return around;
}

}  // namespace npuprof::inline app::server
