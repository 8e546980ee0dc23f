// Frameworks lay ranks out as a grid, with a dimension for each kind of parallelism. A group is one
// line of that grid, so its ranks are first + place * stride, and its stride is a product of the
// sizes of other groups. Each such stride is tried against the ranks that were given.
#include "analyse/answers/groups.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/amounts.h"
#include "base/say.h"
#include "model/trace/names.h"
#include "model/trace/peers.h"

namespace npuprof::inline analyse {
namespace {

constexpr size_t kMaxStrides = 64, kHashDigitsShown = 3;

uint64_t size_of(const GroupTime& group) {
  return uint64_t{std::max(group.own_place, group.peers.back().place)} + 1;
}

bool has_places(const GroupTime& group) {
  return !group.peers.empty() && group.own_place != kNoPlace;
}

class LayoutSolver {
 public:
  explicit LayoutSolver(std::span<const RankGroups> ranks) {
    for (const auto& [rank, groups] : ranks) {
      given_.insert(rank);
      for (const GroupTime& group : *groups) {
        if (!has_places(group)) continue;
        members_[group.hash][rank] = group.own_place;
        sizes_[group.hash] = std::max(sizes_[group.hash], size_of(group));
      }
    }
  }

  std::optional<uint64_t> stride_of(const RankGroups& own, const GroupTime& group) const {
    std::set<uint64_t> strides = {1};
    std::set<std::string_view> seen = {group.hash};
    for (const GroupTime& other : *own.groups) {
      if (!has_places(other) || !seen.insert(other.hash).second || strides.size() > kMaxStrides)
        continue;
      for (const uint64_t stride : std::set(strides)) {
        if (stride * sizes_.at(other.hash) < kNoPlace)
          strides.insert(stride * sizes_.at(other.hash));
      }
    }
    std::erase_if(strides, [&](uint64_t stride) { return !fits(own.rank, group, stride); });
    return strides.size() == 1 ? std::optional(*strides.begin()) : std::nullopt;
  }

 private:
  bool fits(uint32_t rank, const GroupTime& group, uint64_t stride) const {
    // Between hosts a rank talks only to some of its group, so the group may be larger than it
    // seems.
    const uint64_t size = sizes_.at(group.hash);
    if (rank / stride % size != group.own_place &&
        rank / stride % std::bit_ceil(size) != group.own_place)
      return false;
    const uint64_t first = rank - group.own_place * stride;
    const std::map<uint32_t, uint32_t>& members = members_.at(group.hash);
    const auto is_in_line = [&](uint64_t other) {
      return other >= first && (other - first) % stride == 0 && (other - first) / stride < size;
    };
    const auto is_in_place = [&](const auto& member) {
      return member.first == first + member.second * stride;
    };
    return std::ranges::all_of(members, is_in_place) &&
           std::ranges::count_if(given_, is_in_line) == std::ssize(members);
  }

  std::set<uint32_t> given_;
  std::map<std::string_view, std::map<uint32_t, uint32_t>>
      members_;  // Each rank's place, by group.
  std::map<std::string_view, uint64_t> sizes_;
};

}  // namespace

std::vector<GroupTime> sum_groups(const Trace& trace) {
  std::vector<GroupTime> groups;
  std::vector<std::map<uint32_t, PeerSum>> peers;
  std::vector<const Group*> listed;
  absl::flat_hash_map<std::pair<StringId, bool>, size_t> rows;
  absl::flat_hash_map<StringId, bool> is_exchange;
  for (const CollectiveRun& run : trace.collectives) {
    const auto [exchanges, is_new_type] = is_exchange.try_emplace(run.type);
    if (is_new_type) exchanges->second = is_point_to_point(trace.strings.view(run.type));
    const auto [row, is_new] = rows.try_emplace({run.group, exchanges->second}, groups.size());
    if (is_new) {
      listed.push_back(find_group(trace, run.group));
      groups.push_back({std::string(trace.strings.view(run.group)),
                        listed.back() == nullptr ? "" : listed.back()->name, exchanges->second});
      peers.emplace_back();
    }
    GroupTime& group = groups[row->second];
    ++group.runs;
    group.total_ns += run.duration_ns();
    if (run.own_place != kNoPlace) group.own_place = run.own_place;
    if (run.waited_ns) group.split_ns += run.duration_ns();
    group.waited_ns += run.waited_ns.value_or(0);
    for (const PeerTime& peer : trace.peers_of(run)) {
      PeerSum& sum = peers[row->second].try_emplace(peer.place, PeerSum{peer.place}).first->second;
      sum.waited_ns += peer.waited_ns;
      sum.transfer_ns += peer.transfer_ns;
      sum.bytes += static_cast<double>(peer.bytes);
      if (peer.waited_ns < sum.longest_wait_ns) continue;
      sum.longest_wait_ns = peer.waited_ns;
      sum.worst = {run.start_ns, run.end_ns};
    }
  }
  for (size_t row = 0; row < groups.size(); ++row) {
    for (auto& [place, sum] : peers[row]) {
      if (listed[row] != nullptr && place < listed[row]->ranks.size())
        sum.rank = listed[row]->ranks[place];
      groups[row].peers.push_back(sum);
    }
  }
  std::ranges::stable_sort(groups, std::greater(), &GroupTime::total_ns);
  return groups;
}

void infer_peer_ranks(std::span<const RankGroups> ranks) {
  const LayoutSolver solver(ranks);
  // A group's layout is the same for all of its members, so one of them is enough to settle it.
  std::map<std::string_view, std::optional<std::pair<uint64_t, uint64_t>>> layouts;
  for (const RankGroups& each : ranks) {
    for (GroupTime& group : *each.groups) {
      if (!has_places(group) || group.peers.front().rank != kNoPlace) continue;
      auto [layout, is_new] = layouts.try_emplace(group.hash);
      if (const auto stride = is_new ? solver.stride_of(each, group) : std::nullopt)
        layout->second = {each.rank - group.own_place * *stride, *stride};
      if (!layout->second) continue;
      const auto [first, stride] = *layout->second;
      group.has_inferred_ranks = true;
      for (PeerSum& peer : group.peers)
        peer.rank =
            static_cast<uint32_t>(std::min<uint64_t>(first + peer.place * stride, kNoPlace));
    }
  }
}

std::string label_of(const GroupTime& group) {
  return !group.name.empty()
             ? group.name
             : group.hash.substr(group.hash.size() - std::min(group.hash.size(), kHashDigitsShown));
}

Phrase describe_peer(const GroupTime& group, const PeerSum& peer) {
  return peer.rank != kNoPlace ? say("rank {}", peer.rank)
                               : say("member {} of group {:.40}", peer.place, label_of(group));
}

AnswerTable peer_table() {
  return {{field("of_rank", "Rank", Unit::kCount), field("group_name", "Group"),
           for_programs("group_hash"), field("", "Peer"), for_programs("peer_place", Unit::kCount),
           for_programs("peer_rank", Unit::kCount), field("count", "Runs", Unit::kCount),
           field("total_us", "Time", Unit::kTime), field("waited_us", "Waiting", Unit::kTime),
           field("transfer_us", "Transfer", Unit::kTime),
           field("unsplit_us", "Either", Unit::kTime), field("bytes", "Data", Unit::kBytes)}};
}

void add_peer_rows(uint32_t rank, std::span<const GroupTime> groups, AnswerTable& table) {
  for (const GroupTime& group : groups) {
    const auto if_split = [&](int64_t ns) { return group.split_ns > 0 ? Value(ns) : Value(); };
    const auto bar = [&](int64_t ns) { return share_of(ns, groups.front().total_ns); };
    const int64_t transfer_ns = group.split_ns - group.waited_ns;
    table
        .add({rank,
              label_of(group),
              group.hash,
              group.is_point_to_point ? say("sends and receives") : say("all"),
              {},
              {},
              group.runs,
              group.total_ns,
              if_split(group.waited_ns),
              if_split(transfer_ns),
              group.split_ns < group.total_ns ? Value(group.total_ns - group.split_ns) : Value(),
              {}})
        .bar = {bar(transfer_ns), bar(group.waited_ns), bar(group.total_ns - group.split_ns)};
    for (const PeerSum& peer : group.peers) {
      const auto peer_rank = peer.rank == kNoPlace ? std::nullopt : std::optional(peer.rank);
      AnswerRow& row = table.add({rank,
                                  label_of(group),
                                  group.hash,
                                  describe_peer(group, peer),
                                  peer.place,
                                  peer_rank,
                                  {},
                                  {},
                                  peer.waited_ns,
                                  peer.transfer_ns,
                                  {},
                                  peer.bytes});
      row.bar = {std::min(1 - bar(peer.waited_ns), bar(peer.transfer_ns)), bar(peer.waited_ns)};
      row.spot = {rank, peer.worst, peer_rank};
    }
  }
}

}  // namespace npuprof::inline analyse
