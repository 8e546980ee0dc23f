// A gap is a time in which the device runs no kernel and no collective. It is divided at the moment
// when the next work could have started after its launch. Until then the host was late, and its
// activity says why. From then on the work was queued, and the device held it back.
//
// Only the largest gaps of each cause are kept. A second pass names the event behind each: the
// shortest one that covers at least half of the gap.
#include "analyse/answers/gaps.h"

#include <algorithm>

#include "model/trace/coverage.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

// Even back to back, kernels lie up to this far apart.
constexpr int64_t kSchedulingNs = 2'000;
// Work may take this long from its launch to its start, on a device that has nothing else to do.
constexpr int64_t kLaunchLatencyNs = 80'000;
// An event explains a gap only if it covers at least one part in this many of it.
constexpr int64_t kGapCoverDivisor = 2;
// An event that is far longer than a gap, such as a whole step, does not explain it.
constexpr int64_t kMaxTimesLonger = 20;

int64_t& share_of_cause(GapCause cause, TimeByCause& shares) {
  return shares[static_cast<size_t>(cause)];
}

class GapSplitter {
 public:
  GapSplitter(const Trace& trace, const HostActivity& host) : trace_(trace), host_(host) {
    absl::flat_hash_map<Row, bool> copies;
    for (const Work& task : trace.other_tasks) {
      const auto [known, is_new] = copies.try_emplace(task.kind);
      if (is_new)
        known->second = is_copy_task(trace.strings.view(static_cast<StringId>(task.kind)));
      if (known->second) copying_.add(task.start_ns, task.end_ns);
    }
  }

  // `visit` gets the gap, its time by cause, and the synchronising call before it, if any.
  template <class Visit>
  void split_all(Visit visit, int64_t& scheduling_ns) {
    int64_t busy_until_ns = before_first_work(trace_).start_ns;
    for_each_work(trace_, [&](const auto& work) {
      const Interval span{busy_until_ns, work.start_ns};
      busy_until_ns = std::max(busy_until_ns, work.end_ns);
      if (span.end_ns - span.start_ns < kSchedulingNs) {
        if (span.start_ns >= trace_.span.start_ns)
          scheduling_ns += std::max<int64_t>(0, span.end_ns - span.start_ns);
        return;
      }
      const BlockingCall* wait = wait_ending_in(span);
      const TimeByCause shares = split(span, last_launch_ns(span, work), wait);
      const auto cause = static_cast<GapCause>(std::ranges::max_element(shares) - shares.begin());
      visit(Gap{span, cause, name_of(work)}, shares, wait);
    });
  }

 private:
  StringId name_of(const Work& kernel) const { return trace_.kind_of(kernel).name; }
  static StringId name_of(const CollectiveRun& run) { return run.name; }

  // The work may have been queued behind a task whose launch came later, as a graph's start does.
  int64_t last_launch_ns(Interval span, const Work& next) {
    int64_t launch_ns = next.launch_ns;
    const Column<Work>& tasks = trace_.other_tasks;
    for (; other_task_ < tasks.size() && tasks[other_task_].start_ns < span.end_ns; ++other_task_) {
      if (tasks[other_task_].start_ns >= span.start_ns)
        launch_ns = std::max(launch_ns, tasks[other_task_].launch_ns);
    }
    return launch_ns;
  }

  // Where launches are not recorded, the clocks stay unaligned, and so a wait may seem to end after
  // the next kernel has started.
  const BlockingCall* wait_ending_in(Interval span) {
    const Column<BlockingCall>& calls = host_.blocking_calls();
    while (wait_ < calls.size() && calls[wait_].end_ns < span.start_ns) ++wait_;
    for (size_t at = wait_; at < calls.size() && calls[at].end_ns <= span.end_ns + kLaunchLatencyNs;
         ++at) {
      // A wait that began after the device was done did not empty the queue.
      if (calls[at].cause == GapCause::kSynchronisation && calls[at].start_ns <= span.start_ns)
        return &calls[at];
    }
    return nullptr;
  }

  TimeByCause split(Interval span, int64_t launch_ns, const BlockingCall* wait) {
    TimeByCause shares{};
    const bool is_known = launch_ns != kNoTime;
    // The host's events lie earlier than their effect on the device, by the launch's latency.
    const int64_t latency_ns = is_known ? std::min(span.end_ns - launch_ns, kLaunchLatencyNs) : 0;
    const int64_t queued_ns =
        is_known ? std::clamp(launch_ns + latency_ns, span.start_ns, span.end_ns) : span.end_ns;
    const int64_t late_ns =
        queued_ns - span.start_ns -
        host_.add_stalls({span.start_ns - latency_ns, queued_ns - latency_ns}, shares, stall_);
    const bool follows_wait = wait != nullptr && (!is_known || launch_ns > wait->start_ns);
    if (!is_known && !follows_wait) {
      // A wait that lasts beyond the gap only watched it.
      const int64_t watched_ns =
          std::exchange(share_of_cause(GapCause::kSynchronisation, shares), 0);
      const int64_t copying_ns = std::min(late_ns + watched_ns, copying_.within(span));
      share_of_cause(GapCause::kCopy, shares) += copying_ns;
      share_of_cause(GapCause::kUnknown, shares) = late_ns + watched_ns - copying_ns;
      return shares;
    }
    share_of_cause(follows_wait ? GapCause::kSynchronisation : GapCause::kLaunch, shares) +=
        late_ns;
    if (queued_ns == span.end_ns) return shares;
    const int64_t copying_ns = copying_.within({queued_ns, span.end_ns});
    share_of_cause(GapCause::kCopy, shares) += copying_ns;
    share_of_cause(GapCause::kDevice, shares) = span.end_ns - queued_ns - copying_ns;
    return shares;
  }

  const Trace& trace_;
  const HostActivity& host_;
  Coverage copying_;
  size_t wait_ = 0, other_task_ = 0, stall_ = 0;
};

NamedSpan named(const Trace& trace, const HostSpan& span) {
  return {std::string(trace.strings.view(span.name)), {span.start_ns, span.end_ns}};
}
NamedSpan named(const Trace& trace, const Work& task) {
  return named(trace, HostSpan{task.start_ns, task.end_ns, static_cast<StringId>(task.kind)});
}

// The shortest event that fills half of a gap says most about it.
template <class Event>
void offer_events(const Trace& trace, const Column<Event>& events,
                  std::span<ExplainedGap* const> gaps, std::vector<int64_t>& shortest_ns) {
  int64_t least_ns = INT64_MAX;
  for (const Gap* gap : gaps) least_ns = std::min(least_ns, gap->duration_ns() / kGapCoverDivisor);
  for (const Event& event : events) {
    const int64_t duration_ns = event.end_ns - event.start_ns;
    if (duration_ns < least_ns) continue;
    auto at = std::ranges::upper_bound(gaps, event.start_ns, {},
                                       [](const Gap* gap) { return gap->span.end_ns; });
    for (; at != gaps.end() && (*at)->span.start_ns < event.end_ns; ++at) {
      ExplainedGap& gap = **at;
      int64_t& best_ns = shortest_ns[static_cast<size_t>(at - gaps.begin())];
      const int64_t shared_ns =
          std::min(event.end_ns, gap.span.end_ns) - std::max(event.start_ns, gap.span.start_ns);
      if (kGapCoverDivisor * shared_ns < gap.duration_ns() || duration_ns >= best_ns) continue;
      best_ns = duration_ns;
      gap.behind = named(trace, event);
    }
  }
}

void explain(const Trace& trace, bool is_of_host, Gaps& all) {
  std::vector<ExplainedGap*> gaps;
  for (Gaps::OfCause& each : all.by_cause) {
    for (ExplainedGap& gap : each.largest) {
      const bool is_of_device = gap.cause == GapCause::kDevice ||
                                (gap.cause == GapCause::kCopy && !gap.behind && !is_of_host);
      if (is_of_device != is_of_host) gaps.push_back(&gap);
    }
  }
  std::ranges::sort(gaps, {}, [](const Gap* gap) { return gap->span.start_ns; });
  std::vector<int64_t> shortest_ns;
  shortest_ns.reserve(gaps.size());
  for (const Gap* gap : gaps) shortest_ns.push_back(kMaxTimesLonger * gap->duration_ns());
  if (!is_of_host) return offer_events(trace, trace.other_tasks, gaps, shortest_ns);
  offer_events(trace, trace.calls, gaps, shortest_ns);
  offer_events(trace, trace.operators, gaps, shortest_ns);
}

}  // namespace

Gaps find_gaps(const Trace& trace, const HostActivity& host, size_t most) {
  Gaps gaps;
  const auto add = [&](const Gap& gap, const TimeByCause& shares, const BlockingCall* wait) {
    const bool is_first = gap.span.start_ns < trace.span.start_ns;
    for (size_t cause = 0; cause < shares.size(); ++cause) {
      Gaps::OfCause& own = gaps.by_cause[cause];
      (is_first ? own.before_first_work_ns : own.total_ns) += shares[cause];
      own.count += shares[cause] >= kSchedulingNs ? 1 : 0;
    }
    std::vector<ExplainedGap>& largest = gaps.by_cause[static_cast<size_t>(gap.cause)].largest;
    if (largest.size() == most && gap.duration_ns() <= largest.back().duration_ns()) return;
    ExplainedGap kept{gap};
    if (gap.cause == GapCause::kSynchronisation && wait != nullptr)
      kept.behind = named(trace, *wait);
    largest.insert(
        std::ranges::upper_bound(largest, gap.duration_ns(), std::greater(), &Gap::duration_ns),
        std::move(kept));
    if (largest.size() > most) largest.pop_back();
  };
  GapSplitter(trace, host)
      .split_all(add, gaps.by_cause[static_cast<size_t>(GapCause::kScheduling)].total_ns);
  explain(trace, true, gaps);
  explain(trace, false, gaps);
  for (const Gaps::OfCause& each : gaps.by_cause)
    gaps.largest.insert(gaps.largest.end(), each.largest.begin(), each.largest.end());
  std::ranges::stable_sort(gaps.largest, std::greater(), &Gap::duration_ns);
  gaps.largest.resize(std::min(gaps.largest.size(), most));
  return gaps;
}

Column<Gap> list_gaps(const Trace& trace, const HostActivity& host) {
  Column<Gap> gaps;
  int64_t scheduling_ns = 0;
  const auto add = [&](const Gap& gap, const TimeByCause& /*shares*/,
                       const BlockingCall* /*wait*/) {
    if (gap.span.start_ns >= trace.span.start_ns) gaps.push_back(gap);
  };
  GapSplitter(trace, host).split_all(add, scheduling_ns);
  return gaps;
}

}  // namespace npuprof::inline analyse
