// The tasks that each member of a group runs for one collective, whoever launches them.
//
// Within a host, each rank exchanges data with every other over a plane of its own. Between hosts
// it takes a logarithmic number of rounds over RDMA.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "layout/communication_records.h"
#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

inline constexpr int64_t kSignalNs = 200;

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

  bool moves() const { return kind == kCopy || kind == kReduce; }
};

class CollectivePlan {
 public:
  // For a send, `members` are the sender and the receiver.
  CollectivePlan(const Collective& collective, const std::string& group,
                 std::span<Rank* const> members);

  const Collective& collective() const { return collective_; }
  const std::string& group() const { return group_; }
  uint32_t size() const { return size_; }
  Rank& rank(uint32_t member) const { return *members_[member]; }
  bool spans_hosts() const { return spans_hosts_; }
  std::string type_of(uint32_t member) const;
  uint32_t rank_in_group(uint32_t member) const;
  uint32_t ranks_in_group() const;

  // By round. All members have the same number of rounds.
  std::vector<Action> actions_of(uint32_t member) const;
  CollectiveInfo describe(uint32_t member) const;
  TransferInfo describe(uint32_t member, const Action& action) const;
  // Closes the node call that stands for the collective.
  void report_node(uint32_t member) const;
  // Returns when it ends. `entered_ns` is when each member entered the action's round.
  int64_t perform(uint32_t member, const Action& action, int64_t start_ns,
                  std::span<const int64_t> entered_ns) const;

 private:
  void add_exchange(const Action& move, bool is_active, std::vector<Action>& actions) const;
  int64_t healthy_ns(uint32_t member, const Action& action, uint64_t bytes) const;
  int64_t transfer_ns(uint32_t member, const Action& action) const;

  const Collective& collective_;
  const std::string& group_;
  std::span<Rank* const> members_;
  uint32_t size_;
  const Job& job_;
  bool spans_hosts_;
};

}  // namespace npuprof::simulate
