// Ranks have different clocks and may start recording at different moments, so neither a time nor a
// position says which of their runs are the same collective. But all sides of a collective end at
// nearly the same moment. If two ranks' lists of runs are aligned correctly, the difference between
// their ends stays the same; if they are a step out, it wanders with the jitter.
//
// So the shift with the steadiest difference is chosen, and that difference is the clock offset.
// Runs are then paired by time, which tolerates lost records.
#include "analyse/cluster/matching.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analyse/cluster/typical.h"

namespace npuprof::inline analyse {
namespace {

// The cost of a shift counts jitter in this unit.
constexpr double kJitterUnitNs = 1000;
// A shift must leave this many runs side by side, unless a lane has fewer.
constexpr size_t kMinOverlappingRuns = 3;
// A shift must lower the cost by the base gain, plus a chance gain that shrinks with the square
// root of the number of runs; see best_shift.
constexpr double kBaseShiftGain = 0.5, kChanceGain = 1, kChanceGainOfEqualLanes = 6;
// This factor, over the root of the count, turns a median deviation into the median's standard
// error.
constexpr double kMedianErrorFactor = 1.86;
// A few runs cannot show their spread, so this error is added, over the square of their count.
constexpr double kFewRunsErrorNs = 1e5;
// Clocks drift, so each matched pair moves the offset by a bounded fraction of its own error.
constexpr int64_t kDriftSmoothing = 16, kMaxDriftPerRunNs = 5000;

using Runs = std::span<const CollectiveSummary>;

constexpr ptrdiff_t kWidestShift = 256, kSampledRuns = 48;
constexpr int64_t kSlackNs = 500'000;  // The gap allowed between two sides of one collective.
constexpr double kMismatchCost = 20;   // As much as ends that are half a second apart.

bool are_alike(const CollectiveSummary& a, const CollectiveSummary& b) {
  return a.type == b.type && (a.size == b.size || a.size == 0 || b.size == 0);
}

struct Overlay {
  Runs reference, other;  // Both have the same length.

  // With a shift of 1, the other's first run is the reference's second.
  Overlay(Runs all_reference, Runs all_other, ptrdiff_t shift)
      : reference(all_reference.subspan(
            std::min<size_t>(std::max<ptrdiff_t>(shift, 0), all_reference.size()))),
        other(
            all_other.subspan(std::min<size_t>(std::max<ptrdiff_t>(-shift, 0), all_other.size()))) {
    reference = reference.first(std::min(reference.size(), other.size()));
    other = other.first(reference.size());
  }
  int64_t ahead_ns(size_t row) const { return other[row].end_ns - reference[row].end_ns; }

  // Judges the first runs only. The better half counts, since a lost record spoils only one half.
  double cost(double limit) const {
    const auto count = static_cast<size_t>(std::min(std::ssize(other), kSampledRuns));
    if (count < kSampledRuns) return cost_of(0, count, limit);
    return std::min(cost_of(0, count / 2, limit), cost_of(count / 2, count / 2, limit));
  }

  // Returns the mean logarithm of the offset's change from run to run. It stops early at `limit`.
  double cost_of(size_t first, size_t count, double limit) const {
    const double pairs = std::max(1.0, static_cast<double>(count) - 1);
    double sum = 0;
    for (size_t row = first; row < first + count && sum < limit * pairs; ++row) {
      if (!are_alike(reference[row], other[row])) sum += kMismatchCost;
      if (row > first)
        sum += std::log1p(
            std::abs(static_cast<double>(ahead_ns(row)) - static_cast<double>(ahead_ns(row - 1))) /
            kJitterUnitNs);
    }
    return sum / pairs;
  }
};

ptrdiff_t best_shift(Runs reference, Runs other) {
  const size_t shorter = std::min(reference.size(), other.size());
  const size_t least_overlap =
      std::max(shorter / 2, std::min<size_t>(shorter, kMinOverlappingRuns));
  const ptrdiff_t surplus = std::ssize(reference) - std::ssize(other);
  // Among hundreds of shifts, some will fit better by chance, above all in few runs. And lanes of
  // one length are seldom shifted.
  const double least_gain =
      kBaseShiftGain + (surplus == 0 ? kChanceGainOfEqualLanes : kChanceGain) /
                           std::sqrt(std::min<double>(least_overlap + 1, kSampledRuns));
  ptrdiff_t best = surplus;
  double least = Overlay(reference, other, best).cost(INFINITY);
  const auto offer = [&](ptrdiff_t shift, double gain) {
    const Overlay overlay(reference, other, shift);
    if (overlay.other.size() < least_overlap) return;
    if (const double cost = overlay.cost(least); cost < least - gain)
      std::tie(best, least) = std::pair(shift, cost);
  };
  offer(0, 0);
  for (ptrdiff_t distance = 1; distance <= kWidestShift; ++distance) {
    for (const ptrdiff_t shift : {distance, -distance}) {
      offer(shift, least_gain);
      if (std::abs(surplus + shift) > kWidestShift) offer(surplus + shift, least_gain);
    }
  }
  return best;
}

// Returns the middle of the densest third of the values. The others may be off by one run because
// of a lost record.
int64_t densest(std::vector<int64_t> values) {
  std::ranges::sort(values);
  const size_t width = (values.size() + 1) / 3;
  size_t best = 0;
  for (size_t first = 1; first + width < values.size(); ++first) {
    if (values[first + width] - values[first] < values[best + width] - values[best]) best = first;
  }
  return values[best + width / 2];
}

struct Member {
  Row rank;
  size_t lane;
  std::vector<Row> rows = {};
};

std::optional<ClockGap> measure_gap(Runs reference, Runs other, std::span<const Row> rows) {
  std::vector<int64_t> differences;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] != kNoRow) differences.push_back(other[row].end_ns - reference[rows[row]].end_ns);
  }
  if (differences.empty()) return std::nullopt;
  const int64_t ahead_ns = lower_median(differences);
  for (int64_t& each : differences) each = std::abs(each - ahead_ns);
  const auto count = static_cast<double>(differences.size());
  const double error_ns =
      kMedianErrorFactor * static_cast<double>(lower_median(differences)) / std::sqrt(count) +
      kFewRunsErrorNs / (count * count);
  return ClockGap{0, 0, ahead_ns, error_ns + 1};
}

class Matcher {
 public:
  explicit Matcher(std::span<const RankSummary> ranks) : ranks_(ranks) {}

  Matching match() && {
    std::map<std::pair<std::string_view, bool>, std::vector<Member>> by_group;
    for (Row rank = 0; rank < ranks_.size(); ++rank) {
      const std::vector<Lane>& lanes = ranks_[rank].lanes;
      result_.ranks.emplace_back().meetings.resize(lanes.size());
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        by_group[{lanes[lane].group, lanes[lane].is_point_to_point}].push_back({rank, lane});
      }
    }
    for (auto& [key, members] : by_group) {
      // Without the peers, exchanges among more than two cannot be told apart.
      if (members.size() == 2 || (members.size() > 2 && !key.second)) match_group(members);
    }
    result_.clocks = solve_clocks(ranks_, gaps_);
    for_each_run(
        [&](Row rank, const Lane& /*lane*/, const CollectiveSummary& run, Meeting& meeting) {
          ++meeting.ranks;
          if (meeting.last_run != nullptr &&
              start_of(meeting) >= run.start_ns - result_.clocks[rank].ahead_ns)
            return;
          meeting.last_run = &run;
          meeting.last_rank = rank;
        });
    for_each_run([&](Row rank, const Lane& lane, const CollectiveSummary& run, Meeting& meeting) {
      ++(meeting.ranks > 1 ? result_.matched_runs : result_.unmatched_runs);
      const int64_t early_ns = start_of(meeting) - (run.start_ns - result_.clocks[rank].ahead_ns);
      const auto waited_ns = static_cast<double>(std::min(early_ns, run.end_ns - run.start_ns));
      result_.ranks[rank].waited_ns += waited_ns;
      result_.ranks[meeting.last_rank].made_wait_ns += waited_ns;
      if (lane.is_point_to_point || meeting.ranks == 1) return;
      for (const Row each : {rank, meeting.last_rank}) {
        std::optional<double>& late_ns = result_.ranks[each].late_ns;
        late_ns = late_ns.value_or(0) + (each == rank ? 0 : waited_ns / (meeting.ranks - 1));
      }
    });
    return std::move(result_);
  }

 private:
  Runs runs_of(const Member& member) const { return ranks_[member.rank].lanes[member.lane].runs; }
  int64_t start_of(const Meeting& meeting) const {
    return meeting.last_run->start_ns - result_.clocks[meeting.last_rank].ahead_ns;
  }

  void match_group(std::vector<Member>& members) {
    const Member& first = *std::ranges::max_element(
        members, {}, [&](const Member& each) { return runs_of(each).size(); });
    const Runs reference = runs_of(first);
    tbb::parallel_for(size_t{0}, members.size(), [&](size_t index) {
      members[index].rows = match_runs(reference, runs_of(members[index]));
    });
    const auto first_meeting = static_cast<Row>(result_.meetings.size());
    result_.meetings.resize(first_meeting + reference.size());
    for (Member& member : members) {
      if (const auto gap = measure_gap(reference, runs_of(member), member.rows);
          gap && &member != &first) {
        gaps_.push_back({first.rank, member.rank, gap->ahead_ns, gap->error_ns});
      }
      for (Row& row : member.rows) {
        result_.unmatched_runs += row == kNoRow ? 1 : 0;
        if (row != kNoRow) row += first_meeting;
      }
      result_.ranks[member.rank].meetings[member.lane] = std::move(member.rows);
    }
  }

  template <class Visit>
  void for_each_run(Visit visit) {
    for (Row rank = 0; rank < ranks_.size(); ++rank) {
      for (size_t lane = 0; lane < ranks_[rank].lanes.size(); ++lane) {
        const Lane& own = ranks_[rank].lanes[lane];
        const std::vector<Row>& meetings = result_.ranks[rank].meetings[lane];
        for (size_t row = 0; row < meetings.size(); ++row) {
          if (meetings[row] != kNoRow)
            visit(rank, own, own.runs[row], result_.meetings[meetings[row]]);
        }
      }
    }
  }

  std::span<const RankSummary> ranks_;
  std::vector<ClockGap> gaps_;
  Matching result_;
};

}  // namespace

// Once the clocks' difference is known, runs are paired by time, which gets past lost records.
std::vector<Row> match_runs(Runs reference, Runs other) {
  std::vector<Row> rows(other.size(), kNoRow);
  const Overlay overlay(reference, other,
                        reference.data() == other.data() ? 0 : best_shift(reference, other));
  std::vector<int64_t> differences;
  for (size_t row = 0; row < std::min<size_t>(overlay.other.size(), kSampledRuns); ++row)
    differences.push_back(overlay.ahead_ns(row));
  if (differences.empty()) return rows;
  int64_t ahead_ns = densest(differences);
  const auto distance = [&](size_t own, size_t its) {
    const bool are_there = own < other.size() && its < reference.size();
    return are_there ? std::abs(other[own].end_ns - reference[its].end_ns - ahead_ns) : INT64_MAX;
  };
  for (size_t own = 0, its = 0; own < other.size() && its < reference.size();) {
    const int64_t late_ns = other[own].end_ns - reference[its].end_ns - ahead_ns;
    const int64_t apart_ns = distance(own, its);
    const int64_t longer_ns = std::max(other[own].end_ns - other[own].start_ns,
                                       reference[its].end_ns - reference[its].start_ns);
    if (!are_alike(other[own], reference[its]) || apart_ns > longer_ns + kSlackNs ||
        distance(own + 1, its) < apart_ns || distance(own, its + 1) < apart_ns) {
      ++(late_ns < 0 ? own : its);
      continue;
    }
    rows[own++] = static_cast<Row>(its++);
    ahead_ns +=
        std::clamp<int64_t>(late_ns / kDriftSmoothing, -kMaxDriftPerRunNs, kMaxDriftPerRunNs);
  }
  return rows;
}

Matching match_collectives(std::span<const RankSummary> ranks) { return Matcher(ranks).match(); }

}  // namespace npuprof::inline analyse
