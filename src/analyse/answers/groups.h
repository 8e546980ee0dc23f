// A rank's collectives, summed by communication group and by peer.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/answer_table.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

struct PeerSum {
  uint32_t place = 0, rank = kNoPlace;
  int64_t waited_ns = 0, transfer_ns = 0;
  double bytes = 0;
  int64_t longest_wait_ns = 0;
  Interval worst{};  // The collective with that wait.
};

struct GroupTime {
  std::string hash, name;  // The name is empty unless the metadata has it.
  bool is_point_to_point = false;
  bool has_inferred_ranks = false;
  uint32_t own_place = kNoPlace;
  uint64_t runs = 0;
  int64_t total_ns = 0;
  int64_t split_ns = 0, waited_ns = 0;  // Of those runs whose waiting is known.
  std::vector<PeerSum> peers;           // By place.
};

std::vector<GroupTime> sum_groups(const Trace& trace);

// Peers are known by their place in a group. Where the metadata does not list a group's ranks, this
// works them out if only one layout of the groups fits the given ranks.
struct RankGroups {
  uint32_t rank;
  std::vector<GroupTime>* groups;
};
void infer_peer_ranks(std::span<const RankGroups> ranks);

// The group's name, or else the last digits of its hash, as in the names of its collectives.
std::string label_of(const GroupTime& group);
// Such as "rank 4", or "member 2 of group tp".
Phrase describe_peer(const GroupTime& group, const PeerSum& peer);

// A row for each group, followed by one for each of its peers.
AnswerTable peer_table();
void add_peer_rows(uint32_t rank, std::span<const GroupTime> groups, AnswerTable& table);

}  // namespace npuprof::inline analyse
