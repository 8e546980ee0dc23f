#include "simulate/collectives.h"

#include <fmt/core.h>

#include <algorithm>

#include "format/communication_records.h"

namespace npuprof::simulate {
namespace {

constexpr uint32_t kCommunicationCore = 9;
constexpr uint8_t kBfloat16 = 11;
constexpr int64_t kHccsBytesPerUs = 18'000;
constexpr int64_t kRoceBytesPerUs = 22'000;
constexpr int64_t kOnChipBytesPerUs = 600'000;
constexpr int64_t kSignalNs = 200;

// One task or subtask of one rank.
struct Action {
  enum Kind : uint8_t { kSignal, kWait, kCopy, kReduce, kRdmaSignal, kRdmaPayload };
  Kind kind;
  uint32_t plane, peer;  // The peer is an index into the members.
  uint64_t bytes = 0;
  size_t round = 0;
  // It is a wait that ends when the peer has entered the round, or when the data has arrived.
  bool awaits_peer = false, awaits_data = false;
  Ticket ticket = {};
};

class CollectiveRun {
 public:
  CollectiveRun(const Collective& collective, const std::string& group, std::span<Rank* const> all)
      : collective_(collective),
        group_(group),
        members_(all),
        size_(static_cast<uint32_t>(all.size())),
        job_(all.front()->job()),
        stream_(stream_of(collective.group)),
        spans_hosts_(job_.host_of(all.front()->id()) != job_.host_of(all.back()->id())),
        plans_(size_) {}

  void perform() {
    for (uint32_t member = 0; member < size_; ++member) {
      plan(member);
      members_[member]->order_streams(Rank::kComputeStream, stream_);
      launch(member);
    }
    if (members_.front()->runs()) run();
    for (uint32_t member = 0; member < size_; ++member) {
      const bool only_sends = collective_.kind == Collective::kSend && member == 0;
      if (collective_.blocks && !only_sends) {
        members_[member]->order_streams(stream_, Rank::kComputeStream);
      }
    }
  }

 private:
  struct Plan {
    std::vector<Action> actions;
    size_t next = 0;
    int64_t start_ns = 0, ready_ns = 0;
  };

  std::string type_of(uint32_t member) const {
    static constexpr std::array kNames = {"allReduce", "allGather", "reduceScatter", "send"};
    const bool receives = collective_.kind == Collective::kSend && member == 1;
    return fmt::format("hcom_{}_", receives ? "receive" : kNames[collective_.kind]);
  }

  void plan(uint32_t member) {
    std::vector<Action>& actions = plans_[member].actions;
    const uint64_t bytes = collective_.data.bytes();
    size_t round = 0;
    if (collective_.kind == Collective::kSend) {
      add_exchange({Action::kCopy, 0, 1 - member, bytes, round++}, member == 0, actions);
      rounds_ = round;
      return;
    }
    if (!spans_hosts_) actions.push_back({Action::kCopy, 0, member, bytes / size_, round++});
    for (const Action::Kind kind : {Action::kReduce, Action::kCopy}) {
      if (collective_.kind ==
          (kind == Action::kReduce ? Collective::kAllGather : Collective::kReduceScatter)) {
        continue;
      }
      for (uint32_t distance = 1; distance < size_; distance += spans_hosts_ ? distance : 1) {
        const uint64_t shares = spans_hosts_ ? std::min(distance, size_ - distance) : 1;
        add_exchange({kind, spans_hosts_ ? 0 : distance - 1, (member + distance) % size_,
                      bytes / size_ * shares, round},
                     true, actions);
        if (spans_hosts_) ++round;
      }
      if (!spans_hosts_) ++round;
    }
    rounds_ = round;
  }

  void add_exchange(const Action& move, bool is_active, std::vector<Action>& actions) const {
    const auto add = [&](Action::Kind kind, uint64_t bytes = 0) -> Action& {
      return actions.emplace_back(Action{kind, move.plane, move.peer, bytes, move.round});
    };
    const auto signal = [&] { spans_hosts_ ? add(Action::kRdmaSignal, 4) : add(Action::kSignal); };
    signal();
    add(Action::kWait).awaits_peer = true;
    if (is_active) add(spans_hosts_ ? Action::kRdmaPayload : move.kind, move.bytes);
    signal();
    // RDMA tasks only ring a doorbell, so the data's time shows in the wait that follows.
    add(Action::kWait, move.bytes).awaits_data = spans_hosts_ || !is_active;
    if (spans_hosts_ && collective_.kind != Collective::kSend) {
      signal();
      add(Action::kWait);
    }
  }

  void launch(uint32_t member) {
    Rank& rank = *members_[member];
    Recorder& recorder = rank.recorder;
    const uint64_t name = recorder.hash(type_of(member));
    rank.in_call(kNodeLaunch, name, [&] {
      if (spans_hosts_) {
        launch_tasks(member, name);
      } else {
        launch_subtasks(member, name);
      }
      if (!rank.launches()) return;
      const int64_t ns = rank.spend(400);
      if (job_.level > 0) {
        recorder.compact(kNodeBasics, ns, NodeBasicInfo{name, kCommunicationCore, name, 0, 0, 0});
      }
      const bool counts_share = collective_.kind == Collective::kAllGather ||
                                collective_.kind == Collective::kReduceScatter;
      auto info = zeroed<CollectiveInfo>();
      info.data_type = kBfloat16;
      info.algorithm = recorder.hash(spans_hosts_ ? "NHR-NHR" : "MESH-RING");
      info.count = collective_.data.elements() / (counts_share ? size_ : 1);
      info.group = recorder.hash(group_);
      recorder.compact(kCollectiveInfo, ns, info);
    });
  }

  void launch_subtasks(uint32_t member, uint64_t name) {
    Rank& rank = *members_[member];
    std::vector<Action>& actions = plans_[member].actions;
    rank.in_call(kMainStreamCall, name, [&] {
      const Ticket ticket = rank.launch(stream_, kGraphTask);
      for (Action& action : actions) action.ticket = ticket;
      if (!rank.launches()) return;
      const auto last = static_cast<uint32_t>(actions.size() - 1);
      rank.recorder.additional(kTransferContexts, rank.spend(200), ContextIds{name, 2, {0, last}});
      for (uint32_t context = 0; context <= last; ++context) {
        report(member, actions[context], context);
      }
    });
  }

  void launch_tasks(uint32_t member, uint64_t name) {
    Rank& rank = *members_[member];
    for (Action& action : plans_[member].actions) {
      rank.in_call(kMainStreamCall, name, [&] {
        action.ticket =
            rank.launch(stream_, action.kind == Action::kWait ? kNotifyWaitTask : kRdmaSendTask);
        if (rank.launches()) report(member, action, TransferInfo::kNone);
      });
    }
  }

  void report(uint32_t member, const Action& action, uint32_t context) {
    static constexpr std::array kNames = {"Notify_Record", "Notify_Wait", "Memcpy",
                                          "Reduce_Inline", "RDMASend",    "RDMASend"};
    if (job_.level == 0) return;
    Rank& rank = *members_[member];
    const bool is_rdma = action.kind >= Action::kRdmaSignal;
    const bool moves = action.kind == Action::kCopy || action.kind == Action::kReduce;
    auto info = zeroed<TransferInfo>();
    info.name = rank.recorder.hash(kNames[action.kind]);
    info.group = rank.recorder.hash(group_);
    info.local_rank = rank_in_group(member);
    info.remote_rank = rank_in_group(action.peer);
    info.ranks = collective_.kind == Collective::kSend ? job_.pipeline_parallel : size_;
    info.plane = action.plane;
    info.context = context;
    info.notify_id = moves ? UINT64_MAX : uint64_t{info.remote_rank} << 32 | action.plane;
    info.bytes = moves || is_rdma ? action.bytes : 0;
    info.estimated_us = static_cast<double>(healthy_ns(member, action, info.bytes)) / 1000;
    info.data_type = action.kind == Action::kReduce ? kBfloat16 : TransferInfo::kNone;
    info.link = is_rdma                 ? TransferInfo::kRoce
                : !moves                ? TransferInfo::kNone
                : action.peer == member ? TransferInfo::kOnChip
                                        : TransferInfo::kHccs;
    info.transport = is_rdma ? TransferInfo::kRdma
                     : moves ? TransferInfo::kSdma
                             : TransferInfo::kLocal;
    info.rdma_role = !is_rdma                              ? TransferInfo::kNone
                     : action.kind == Action::kRdmaPayload ? TransferInfo::kPayload
                                                           : TransferInfo::kNotify;
    rank.recorder.additional(kTransferInfo, rank.spend(100), info);
  }

  uint32_t rank_in_group(uint32_t member) const {
    const bool is_stage = collective_.kind == Collective::kSend;
    return is_stage ? members_[member]->id() / job_.ranks_per_stage() : member;
  }

  int64_t healthy_ns(uint32_t member, const Action& action, uint64_t bytes) const {
    const int64_t bytes_per_us = spans_hosts_            ? kRoceBytesPerUs
                                 : action.peer == member ? kOnChipBytesPerUs
                                                         : kHccsBytesPerUs;
    return 600 + static_cast<int64_t>(bytes) * 1000 / bytes_per_us;
  }

  int64_t transfer_ns(uint32_t member, const Action& action) const {
    const uint32_t from = members_[member]->id();
    const uint32_t to = members_[action.peer]->id();
    const bool is_slow =
        job_.slow_link == std::pair(from, to) || job_.slow_link == std::pair(to, from);
    return healthy_ns(member, action, action.bytes) * (is_slow ? kSlowLinkFactor : 1);
  }

  void run() {
    for (uint32_t member = 0; member < size_; ++member) {
      Plan& plan = plans_[member];
      plan.start_ns = plan.ready_ns = members_[member]->start_of(plan.actions.front().ticket);
    }
    for (size_t round = 0; round < rounds_; ++round) {
      std::vector<int64_t> entered_ns;
      for (const Plan& plan : plans_) entered_ns.push_back(plan.ready_ns);
      for (uint32_t member = 0; member < size_; ++member) run_round(member, round, entered_ns);
    }
    for (uint32_t member = 0; member < size_; ++member) {
      const Plan& plan = plans_[member];
      Rank& rank = *members_[member];
      if (!spans_hosts_) {
        rank.occupy(plan.actions.front().ticket, kCoreEntry, {plan.start_ns, plan.ready_ns});
      }
      Truth::Total& total = rank.truth.collectives[type_of(member)];
      ++total.count;
      total.ns += plan.ready_ns - plan.start_ns - (spans_hosts_ ? 0 : 2 * kSignalNs);
    }
  }

  void run_round(uint32_t member, size_t round, const std::vector<int64_t>& entered_ns) {
    static constexpr std::array<uint8_t, 4> kSubtasks = {kNotifyRecordSubtask, kNotifyWaitSubtask,
                                                         kSdmaSubtask, kSdmaSubtask};
    Plan& plan = plans_[member];
    Rank& rank = *members_[member];
    std::vector<int64_t> plane_free_ns(size_, entered_ns[member]);
    for (; plan.next < plan.actions.size() && plan.actions[plan.next].round == round; ++plan.next) {
      const Action& action = plan.actions[plan.next];
      const int64_t start_ns = !spans_hosts_    ? plane_free_ns[action.plane] + kSignalNs
                               : plan.next == 0 ? plan.start_ns
                                                : rank.start_of(action.ticket);
      const bool moves = action.kind == Action::kCopy || action.kind == Action::kReduce;
      const int64_t end_ns =
          std::max(start_ns, action.awaits_peer ? entered_ns[action.peer] : 0) +
          rank.vary(moves || action.awaits_data ? transfer_ns(member, action) : kSignalNs);
      if (spans_hosts_) {
        rank.occupy(action.ticket,
                    action.kind == Action::kWait ? kNotifyWaitEntry : kWriteValueEntry,
                    {start_ns, end_ns});
      } else {
        rank.recorder.log_subtask(action.ticket.ids, static_cast<uint16_t>(plan.next),
                                  kSubtasks.at(action.kind), {start_ns, end_ns});
      }
      if ((moves || action.kind == Action::kRdmaPayload) && action.peer != member) {
        rank.truth.transferred_bytes[members_[action.peer]->id()] += action.bytes;
      }
      plane_free_ns[action.plane] = end_ns;
      plan.ready_ns = std::max(plan.ready_ns, end_ns + (spans_hosts_ ? 0 : kSignalNs));
    }
  }

  const Collective& collective_;
  const std::string& group_;
  std::span<Rank* const> members_;
  uint32_t size_;
  const Job& job_;
  uint16_t stream_;
  bool spans_hosts_;
  std::vector<Plan> plans_;
  size_t rounds_ = 0;
};

}  // namespace

uint16_t stream_of(Collective::Group group) { return Rank::kComputeStream + 1 + group; }

void communicate(const Collective& collective, const std::string& group_name,
                 std::span<Rank* const> members) {
  CollectiveRun(collective, group_name, members).perform();
}

}  // namespace npuprof::simulate
