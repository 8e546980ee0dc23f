// A collective runs on several planes side by side. On each, the device signals a peer, waits for
// the peer's signal (Notify_Wait) and then moves data. The collective is *transferring* while any
// plane moves data, and *waiting* while planes only wait.
//
// Waits overlap, so their durations cannot be added up. Each moment of waiting goes to the peer
// whose wait ends last, since the others' arrival would not have ended it.
#include "model/trace/peers.h"

#include <algorithm>

#include "model/trace/names.h"

namespace npuprof::inline model {
namespace {

// An RDMA send of at most this size is only a signal.
constexpr uint64_t kSignalBytes = 4;
constexpr uint64_t kAlignedBytes = 512;
constexpr uint64_t kMaxTaskBytes = uint64_t{1} << 48;
constexpr size_t kHashDigitsInNames = 3;

class Splitter {
 public:
  explicit Splitter(Trace& trace) : trace_(trace) {}

  void split(std::span<const CollectiveTask> tasks, CollectiveRun& run) {
    run.first_peer = static_cast<Row>(trace_.peers.size());
    peer_rows_.clear();
    waits_.clear();
    sending_.clear();
    Coverage moving;
    for (const CollectiveTask& task : tasks) {
      if (task.own_place != kNoPlace) run.own_place = task.own_place;
      if (sort_in(task)) moving.add(task.span.start_ns, task.span.end_ns);
    }
    std::ranges::stable_sort(waits_, std::greater(),
                             [](const CollectiveTask* wait) { return wait->span.end_ns; });
    int64_t waited_ns = 0, until_ns = run.end_ns;
    for (const CollectiveTask* wait : waits_) {
      const Interval own{std::max(wait->span.start_ns, run.start_ns),
                         std::min(wait->span.end_ns, until_ns)};
      until_ns = std::min(until_ns, own.start_ns);
      if (own.end_ns <= own.start_ns) continue;
      const int64_t ns = own.end_ns - own.start_ns - moving.within(own);
      peer_of(*wait).waited_ns += ns;
      waited_ns += ns;
    }
    run.waited_ns = waited_ns;
    run.peer_count = static_cast<Row>(trace_.peers.size()) - run.first_peer;
    if (run.peer_count > 0 && is_point_to_point(trace_.strings.view(run.type)))
      run.peer_place = trace_.peers.back().place;
  }

 private:
  // Returns whether the task moves data.
  bool sort_in(const CollectiveTask& task) {
    const bool is_remote = task.peer_place != kNoPlace && task.peer_place != task.own_place;
    // The planes of one rank wait for each other too, and that is no wait for a peer.
    if (!is_remote) return task.kind == CollectiveTask::kCopy;
    PeerTime& peer = peer_of(task);
    const uint64_t bytes = task.bytes < kMaxTaskBytes ? task.bytes : 0;
    if (task.kind == CollectiveTask::kSignal) return false;
    if (task.kind == CollectiveTask::kRdmaSend) {
      peer.is_over_rdma = true;
      if (bytes <= kSignalBytes) return false;
      // The task only rings a doorbell. The data moves during the plane's next wait.
      sending_[task.plane] = true;
    } else if (task.kind == CollectiveTask::kWait && !std::exchange(sending_[task.plane], false)) {
      waits_.push_back(&task);
      return false;
    }
    const int64_t ns = task.span.end_ns - task.span.start_ns;
    peer.transfer_ns += ns;
    if (task.kind != CollectiveTask::kWait) peer.bytes += bytes;
    if (task.kind == CollectiveTask::kCopy && bytes > kAlignedBytes && bytes % kAlignedBytes != 0)
      peer.unaligned_ns += ns;
    return true;
  }

  PeerTime& peer_of(const CollectiveTask& task) {
    const auto [found, is_new] = peer_rows_.try_emplace(task.peer_place, trace_.peers.size());
    if (is_new) trace_.peers.push_back({task.peer_place});
    return trace_.peers[found->second];
  }

  Trace& trace_;
  absl::flat_hash_map<uint32_t, size_t> peer_rows_;  // By place.
  absl::flat_hash_map<uint32_t, bool> sending_;      // By plane.
  std::vector<const CollectiveTask*> waits_;
};

bool is_possible(Interval span) {
  return span.start_ns >= 0 && span.start_ns <= span.end_ns && span.end_ns <= kLatestNs &&
         span.end_ns - span.start_ns < kMonthNs;
}

}  // namespace

CollectiveTask::Kind kind_of_collective_task(std::string_view name) {
  if (name == "Notify_Wait") return CollectiveTask::kWait;
  if (name == "RDMASend") return CollectiveTask::kRdmaSend;
  const bool moves = name == "Memcpy" || name.starts_with("Reduce") || name.starts_with("Write_") ||
                     name == "UBSend";
  return moves ? CollectiveTask::kCopy : CollectiveTask::kSignal;
}

void split_collectives(Column<CollectiveTask> tasks, Trace& trace) {
  std::erase_if(tasks, [&](const CollectiveTask& task) {
    const CollectiveRun& run = trace.collectives[task.collective];
    return !is_possible(task.span) || !is_possible({run.start_ns, run.end_ns});
  });
  std::ranges::stable_sort(tasks, {}, [](const CollectiveTask& task) {
    return std::pair(task.collective, task.span.start_ns);
  });
  Splitter splitter(trace);
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto end = std::find_if(first, tasks.end(), [&](const CollectiveTask& task) {
      return task.collective != first->collective;
    });
    // At level 0 the tasks have neither names nor ranks.
    if (std::any_of(first, end, [](const auto& task) { return task.own_place != kNoPlace; }))
      splitter.split({first, end}, trace.collectives[first->collective]);
    first = end;
  }
}

const Group* find_group(const Trace& trace, StringId group) {
  const std::string_view hash = trace.strings.view(group);
  const auto is_it = [&](const Group& each) {
    return hash.size() == kHashDigitsInNames ? each.hash.ends_with(hash) : each.hash == hash;
  };
  const auto found = std::ranges::find_if(trace.groups, is_it);
  return std::ranges::count_if(trace.groups, is_it) == 1 ? &*found : nullptr;
}

}  // namespace npuprof::inline model
