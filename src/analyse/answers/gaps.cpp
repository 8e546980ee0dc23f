// A gap is a time in which the device runs no kernel and no collective. Its cause shows in when the
// next work was launched. If that was well before the gap, the work was queued and the device held
// it back. If it was later, the host was late, either because it had been waiting for the device in
// a synchronising call or because it was slow to launch.
//
// Only the largest gaps of each cause are kept. A second pass names the event behind each: the
// shortest one that covers at least half of the gap.
#include "analyse/answers/gaps.h"

#include <algorithm>

#include "model/trace/coverage.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

// An event explains a gap only if it covers at least one part in this many of it.
constexpr int64_t kGapCoverDivisor = 2;

// Work that was launched less than this before the device fell idle could not have started sooner.
constexpr int64_t kLaunchLatencyNs = 50'000;
// An event that is far longer than a gap, such as a whole step, does not explain it.
constexpr int64_t kMaxTimesLonger = 20;

bool waits_for_device(std::string_view call) {
  return mentions(call, "synchronize") || call == "aclrtMemcpy" || call == "cudaMemcpy";
}

class GapFinder {
 public:
  GapFinder(const Trace& trace, size_t most) : trace_(trace), most_(most) {
    std::vector<std::optional<bool>> waits(trace.strings.size());
    for (const HostSpan& call : trace.calls) {
      std::optional<bool>& known = waits[static_cast<size_t>(call.name)];
      if (!known) known = waits_for_device(trace.strings.view(call.name));
      if (*known) waits_.push_back(call);
    }
    std::ranges::stable_sort(waits_, {}, &HostSpan::end_ns);
  }

  Gaps find() && {
    int64_t busy_until_ns = trace_.span.start_ns;
    for_each_work(trace_, [&](const auto& work) {
      if (work.start_ns > busy_until_ns)
        add({busy_until_ns, work.start_ns}, work, trace_.name_of(work));
      busy_until_ns = std::max(busy_until_ns, work.end_ns);
    });
    explain(true);
    explain(false);
    for (const Gaps::OfCause& each : gaps_.by_cause) {
      gaps_.largest.insert(gaps_.largest.end(), each.largest.begin(), each.largest.end());
    }
    std::ranges::stable_sort(gaps_.largest, std::greater(), &Gap::duration_ns);
    gaps_.largest.resize(std::min(gaps_.largest.size(), most_));
    return std::move(gaps_);
  }

 private:
  NamedSpan named(const HostSpan& span) const {
    return {std::string(trace_.strings.view(span.name)), {span.start_ns, span.end_ns}};
  }
  NamedSpan named(const Work& other_task) const {
    return named(
        HostSpan{other_task.start_ns, other_task.end_ns, static_cast<StringId>(other_task.kind)});
  }

  // A graph's kernels were launched long ago, but the task that starts the graph was not.
  int64_t last_launch_ns(Interval span, const Work& next) {
    int64_t launch_ns = next.launch_ns;
    for (; other_task_ < trace_.other_tasks.size() &&
           trace_.other_tasks[other_task_].start_ns < span.end_ns;
         ++other_task_) {
      const Work& other_task = trace_.other_tasks[other_task_];
      if (other_task.start_ns >= span.start_ns)
        launch_ns = std::max(launch_ns, other_task.launch_ns);
    }
    return launch_ns;
  }

  const HostSpan* wait_ending_in(Interval span) {
    while (wait_ < waits_.size() && waits_[wait_].end_ns < span.start_ns) ++wait_;
    const HostSpan* longest = nullptr;
    for (; wait_ < waits_.size() && waits_[wait_].end_ns <= span.end_ns; ++wait_) {
      const HostSpan& wait = waits_[wait_];
      // A wait that began after the device was done did not hold the host up.
      if (wait.start_ns <= span.start_ns &&
          (longest == nullptr || wait.start_ns < longest->start_ns))
        longest = &wait;
    }
    return longest;
  }

  static GapCause cause_of(Interval span, int64_t launch_ns, const HostSpan* wait) {
    if (wait != nullptr && (launch_ns == kNoTime || launch_ns > wait->end_ns))
      return GapCause::kSynchronisation;
    if (launch_ns == kNoTime) return GapCause::kUnknown;
    return launch_ns > span.start_ns - kLaunchLatencyNs ? GapCause::kLaunch : GapCause::kDevice;
  }

  void add(Interval span, const Work& next, std::string_view name) {
    const HostSpan* wait = wait_ending_in(span);
    const GapCause cause = cause_of(span, last_launch_ns(span, next), wait);
    auto& [count, total_ns, largest] = gaps_.by_cause[static_cast<size_t>(cause)];
    const int64_t duration_ns = span.end_ns - span.start_ns;
    ++count;
    total_ns += duration_ns;
    if (largest.size() == most_ && duration_ns <= largest.back().duration_ns()) return;
    Gap gap{span, cause, std::string(name)};
    if (cause == GapCause::kSynchronisation) gap.behind = named(*wait);
    largest.insert(
        std::ranges::upper_bound(largest, duration_ns, std::greater(), &Gap::duration_ns),
        std::move(gap));
    if (largest.size() > most_) largest.pop_back();
  }

  // The shortest event that fills half of a gap says most about it.
  template <class Event>
  void offer(const Column<Event>& events, std::span<Gap* const> gaps,
             std::vector<int64_t>& shortest_ns) {
    int64_t least_ns = INT64_MAX;
    for (const Gap* gap : gaps)
      least_ns = std::min(least_ns, gap->duration_ns() / kGapCoverDivisor);
    for (const Event& event : events) {
      const int64_t duration_ns = event.end_ns - event.start_ns;
      if (duration_ns < least_ns) continue;
      auto at = std::ranges::upper_bound(gaps, event.start_ns, {},
                                         [](const Gap* gap) { return gap->span.end_ns; });
      for (; at != gaps.end() && (*at)->span.start_ns < event.end_ns; ++at) {
        Gap& gap = **at;
        int64_t& best_ns = shortest_ns[static_cast<size_t>(at - gaps.begin())];
        const int64_t shared_ns =
            std::min(event.end_ns, gap.span.end_ns) - std::max(event.start_ns, gap.span.start_ns);
        if (kGapCoverDivisor * shared_ns < gap.duration_ns() || duration_ns >= best_ns) continue;
        best_ns = duration_ns;
        gap.behind = named(event);
      }
    }
  }

  void explain(bool is_of_host) {
    std::vector<Gap*> gaps;
    for (Gaps::OfCause& each : gaps_.by_cause) {
      for (Gap& gap : each.largest) {
        if ((gap.cause != GapCause::kDevice) == is_of_host) gaps.push_back(&gap);
      }
    }
    std::ranges::sort(gaps, {}, [](const Gap* gap) { return gap->span.start_ns; });
    std::vector<int64_t> shortest_ns;
    shortest_ns.reserve(gaps.size());
    for (const Gap* gap : gaps) shortest_ns.push_back(kMaxTimesLonger * gap->duration_ns());
    if (!is_of_host) return offer(trace_.other_tasks, gaps, shortest_ns);
    offer(trace_.calls, gaps, shortest_ns);
    offer(trace_.operators, gaps, shortest_ns);
  }

  const Trace& trace_;
  size_t most_;
  Column<HostSpan> waits_;
  size_t wait_ = 0, other_task_ = 0;
  Gaps gaps_;
};

}  // namespace

Gaps find_gaps(const Trace& trace, size_t most) { return GapFinder(trace, most).find(); }

}  // namespace npuprof::inline analyse
