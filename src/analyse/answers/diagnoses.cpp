#include "analyse/answers/diagnoses.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "model/trace/coverage.h"

namespace npuprof::inline analyse {
namespace {

// A diagnosis is left out unless it concerns more than one part in this many of the total time.
constexpr int64_t kNegligibleTimeDivisor = 1000;

constexpr ptrdiff_t kMaxEvidence = 3;
constexpr uint64_t kSmallCollectiveBytes = uint64_t{1} << 20;

void offer_evidence(std::string_view name, Interval span, std::vector<NamedSpan>& evidence) {
  const auto length = [](const NamedSpan& each) { return each.span.end_ns - each.span.start_ns; };
  const auto at =
      std::ranges::upper_bound(evidence, span.end_ns - span.start_ns, std::greater(), length);
  if (at - evidence.begin() >= kMaxEvidence) return;
  evidence.insert(at, {std::string(name), span});
  if (std::ssize(evidence) > kMaxEvidence) evidence.pop_back();
}

class Diagnoser {
 public:
  explicit Diagnoser(const Trace& trace) : trace_(trace) {}

  void check_kernels(std::string_view kind, std::string_view what, std::string_view advice,
                     bool (*is_suspect)(std::string_view type, std::string_view core)) {
    std::vector<bool> suspects;
    suspects.reserve(trace_.kinds.size());
    for (const KernelKind& each : trace_.kinds) {
      suspects.push_back(
          is_suspect(trace_.strings.view(each.type), trace_.strings.view(each.core)));
    }
    if (std::ranges::count(suspects, true) == 0) return;
    check_work<Work>(kind, "kernel", what, advice,
                     [&](const Work& work) -> bool { return suspects[work.kind]; });
  }

  void check_collectives(std::string_view kind, std::string_view what, std::string_view advice,
                         bool small) {
    if (trace_.collectives.empty()) return;
    check_work<CollectiveRun>(kind, "collective", what, advice, [&](const CollectiveRun& run) {
      return (run.bytes > 0 && run.bytes < kSmallCollectiveBytes) == small;
    });
  }

  void check_gaps(std::string_view kind, const Gaps::OfCause& gaps, std::string_view what,
                  std::string_view advice) {
    Diagnosis found{kind,
                    fmt::format("{} {}", counted(gaps.count, "idle gap"), what),
                    advice,
                    gaps.total_ns,
                    {}};
    for (const Gap& gap : gaps.largest) {
      offer_evidence(gap.behind ? gap.behind->name : "the gap before " + gap.next, gap.span,
                     found.evidence);
    }
    all_.push_back(std::move(found));
  }

  void check_clock() {
    double full_mhz = trace_.nominal_mhz;
    for (const Reading& level : trace_.core_mhz) full_mhz = std::max(full_mhz, level.value);
    const auto is_low = [&](const Reading& level) {
      return level.value > 0 && level.value < full_mhz;
    };
    if (std::ranges::none_of(trace_.core_mhz, is_low)) return;
    const Coverage computing = coverage_of(trace_.kernels);
    Diagnosis found{"lowered_clock", "", "Look at the card's power limit and temperature.", 0, {}};
    double lowest_mhz = full_mhz;
    for (size_t index = 0; index < trace_.core_mhz.size(); ++index) {
      const Reading& level = trace_.core_mhz[index];
      const bool is_last = index + 1 == trace_.core_mhz.size();
      const Interval span{level.time_ns, is_last ? std::max(level.time_ns, trace_.span.end_ns)
                                                 : trace_.core_mhz[index + 1].time_ns};
      // An idle chip lowers its clock at no cost.
      if (!is_low(level) || computing.within(span) == 0) continue;
      found.at_stake_ns +=
          std::llround(static_cast<double>(computing.within(span)) * (1 - level.value / full_mhz));
      lowest_mhz = std::min(lowest_mhz, level.value);
      offer_evidence(fmt::format("{:.0f} MHz", level.value), span, found.evidence);
    }
    found.summary = fmt::format("Kernels ran with the clock as low as {:.0f} of {:.0f} MHz",
                                lowest_mhz, full_mhz);
    all_.push_back(std::move(found));
  }

  std::vector<Diagnosis> ranked() && {
    std::erase_if(all_, [&](const Diagnosis& each) {
      return each.at_stake_ns <= trace_.split.total_ns() / kNegligibleTimeDivisor;
    });
    std::ranges::stable_sort(all_, std::greater(), &Diagnosis::at_stake_ns);
    return std::move(all_);
  }

 private:
  // Only the time in which nothing else runs could be saved.
  template <class Suspect, class IsSuspect>
  void check_work(std::string_view kind, std::string_view noun, std::string_view what,
                  std::string_view advice, IsSuspect is_suspect) {
    Diagnosis found{kind, "", advice, trace_.split.computing_ns + trace_.split.exposed_ns, {}};
    size_t count = 0;
    int64_t others_until_ns = INT64_MIN;
    for_each_work(trace_, [&](const auto& work) {
      if constexpr (std::is_same_v<decltype(work), const Suspect&>) {
        if (is_suspect(work)) {
          ++count;
          return offer_evidence(trace_.name_of(work), {work.start_ns, work.end_ns}, found.evidence);
        }
      }
      if (work.end_ns <= others_until_ns) return;
      found.at_stake_ns -= work.end_ns - std::max(work.start_ns, others_until_ns);
      others_until_ns = work.end_ns;
    });
    found.summary = fmt::format("{} {}", counted(count, noun), what);
    if (count > 0) all_.push_back(std::move(found));
  }

  const Trace& trace_;
  std::vector<Diagnosis> all_;
};

}  // namespace

std::vector<Diagnosis> diagnose(const Trace& trace, const Gaps& gaps) {
  if (trace.step_origin == StepOrigin::kRecorded) return {};
  Diagnoser diagnoser(trace);
  diagnoser.check_kernels("ai_cpu", "fell back to the AI CPU",
                          "Give them a data type or shape that the AI cores support.",
                          [](std::string_view /*type*/, std::string_view core) {
                            return core == "AI_CPU" || core == "KERNEL_AICPU";
                          });
  diagnoser.check_kernels("conversion", "only cast or rearranged data",
                          "Keep one data type and layout, or fuse them into their neighbours.",
                          [](std::string_view type, std::string_view /*core*/) {
                            return type == "Cast" || type.starts_with("TransData") ||
                                   type.starts_with("Transpose");
                          });
  diagnoser.check_gaps(
      "synchronisation", gaps.of(GapCause::kSynchronisation),
      "followed a host call that waited for the device",
      "Avoid .item(), .cpu() and synchronize inside a step, and load the next batch ahead.");
  diagnoser.check_gaps(
      "launch_bound", gaps.of(GapCause::kLaunch), "came from the host launching too late",
      "Use a graph, fused operators or larger batches, and bind the process to cores.");
  diagnoser.check_gaps(
      "device_wait", gaps.of(GapCause::kDevice), "lay between tasks that were already queued",
      "Launch fewer and larger kernels, and keep copies and event waits off the main stream.");
  diagnoser.check_gaps(
      "unexplained_idle", gaps.of(GapCause::kUnknown), "had no recorded launch after them",
      "Record the host's calls too, or keep the timeline or database of the export.");
  diagnoser.check_collectives("small_collectives", "of under 1 MiB held up computing",
                              "Gather them into larger buckets.", true);
  diagnoser.check_collectives(
      "exposed_communication", "held up computing",
      "Overlap them with computing; `npuprof cluster` tells whether they wait for a slow rank.",
      false);
  diagnoser.check_clock();
  return std::move(diagnoser).ranked();
}

std::vector<Unanswered> find_unanswered(const Trace& trace) {
  if (trace.is_gpu) return {};
  if (trace.kernels.empty())
    return {{"which kernels ran", "--task-time=on", "activities with NPU"}};
  std::vector<Unanswered> all;
  if (std::ranges::all_of(trace.kinds, [](const KernelKind& kind) {
        return kind.inputs.shapes == StringId::kNotAvailable;
      })) {
    all.push_back({"shapes, FLOP rates and bandwidth", "--task-time=l1", "profiler_level=Level1"});
  }
  if (std::ranges::all_of(trace.kernels, [](const Work& kernel) {
        return kernel.shares.parts == PipeShares().parts;
      })) {
    all.push_back({"what bounds each kernel", "--ai-core=on --aic-metrics=PipeUtilization",
                   "aic_metrics=PipeUtilization"});
  }
  if (trace.calls.empty()) {
    all.push_back({"the host calls behind idle time", "--ascendcl=on --runtime-api=on",
                   "profiler_level=Level1"});
  }
  if (!trace.memory.peak)
    all.push_back({"memory at its peak", "--sys-hardware-mem=on", "profile_memory=True"});
  return all;
}

}  // namespace npuprof::inline analyse
