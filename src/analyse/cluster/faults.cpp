// Waiting spreads through a job: a rank is late for one group because it waited in another. So
// being late does not show that a rank is at fault. Instead, each rank's own computing and idle
// time are compared with those of its peers, the ranks that have the same role. A rank is blamed if
// it exceeds the typical peer by a noticeable share of a step, and by far more than the peers
// differ among themselves.
#include "analyse/cluster/faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyse/cluster/late_ranks.h"
#include "analyse/cluster/typical.h"
#include "base/amounts.h"
#include "base/say.h"
#include "base/strings.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

Phrase name_ranks(const std::vector<uint32_t>& ranks) {
  return ranks.size() == 1 ? say("rank {}", ranks.front()) : say("ranks {}", show_ranks(ranks));
}

// A rank stands out only if it exceeds the typical rank by this many median deviations.
constexpr double kOutlierDeviations = 4;
// The experts are blamed only if they slow down at least this many times as much as other kernels.
constexpr double kMinExpertSlowdownRatio = 2;

using Peers = std::vector<const RankSummary*>;
using Part = int64_t TimeSplit::*;

// An excess below this share of a step is not worth a finding, and healthy ranks differ by nearly
// as much.
constexpr double kLeastShare = 0.025;
constexpr double kLeastLinkSlowdown = 1.05, kLeastUnevenShare = 0.1;
constexpr size_t kMaxOperators = 5;

double per_step(const RankSummary& rank, Part part) {
  double total_ns = 0;
  for (const StepSummary& step : rank.steps) total_ns += static_cast<double>(step.split.*part);
  return share_of(total_ns, rank.steps.size());
}

template <class Measure>
const RankSummary& typical(const Peers& peers, Measure measure) {
  std::vector<std::pair<double, size_t>> values;
  for (const RankSummary* rank : peers) values.emplace_back(measure(*rank), values.size());
  return *peers[lower_median(values).second];
}

std::vector<uint32_t> numbers_of(const Peers& peers) {
  std::vector<uint32_t> numbers;
  for (const RankSummary* rank : peers) numbers.push_back(rank->rank);
  std::ranges::sort(numbers);
  return numbers;
}

double computing_of(const RankSummary& rank) { return per_step(rank, &TimeSplit::computing_ns); }
double idle_of(const RankSummary& rank) { return per_step(rank, &TimeSplit::idle_ns); }

// The operators of a mixture of experts, whose time follows the tokens that they are sent.
double expert_time_of(const RankSummary& rank) {
  double ns = 0;
  for (const TypeTime& time : rank.kernel_types) {
    if (mentions(time.type, "GroupedMatmul")) ns += time.ns;
  }
  return ns / steps_in(rank);
}

std::vector<Fault::Excess> operators_behind(const RankSummary& slow, const RankSummary& usual) {
  std::vector<Fault::Excess> all;
  if (!usual.has_kernels) return all;
  for (const TypeTime& time : slow.kernel_types) {
    const auto found = std::ranges::find(usual.kernel_types, time.type, &TypeTime::type);
    const TypeTime other = found == usual.kernel_types.end() ? TypeTime() : *found;
    const double ns = time.ns / steps_in(slow) - other.ns / steps_in(usual);
    const double ratio = share_of(static_cast<double>(time.count) / steps_in(slow),
                                  static_cast<double>(other.count) / steps_in(usual));
    if (ns > 0) all.push_back({time.type, ns, ratio});
  }
  std::ranges::stable_sort(all, std::greater(), &Fault::Excess::ns_per_step);
  all.resize(std::min(all.size(), kMaxOperators));
  return all;
}

// A rank without kernels has only the lengths of its steps, not their times.
Interval step_with_most(const RankSummary& rank, Part part) {
  if (!rank.has_kernels) return {};
  return std::ranges::max_element(rank.steps, {},
                                  [&](const StepSummary& step) { return step.split.*part; })
      ->span;
}

class FaultFinder {
 public:
  FaultFinder(std::span<const RankSummary> ranks, const Matching& matching)
      : ranks_(ranks), matching_(matching), least_ns_(kLeastShare * usual_step_ns(ranks)) {}

  std::vector<Fault> find(std::span<const Link> links) && {
    const std::vector<Peers> roles = sort_into_roles();
    for (const Peers& peers : roles) {
      check_computing(peers, check_experts(peers));
      check_idle(peers);
    }
    check_roles(roles);
    check_links(links);
    for (Fault& fault : faults_) {
      if (fault.kind == Fault::kHostStall) continue;
      fault.worst_step = step_with_most(
          *std::ranges::lower_bound(ranks_, fault.ranks.front(), {}, &RankSummary::rank),
          fault.kind == Fault::kSlowLink ? &TimeSplit::exposed_ns : &TimeSplit::computing_ns);
    }
    add_late_ranks(ranks_, least_ns_, faults_);
    // Stages that differ are part of a job's design, so a fault goes before them.
    std::ranges::stable_sort(faults_, std::greater(), [](const Fault& fault) {
      return std::pair(fault.kind != Fault::kUnevenWork, fault.ns_per_step);
    });
    return std::move(faults_);
  }

 private:
  std::vector<Peers> sort_into_roles() const {
    const std::vector<uint64_t> of_ranks = roles_of(ranks_);
    std::map<uint64_t, Peers> by_role;
    for (size_t row = 0; row < ranks_.size(); ++row) by_role[of_ranks[row]].push_back(&ranks_[row]);
    std::vector<Peers> roles;
    roles.reserve(by_role.size());
    for (auto& entry : by_role) roles.push_back(std::move(entry.second));
    std::ranges::sort(roles, {}, [](const Peers& peers) { return peers.front()->rank; });
    return roles;
  }

  // Splits the peers into outliers and the rest. The more the healthy ranks differ, the further
  // above the typical rank an outlier must be.
  template <class Measure>
  std::pair<Peers, Peers> split_by_excess(const Peers& peers, Measure measure) const {
    const double usual = measure(typical(peers, measure));
    const auto deviation = [&](const RankSummary& rank) { return std::abs(measure(rank) - usual); };
    const double limit =
        usual + std::max(least_ns_, kOutlierDeviations * deviation(typical(peers, deviation)));
    std::pair<Peers, Peers> sides;
    for (const RankSummary* rank : peers)
      (measure(*rank) > limit ? sides.first : sides.second).push_back(rank);
    return sides;
  }

  // Returns whether there is an imbalance.
  bool check_experts(const Peers& peers) {
    if (!std::ranges::all_of(peers, &RankSummary::has_kernels)) return false;
    double mean_ns = 0;
    for (const RankSummary* rank : peers) mean_ns += share_of(expert_time_of(*rank), peers.size());
    const RankSummary& busiest =
        *std::ranges::max(peers, {}, [](const RankSummary* rank) { return expert_time_of(*rank); });
    const double excess_ns = expert_time_of(busiest) - mean_ns;
    // If all of its kernels are slow, the experts are not to blame.
    const RankSummary& usual = typical(peers, computing_of);
    const double experts_ratio = share_of(expert_time_of(busiest), expert_time_of(usual));
    const double others_ratio = share_of(computing_of(busiest) - expert_time_of(busiest),
                                         computing_of(usual) - expert_time_of(usual));
    if (excess_ns <= least_ns_ || kMinExpertSlowdownRatio * (others_ratio - 1) > experts_ratio - 1)
      return false;
    Peers others = peers;
    std::erase(others, &busiest);
    faults_.push_back({Fault::kExpertImbalance,
                       {busiest.rank},
                       numbers_of(others),
                       excess_ns,
                       say("The experts on rank {} take {:.2f} times the mean", busiest.rank,
                           expert_time_of(busiest) / mean_ns)});
    return true;
  }

  void check_computing(const Peers& peers, bool without_experts) {
    const auto measure = [&](const RankSummary& rank) {
      return computing_of(rank) - (without_experts ? expert_time_of(rank) : 0);
    };
    const auto [slow, rest] = split_by_excess(peers, measure);
    if (slow.size() > 1 && slow.size() >= rest.size()) return add_uneven_work(slow, rest);
    const RankSummary& usual = typical(peers, measure);
    for (const RankSummary* rank : slow) {
      faults_.push_back({Fault::kSlowRank,
                         {rank->rank},
                         numbers_of(rest),
                         measure(*rank) - measure(usual),
                         say("Rank {} computes for {} in a step, and its peers for {}", rank->rank,
                             show_time(computing_of(*rank)), show_time(computing_of(usual))),
                         operators_behind(*rank, usual)});
    }
  }

  std::optional<double> lateness_of(const RankSummary& rank) const {
    const std::optional<double> late_ns = matching_.ranks[&rank - ranks_.data()].late_ns;
    return late_ns ? std::optional(*late_ns / steps_in(rank)) : std::nullopt;
  }

  // Idle time costs only as much as others wait for it. A rank with less to compute may be idle for
  // that much longer.
  void check_idle(const Peers& peers) {
    const double usual_computing_ns = computing_of(typical(peers, computing_of));
    const auto measure = [&](const RankSummary& rank) {
      return idle_of(rank) - std::max(0.0, usual_computing_ns - computing_of(rank));
    };
    const auto [stalled, rest] = split_by_excess(peers, measure);
    const RankSummary& usual = typical(peers, measure);
    for (const RankSummary* rank : stalled) {
      const double later_ns =
          lateness_of(*rank).value_or(INFINITY) - lateness_of(usual).value_or(0);
      const double cost_ns = std::min(measure(*rank) - measure(usual), later_ns);
      if (cost_ns <= least_ns_) continue;
      faults_.push_back(
          {Fault::kHostStall,
           {rank->rank},
           numbers_of(rest),
           cost_ns,
           say("Rank {}'s host leaves it idle for {} in a step, against {} on its peers",
               rank->rank, show_time(idle_of(*rank)), show_time(idle_of(usual))),
           {},
           rank->longest_gap});
    }
  }

  void check_roles(const std::vector<Peers>& roles) {
    const auto load_of = [](const Peers& peers) {
      return computing_of(typical(peers, computing_of));
    };
    const Peers& heaviest = *std::ranges::max_element(roles, {}, load_of);
    const Peers& lightest = *std::ranges::min_element(roles, {}, load_of);
    if (load_of(heaviest) - load_of(lightest) > kLeastUnevenShare * load_of(heaviest))
      add_uneven_work(heaviest, lightest);
  }

  void add_uneven_work(const Peers& heavy, const Peers& light) {
    const auto with_kernels = [](const Peers& peers) -> const RankSummary& {
      const auto found = std::ranges::find_if(peers, &RankSummary::has_kernels);
      return found == peers.end() ? *peers.front() : **found;
    };
    const double heavy_ns = computing_of(typical(heavy, computing_of));
    const double light_ns = computing_of(typical(light, computing_of));
    faults_.push_back(
        {Fault::kUnevenWork, numbers_of(heavy), numbers_of(light), heavy_ns - light_ns,
         say("Uneven work: {} of computing in a step on {}, and {} on {}", show_time(heavy_ns),
             name_ranks(numbers_of(heavy)), show_time(light_ns), name_ranks(numbers_of(light))),
         operators_behind(with_kernels(heavy), with_kernels(light))});
  }

  // The two directions run side by side, so the worse one is the cost.
  void check_links(std::span<const Link> links) {
    const auto excess_ns = [](const Link* link) { return link->ns - link->usual_ns; };
    std::map<std::pair<uint32_t, uint32_t>, const Link*> worst;
    for (const Link& link : links) {
      const Link*& kept = worst[std::minmax(link.source, link.destination)];
      if (kept == nullptr || excess_ns(&link) > excess_ns(kept)) kept = &link;
    }
    for (const auto& [ends, link] : worst) {
      const double ns = excess_ns(link) / steps_in(*std::ranges::lower_bound(
                                              ranks_, link->source, {}, &RankSummary::rank));
      if (ns <= least_ns_ || link->ns < kLeastLinkSlowdown * link->usual_ns) continue;
      faults_.push_back({Fault::kSlowLink,
                         {ends.first, ends.second},
                         {},
                         ns,
                         say("The {} link from rank {} to {} carries {:.1f} GB/s, where similar "
                             "links carry {:.1f}",
                             link->medium, link->source, link->destination, link->bytes / link->ns,
                             link->bytes / link->usual_ns)});
    }
  }

  std::span<const RankSummary> ranks_;
  const Matching& matching_;
  double least_ns_;
  std::vector<Fault> faults_;
};

}  // namespace

double usual_step_ns(std::span<const RankSummary> ranks) {
  std::vector<double> lengths_ns;
  for (const RankSummary& rank : ranks) {
    lengths_ns.push_back(computing_of(rank) + idle_of(rank) +
                         per_step(rank, &TimeSplit::exposed_ns));
  }
  return lower_median(lengths_ns);
}

// In a pipeline, the first and the last stage differ also in their kernels.
std::vector<uint64_t> roles_of(std::span<const RankSummary> ranks) {
  const bool tell_kernels_apart = std::ranges::all_of(ranks, [](const RankSummary& rank) {
    return rank.has_kernels && std::ranges::any_of(rank.lanes, &Lane::is_point_to_point);
  });
  std::vector<uint64_t> roles;
  for (const RankSummary& rank : ranks) {
    uint64_t& role = roles.emplace_back(rank.role);
    for (const TypeTime& time : rank.kernel_types)
      role += tell_kernels_apart ? std::hash<std::string>()(time.type) : 0;
  }
  return roles;
}

std::vector<Fault> find_faults(std::span<const RankSummary> ranks, const Matching& matching,
                               std::span<const Link> links) {
  return FaultFinder(ranks, matching).find(links);
}

}  // namespace npuprof::inline analyse
