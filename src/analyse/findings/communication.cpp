// Exposed communication has several causes, and each has another remedy. A send or a receive waits
// for another pipeline stage. A collective first waits for its last rank, and only then moves data.
// Overlap can hide that transfer, but only as much of it as there is computing to hide it behind.
#include <algorithm>
#include <bit>
#include <map>

#include "analyse/answers/groups.h"
#include "analyse/findings/diagnosis.h"
#include "base/amounts.h"
#include "base/say.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

constexpr uint64_t kSmallCollectiveBytes = uint64_t{1} << 20;
// RoCE sends a lost packet again only after about this long.
constexpr int64_t kRetransmissionNs = 4'000'000'000;
// A transfer beside kernels is contended if it reaches less than this share of the rate without.
constexpr double kContendedRate = 0.8;
// Waiting for one rank is named if that rank has this share of all waiting.
constexpr double kShareOfLateRank = 0.5;

// The time that a remedy can take off each collective.
class Cuts {
 public:
  void add(const Trace& trace, const CollectiveRun& run, double at_stake_ns, double cut_ns) {
    if (cut_ns <= 0) return;
    cuts_.emplace_back(static_cast<Row>(&run - trace.collectives.data()), cut_ns);
    at_stake_ns_ += at_stake_ns;
    found_.offer_evidence(trace.name_of(run), {run.start_ns, run.end_ns});
  }
  Phrase count() const { return how_many(cuts_.size(), "{} collectives"); }
  double at_stake_ns() const { return at_stake_ns_; }

  // `shares` are those of the cuts that the poor, the likely and the good outlook achieve.
  void finish(Diagnosis found, std::array<double, 3> shares, std::vector<Diagnosis>& all,
              double scale = 1) {
    if (cuts_.empty()) return;
    found.at_stake_ns = std::llround(at_stake_ns_ * scale);
    found.evidence = found_.evidence;
    found.change = [cuts = cuts_, shares, scale](Scenario& scenario, Outlook outlook) {
      const double share = scale * shares[static_cast<size_t>(outlook)];
      for (const auto& [row, ns] : cuts) scenario.shorten_collective(row, share * ns);
    };
    all.push_back(std::move(found));
  }

 private:
  std::vector<std::pair<Row, double>> cuts_;
  double at_stake_ns_ = 0;
  Diagnosis found_;
};

class CommunicationFinder {
 public:
  explicit CommunicationFinder(const Trace& trace)
      : trace_(trace), computing_(coverage_of(trace.kernels)) {
    for (const CollectiveRun& run : trace.collectives) {
      const auto [known, is_new] = is_exchange_.try_emplace(run.type);
      // NCCL's SendRecv also carries every all-to-all.
      if (is_new) known->second = !trace.is_gpu && is_point_to_point(trace.strings.view(run.type));
      if (!is_beside_kernels(run) && rate_of(run) > 0) {
        double& best = free_rates_[size_class_of(run)];
        best = std::max(best, rate_of(run));
      }
    }
  }

  void find(std::vector<Diagnosis>& all) {
    int64_t until_ns = INT64_MIN;
    for (const CollectiveRun& run : trace_.collectives) {
      sort_in(run, std::clamp(until_ns, run.start_ns, run.end_ns));
      until_ns = std::max(until_ns, run.end_ns);
    }
    add_waiting(all);
    add_transfers(all);
    add_link_faults(all);
  }

 private:
  double exposed_ns(Interval span) const {
    return span.end_ns <= span.start_ns
               ? 0
               : static_cast<double>(span.end_ns - span.start_ns - computing_.within(span));
  }
  Interval transfer_of(const CollectiveRun& run) const {
    return {run.start_ns + std::min(run.waited_ns.value_or(0), run.duration_ns()), run.end_ns};
  }
  bool is_beside_kernels(const CollectiveRun& run) const {
    const Interval span = transfer_of(run);
    return 2 * computing_.within(span) > span.end_ns - span.start_ns;
  }
  // In bytes for each nanosecond on one link. It is 0 if unknown, or if latency dominates it.
  double rate_of(const CollectiveRun& run) const {
    double bytes = 0, ns = 0;
    for (const PeerTime& peer : trace_.peers_of(run)) {
      bytes += static_cast<double>(peer.bytes);
      ns += static_cast<double>(peer.transfer_ns);
    }
    return run.bytes < kSmallCollectiveBytes ? 0 : share_of(bytes, ns);
  }
  static std::tuple<StringId, StringId, int> size_class_of(const CollectiveRun& run) {
    return {run.group, run.type, std::bit_width(run.bytes) / 2};
  }

  // The time before `from_ns` was counted for an earlier collective.
  void sort_in(const CollectiveRun& run, int64_t from_ns) {
    const int64_t transfer_ns = std::max(from_ns, transfer_of(run).start_ns);
    const double waiting_ns = exposed_ns({from_ns, transfer_ns});
    const double moving_ns = exposed_ns({transfer_ns, run.end_ns});
    if (is_exchange_.at(run.type))
      return bubble_.add(trace_, run, waiting_ns + moving_ns, waiting_ns + moving_ns);
    // A hidden wait delays the collectives behind it, so all of it is cut.
    waiting_.add(trace_, run, waiting_ns, static_cast<double>(run.waited_ns.value_or(0)));
    const bool is_small = run.bytes > 0 && run.bytes < kSmallCollectiveBytes;
    (run.is_kernel ? in_kernels_
     : is_small    ? small_
                   : large_)
        .add(trace_, run, moving_ns, moving_ns);
    if (!run.waited_ns && !run.is_kernel) unsplit_ns_ += moving_ns;

    int64_t unaligned_ns = 0;
    for (const PeerTime& peer : trace_.peers_of(run)) {
      unaligned_ns = std::max(unaligned_ns, peer.unaligned_ns);
      if (peer.is_over_rdma && peer.transfer_ns >= kRetransmissionNs) {
        const auto ns = static_cast<double>(std::min(peer.transfer_ns, run.duration_ns()));
        retransmitted_.add(trace_, run, std::min(ns, moving_ns), ns);
        break;
      }
    }
    const double alignable_ns =
        std::min<double>(static_cast<double>(unaligned_ns), static_cast<double>(run.duration_ns()));
    unaligned_.add(trace_, run, alignable_ns, alignable_ns);
    const auto free_rate = free_rates_.find(size_class_of(run));
    if (free_rate == free_rates_.end() || !is_beside_kernels(run)) return;
    if (const double share = rate_of(run) / free_rate->second;
        share > 0 && share < kContendedRate) {
      const double lost_ns =
          (1 - share) * static_cast<double>(run.end_ns - transfer_of(run).start_ns);
      contended_.add(trace_, run, lost_ns, lost_ns);
    }
  }

  void add_waiting(std::vector<Diagnosis>& all) {
    bubble_.finish(
        {"pipeline_bubble",
         say("{} between pipeline stages waited while nothing computed", bubble_.count()),
         say("Shrink the pipeline bubble"),
         say("Use more microbatches or virtual stages, and balance the stages; overlap cannot "
             "remove a bubble. `npuprof cluster` compares the stages."),
         say("Doubling the microbatches halves the bubble.")},
        {0, 0.5, 0.75}, all);
    Diagnosis late{
        "late_rank", say("{} waited for other ranks to arrive", waiting_.count()),
        say("Bring the late rank on time"),
        say("Overlap cannot help here. Find out why that rank is late: `npuprof cluster` compares "
            "the ranks, and `npuprof report` on its recording names the cause."),
        say("No rank is waited for, or at worst half as long.")};
    std::vector<GroupTime> groups = sum_groups(trace_);
    infer_peer_ranks(std::array{RankGroups{trace_.rank_or_device(), &groups}});
    double all_ns = 0;
    std::pair<const GroupTime*, const PeerSum*> worst{};
    for (const GroupTime& group : groups) {
      for (const PeerSum& peer : group.peers) {
        if (group.is_point_to_point) break;
        all_ns += static_cast<double>(peer.waited_ns);
        if (worst.second == nullptr || peer.waited_ns > worst.second->waited_ns)
          worst = {&group, &peer};
      }
    }
    if (worst.second != nullptr &&
        static_cast<double>(worst.second->waited_ns) > kShareOfLateRank * all_ns) {
      late.summary = say("{} waited for other ranks to arrive; {} of their waiting was for {}",
                         waiting_.count(), show_time(worst.second->waited_ns),
                         describe_peer(*worst.first, *worst.second));
      if (worst.second->rank != kNoPlace) late.peer_rank = worst.second->rank;
    }
    waiting_.finish(std::move(late), {0.5, 1, 1}, all);
  }

  bool uses_sync_batch_norm() const { return trace_.strings.find("SyncBatchNorm").has_value(); }

  void add_transfers(std::vector<Diagnosis>& all) {
    small_.finish(
        {"small_collectives", say("{} of under 1 MiB held up computing", small_.count()),
         say("Merge small collectives"),
         uses_sync_batch_norm() ? say("SyncBatchNorm communicates in every layer. Use plain "
                                      "BatchNorm if each rank's batch is large enough.")
                                : say("Gather them into larger buckets, or use larger batches."),
         say("Half of their time is latency, which merging saves.")},
        {0, 0.5, 0.9}, all);
    const Phrase only_limit =
        say("How much of it can be saved is not known, so this is an upper limit.");
    in_kernels_.finish(
        {"communicating_kernels",
         say("{} ran inside kernels, which also wait for the other ranks", in_kernels_.count()),
         say("Balance the ranks"),
         say("Such a kernel records no peer. Run `npuprof cluster` on all ranks to see whether one "
             "of them comes late."),
         only_limit},
        {0, 0, 1}, all);
    const TimeSplit& split = trace_.split;
    const auto free_ns =
        static_cast<double>(split.computing_ns - (split.communication_ns - split.exposed_ns));
    const double hideable = std::min(1.0, share_of(free_ns, large_.at_stake_ns()));
    const bool is_split = 2 * unsplit_ns_ < large_.at_stake_ns();
    large_.finish(
        {"exposed_communication",
         is_split
             ? say("{} moved data while nothing computed", large_.count())
             : say("{} ran while nothing computed; how much of that was waiting is not recorded",
                   large_.count()),
         say("Overlap communication with computing"),
         say("Start them as soon as their data is ready, in buckets, or fuse them with the matrix "
             "product before them."),
         say("Computing hides half of them, and at best as much as there is computing.")},
        {0, 0.5, 1}, all, hideable);
    if (hideable == 1) return;
    large_.finish(
        {"communication_bound", say("{} took longer than all computing could hide", large_.count()),
         say("Communicate less"),
         is_split ? say("Send 16-bit data, accumulate gradients over more batches, or keep the "
                        "group within one host.")
                  : say("They may be waiting for a late rank. Run `npuprof cluster` on all ranks, "
                        "or look at a level 1 timeline or database, which names the peers."),
         only_limit},
        {0, 0, 1}, all, 1 - hideable);
  }

  void add_link_faults(std::vector<Diagnosis>& all) {
    retransmitted_.finish(
        {"retransmission",
         say("{} had an RDMA transfer of over 4 s, as when a packet is sent again",
             retransmitted_.count()),
         say("Stop the packet loss"),
         say("Check that PFC and ECN on the switches match HCCL_RDMA_TC and HCCL_RDMA_SL, and "
             "check the optical links."),
         say("Those transfers take next to no time.")},
        {0.5, 1, 1}, all);
    const Phrase only_limit =
        say("How much of it can be saved is not known, so this is an upper limit.");
    unaligned_.finish(
        {"alignment",
         say("{} copied pieces whose size is no multiple of 512 bytes", unaligned_.count()),
         say("Align the collectives' sizes"),
         say("Pad the buffers so that each rank's share is a multiple of 512 bytes."), only_limit},
        {0, 0, 1}, all);
    contended_.finish(
        {"bandwidth_contention",
         say("{} moved data more slowly beside kernels than others did alone", contended_.count()),
         say("Overlap with other kernels"),
         say("Time the step with and without this overlap, or overlap with kernels that use less "
             "memory bandwidth."),
         only_limit},
        {0, 0, 1}, all);
  }

  const Trace& trace_;
  Coverage computing_;
  absl::flat_hash_map<StringId, bool> is_exchange_;  // By type.
  std::map<std::tuple<StringId, StringId, int>, double> free_rates_;
  Cuts bubble_, waiting_, small_, large_, in_kernels_, retransmitted_, unaligned_, contended_;
  double unsplit_ns_ = 0;
};

}  // namespace

void find_costly_communication(const Evidence& evidence, std::vector<Diagnosis>& all) {
  if (!evidence.trace.collectives.empty()) CommunicationFinder(evidence.trace).find(all);
}

}  // namespace npuprof::inline analyse
