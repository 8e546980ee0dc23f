// One finding for each cause of idle time.
#include <algorithm>

#include "analyse/findings/diagnosis.h"
#include "base/amounts.h"
#include "base/say.h"

namespace npuprof::inline analyse {
namespace {

class IdleFinder {
 public:
  IdleFinder(const Evidence& evidence, std::vector<Diagnosis>& all)
      : evidence_(evidence), trace_(evidence.trace), all_(all) {}

  void find() {
    add_stall("data_loader", GapCause::kDataLoader,
              to_say("The device waited {0} for the data loader, which ran for {1} in {2}"),
              say("Hide the data loader"),
              say("Give the DataLoader num_workers above 0, pin_memory=True and "
                  "persistent_workers=True, or prepare the data beforehand."));
    add_stall(
        "gc", GapCause::kCollection,
        to_say("The device waited {0} for Python's garbage collection, which ran for {1} in {2}"),
        say("Keep garbage collection out of the steps"),
        say("Call gc.freeze() after warm-up, or gc.disable() with a gc.collect() on all ranks "
            "every few hundred steps."));
    add_stall("compilation", GapCause::kCompilation,
              to_say("The device waited {0} for compilation, which took {1} in {2}"),
              say("Use compiled kernels"),
              trace_.is_gpu
                  ? say("Warm up with every shape before timing, or keep the shapes fixed.")
                  : say("Call torch_npu.npu.set_compile_mode(jit_compile=False) and set "
                        "torch_npu.npu.config.allow_internal_format = False, so that ready aclnn "
                        "kernels are used."));
    add_stall(
        "allocation", GapCause::kAllocation,
        to_say("The device waited {0} for memory to be allocated or freed, which took {1} in {2}"),
        say("Reuse memory"),
        trace_.is_gpu || trace_.options.expandable_segments || trace_.operators.empty()
            ? say("Allocate buffers once, outside the steps, and do not empty the allocator's "
                  "cache.")
            : say("Do not call empty_cache() in a step, and set "
                  "PYTORCH_NPU_ALLOC_CONF=expandable_segments:True."));
    add_copies();
    add_synchronisation();
    add_launches();
    add_waits_on_device();
  }

 private:
  int64_t idle_ns(GapCause cause) const {
    const Gaps::OfCause& gaps = evidence_.gaps.of(cause);
    return gaps.total_ns + gaps.before_first_work_ns;
  }
  Phrase count_gaps(GapCause cause) const {
    return how_many(evidence_.gaps.of(cause).count, "{} idle gaps");
  }

  void add(GapCause cause, Diagnosis found) {
    // Every job has a little idle time between its launches and waits.
    constexpr int64_t kUsualIdleDivisor = 100;
    found.at_stake_ns = idle_ns(cause);
    if (!found.host_ns && found.at_stake_ns < trace_.split.total_ns() / kUsualIdleDivisor) return;
    for (const ExplainedGap& gap : evidence_.gaps.of(cause).largest) {
      found.offer_evidence(gap.behind
                               ? gap.behind->name
                               : "the gap before " + std::string(trace_.strings.view(gap.next)),
                           gap.span);
    }
    // It may have a share in many gaps, and the largest share in none.
    if (found.evidence.empty() && static_cast<size_t>(cause) < kStallCauses)
      found.evidence = {evidence_.host.total(cause).longest};
    if (found.evidence.empty() || found.evidence.front().name.empty())
      found.evidence = {{"the recording", trace_.span}};
    all_.push_back(std::move(found));
  }

  void add_stall(std::string_view kind, GapCause cause, const char* summary, Phrase action,
                 Phrase advice) {
    const HostActivity::Total& total = evidence_.host.total(cause);
    add(cause,
        {.kind = kind,
         .summary = say(summary, show_time(idle_ns(cause)), show_time(total.ns),
                        how_many(total.count, "{} calls")),
         .action = std::move(action),
         .advice = std::move(advice),
         .assumption = say("The host spends no time on it in a step, or at worst a quarter."),
         .change =
             [cause](Scenario& scenario, Outlook outlook) {
               scenario.scale_stalls(cause, by_outlook(outlook, 0.25, 0, 0));
             },
         .host_ns = static_cast<double>(total.ns)});
  }

  void add_copies() {
    add(GapCause::kCopy,
        {.kind = "copy",
         .summary = say("{} came from copies of memory", count_gaps(GapCause::kCopy)),
         .action = say("Copy beside computing"),
         .advice = say("Copy from pinned memory with non_blocking=True, one batch ahead and on a "
                       "stream of its own."),
         .assumption = say("Computing hides half of the copies' time, and at best all."),
         .change = [](Scenario& scenario, Outlook outlook) {
           scenario.scale_stalls(GapCause::kCopy, by_outlook(outlook, 1, 0.5, 0));
         }});
  }

  void add_synchronisation() {
    const size_t waits = evidence_.host.total(GapCause::kSynchronisation).count;
    const bool follows_each_launch = 2 * waits > trace_.kernels.size();
    add(GapCause::kSynchronisation,
        {.kind = "synchronisation",
         .summary = say("{} followed a host call that waited for the device",
                        count_gaps(GapCause::kSynchronisation)),
         .action = say("Synchronise less often"),
         .advice = follows_each_launch
                       ? say("The host waits after nearly every launch. Launch many kernels before "
                             "one synchronize, and unset ASCEND_LAUNCH_BLOCKING.")
                       : say("Avoid .item(), .cpu() and synchronize inside a step, or read the "
                             "value a step later."),
         .assumption = say("The host need not wait for any of those results."),
         .change = [](Scenario& scenario, Outlook outlook) {
           scenario.scale_stalls(GapCause::kSynchronisation, by_outlook(outlook, 1, 0, 0));
         }});
  }

  void add_launches() {
    const auto is_in_graph = [&](const Work& kernel) {
      return kernel.is_replayed || trace_.kind_of(kernel).role == KernelRole::kUnnamed;
    };
    const bool has_graph =
        2 * static_cast<size_t>(std::ranges::count_if(trace_.kernels, is_in_graph)) >
        trace_.kernels.size();
    add(GapCause::kLaunch,
        {.kind = "launch_bound",
         .summary = say("{} came from the host launching too late", count_gaps(GapCause::kLaunch)),
         .action = has_graph ? say("Capture the rest of the step too") : say("Replay a graph"),
         .advice =
             has_graph ? say("Most kernels run in graphs already. Capture the kernels between them "
                             "too, or prepare the next step while this one runs.")
             : trace_.is_gpu
                 ? say("Capture the step as a graph and replay it, or use larger batches.")
             : trace_.is_of_mindspore
                 ? say("Compile the step with mindspore.jit, or use larger batches, and bind the "
                       "process to cores.")
                 : say("Capture the step with torch.npu.graph (ACL Graph) or compile it with "
                       "TorchAir. Until then, set TASK_QUEUE_ENABLE=2 and CPU_AFFINITY_CONF=1."),
         .assumption = say("Launches within a step cost nothing, or at worst a quarter. Profiling "
                           "slows the host, so the gain without it is smaller."),
         .change = [](Scenario& scenario, Outlook outlook) {
           scenario.scale_launches_in_steps(by_outlook(outlook, 0.25, 0, 0));
         }});
  }

  // Nothing tells how much of these two could go, so their likely gain is none.
  void add_waits_on_device() {
    const auto remove = [](bool of_launched_work) {
      return [of_launched_work](Scenario& scenario, Outlook outlook) {
        scenario.scale_unexplained_waits(of_launched_work, by_outlook(outlook, 1, 1, 0));
      };
    };
    const Phrase assumption = say("The cause is not recorded, so only the upper limit is known.");
    add(GapCause::kDevice,
        {.kind = "device_wait",
         .summary =
             say("{} lay between tasks that were already queued", count_gaps(GapCause::kDevice)),
         .action = say("Remove waits between queued tasks"),
         .advice =
             say("Launch fewer and larger kernels, and keep event waits off the main stream."),
         .assumption = assumption,
         .change = remove(true)});
    add(GapCause::kUnknown,
        {.kind = "unexplained_idle",
         .summary = say("{} had no recorded launch after them", count_gaps(GapCause::kUnknown)),
         .action = say("Find what the device waits for"),
         .advice = trace_.calls.empty() ? say("This input has no host calls. Give the raw data, or "
                                              "the export's timeline or database.")
                                        : say("Start the recording before the graphs are captured, "
                                              "so that their launches are in it."),
         .assumption = assumption,
         .change = remove(false)});
  }

  const Evidence& evidence_;
  const Trace& trace_;
  std::vector<Diagnosis>& all_;
};

}  // namespace

void find_idle_time(const Evidence& evidence, std::vector<Diagnosis>& all) {
  IdleFinder(evidence, all).find();
}

}  // namespace npuprof::inline analyse
