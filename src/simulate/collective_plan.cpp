#include "simulate/collective_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace npuprof::simulate {
namespace {

constexpr uint32_t kCommunicationCore = 9;
constexpr uint8_t kBfloat16 = 11;
constexpr int64_t kHccsBytesPerUs = 18'000;
constexpr int64_t kRoceBytesPerUs = 22'000;
constexpr int64_t kOnChipBytesPerUs = 600'000;

}  // namespace

CollectivePlan::CollectivePlan(const Collective& collective, const std::string& group,
                               std::span<Rank* const> members)
    : collective_(collective),
      group_(group),
      members_(members),
      size_(static_cast<uint32_t>(members.size())),
      job_(members.front()->job()),
      spans_hosts_(job_.host_of(members.front()->id()) != job_.host_of(members.back()->id())) {}

std::string CollectivePlan::type_of(uint32_t member) const {
  static constexpr std::array kNames = {"allReduce", "allGather", "reduceScatter", "send"};
  const bool receives = collective_.kind == Collective::kSend && member == 1;
  return fmt::format("hcom_{}_", receives ? "receive" : kNames[collective_.kind]);
}

uint32_t CollectivePlan::rank_in_group(uint32_t member) const {
  const bool is_stage = collective_.kind == Collective::kSend;
  return is_stage ? members_[member]->id() / job_.ranks_per_stage() : member;
}

uint32_t CollectivePlan::ranks_in_group() const {
  return collective_.kind == Collective::kSend ? job_.pipeline_parallel : size_;
}

std::vector<Action> CollectivePlan::actions_of(uint32_t member) const {
  std::vector<Action> actions;
  const uint64_t bytes = collective_.data.bytes();
  size_t round = 0;
  if (collective_.kind == Collective::kSend) {
    add_exchange({Action::kCopy, 0, 1 - member, bytes, round}, member == 0, actions);
    return actions;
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
  return actions;
}

void CollectivePlan::add_exchange(const Action& move, bool is_active,
                                  std::vector<Action>& actions) const {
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

CollectiveInfo CollectivePlan::describe(uint32_t member) const {
  Recorder& recorder = members_[member]->recorder;
  const bool counts_share =
      collective_.kind == Collective::kAllGather || collective_.kind == Collective::kReduceScatter;
  auto info = zeroed<CollectiveInfo>();
  info.data_type = kBfloat16;
  info.algorithm = recorder.hash(spans_hosts_ ? "NHR-NHR" : "MESH-RING");
  info.count = collective_.data.elements() / (counts_share ? size_ : 1);
  info.group = recorder.hash(group_);
  return info;
}

TransferInfo CollectivePlan::describe(uint32_t member, const Action& action) const {
  static constexpr std::array kNames = {"Notify_Record", "Notify_Wait", "Memcpy",
                                        "Reduce_Inline", "RDMASend",    "RDMASend"};
  Rank& rank = *members_[member];
  const bool is_rdma = action.kind >= Action::kRdmaSignal;
  const bool moves = action.moves();
  auto info = zeroed<TransferInfo>();
  info.name = rank.recorder.hash(kNames[action.kind]);
  info.group = rank.recorder.hash(group_);
  info.local_rank = rank_in_group(member);
  info.remote_rank = rank_in_group(action.peer);
  info.ranks = ranks_in_group();
  info.plane = action.plane;
  info.context = TransferInfo::kNone;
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
  return info;
}

void CollectivePlan::report_node(uint32_t member) const {
  Rank& rank = *members_[member];
  const uint64_t name = rank.recorder.hash(type_of(member));
  const int64_t ns = rank.spend(400);
  if (job_.level > 0) {
    rank.recorder.compact(kNodeBasics, ns,
                          NodeBasicInfo{name, {kCommunicationCore, name, 0, 0, 0}});
  }
  rank.recorder.compact(kCollectiveInfo, ns, describe(member));
}

int64_t CollectivePlan::perform(uint32_t member, const Action& action, int64_t start_ns,
                                std::span<const int64_t> entered_ns) const {
  Rank& rank = *members_[member];
  if ((action.moves() || action.kind == Action::kRdmaPayload) && action.peer != member) {
    rank.truth.transferred_bytes[members_[action.peer]->id()] += action.bytes;
  }
  return std::max(start_ns, action.awaits_peer ? entered_ns[action.peer] : 0) +
         rank.vary(action.moves() || action.awaits_data ? transfer_ns(member, action) : kSignalNs);
}

int64_t CollectivePlan::healthy_ns(uint32_t member, const Action& action, uint64_t bytes) const {
  const int64_t bytes_per_us = spans_hosts_            ? kRoceBytesPerUs
                               : action.peer == member ? kOnChipBytesPerUs
                                                       : kHccsBytesPerUs;
  return 600 + static_cast<int64_t>(bytes) * 1000 / bytes_per_us;
}

int64_t CollectivePlan::transfer_ns(uint32_t member, const Action& action) const {
  const uint32_t from = members_[member]->id();
  const uint32_t to = members_[action.peer]->id();
  const bool is_slow =
      job_.slow_link == std::pair(from, to) || job_.slow_link == std::pair(to, from);
  return healthy_ns(member, action, action.bytes) * (is_slow ? job_.slow_link_percent : 100) / 100;
}

}  // namespace npuprof::simulate
