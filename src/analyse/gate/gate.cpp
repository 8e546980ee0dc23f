// A measured rise above the threshold never passes. It fails if the evidence suffices, and is
// inconclusive otherwise. So is anything that only one side has, since it was not checked.
#include "analyse/gate/gate.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analyse/gate/rise.h"
#include "base/amounts.h"
#include "base/say.h"
#include "base/statistics.h"
#include "model/trace/forms.h"

namespace npuprof::inline analyse {
namespace {

// Folders such as run1 and run2 are repeats if their computing times are within this factor.
constexpr double kAlikeFactor = 1.25;
constexpr size_t kMaxBatches = 8, kMaxChecksListed = 100, kMaxNotes = 20;

using Runs = std::vector<const RunSamples*>;
using Ranks = std::vector<const RankSamples*>;  // One rank, in each of some repeated runs.
using SeriesKey = std::pair<StepPhase, Measure>;

struct Check {
  std::string run;
  uint32_t rank;
  SeriesKey key;
  Rise rise;
  GateResult result;
};

Phrase name_of(const Measure& measure) {
  if (measure.kind == Measure::kOperator) return say("time in {}", measure.type);
  return measure.kind == Measure::kStep        ? say("step time")
         : measure.kind == Measure::kComputing ? say("computing time")
                                               : say("peak memory");
}

template <class Key>
std::map<std::string, Runs> group_by(const Runs& runs, Key key_of) {
  std::map<std::string, Runs> groups;
  for (const RunSamples* run : runs) groups[key_of(*run)].push_back(run);
  return groups;
}

std::string without_digits(const RunSamples& run) {
  std::string role = run.role;
  std::erase_if(role, absl::ascii_isdigit);
  return role;
}

bool are_alike(const RunSamples& a, const RunSamples& b, bool also_in_time) {
  const RankSamples &first = a.ranks.front(), &second = b.ranks.front();
  const auto computing_ns = [](const RankSamples& rank) {
    return lower_median(rank.series.at({StepPhase::kNone, {Measure::kComputing}}).values);
  };
  const auto [low, high] = std::minmax({computing_ns(first), computing_ns(second)});
  return a.role == b.role ||
         (a.ranks.size() == b.ranks.size() && first.shapes_hash == second.shapes_hash &&
          first.work.kernels == second.work.kernels &&
          (!also_in_time || high <= kAlikeFactor * low));
}

// The totals of a few equal parts of the recording stand in for its steps, so that noise still
// shows.
Series as_totals(const Series& series, double repetitions) {
  const size_t count = series.values.size(), batches = std::min(count, kMaxBatches);
  Series totals;
  for (size_t batch = 0; batch < batches; ++batch) {
    const size_t first = batch * count / batches, end = (batch + 1) * count / batches;
    totals.values.push_back(mean_of(std::span(series.values).subspan(first, end - first)) *
                            static_cast<double>(count) / repetitions);
  }
  return totals;
}

class Judge {
 public:
  explicit Judge(const GateRules& rules) : rules_(rules) {}

  void compare_sides(const Runs& before, const Runs& after) {
    std::map<std::string, Runs> earlier = group_by(before, without_digits),
                                later = group_by(after, without_digits);
    if (earlier.size() == 1 && later.size() == 1) return compare_family(before, after);
    for_each_pair(earlier, later,
                  [&](const Runs& first, const Runs& second) { compare_family(first, second); });
  }

  Gate finish(bool is_damaged) && {
    for (const Measure& measure : rules_.measures) {
      const auto is_measured = [&](const Check& check) { return check.key.second == measure; };
      if (std::ranges::none_of(checks_, is_measured))
        doubt(say("The {} is not recorded on both sides.", name_of(measure)));
    }
    std::ranges::stable_sort(checks_, std::greater(), [](const Check& check) {
      return std::pair(check.result, check.rise.percent());
    });
    const GateResult measured = checks_.empty() ? GateResult::kPassed : checks_.front().result;
    gate_.is_undecided_only_by_damage =
        is_damaged && measured == GateResult::kPassed && first_doubt_.empty();
    if (is_damaged) doubt(say("An input is damaged, so its times may be too short."));
    gate_.result =
        std::max(measured, first_doubt_.empty() ? GateResult::kPassed : GateResult::kInconclusive);
    gate_.verdict = verdict(measured);
    list_checks();
    return std::move(gate_);
  }

 private:
  void note(const Phrase& text) {
    if (gate_.notes.size() < kMaxNotes && std::ranges::count(gate_.notes, text) == 0)
      gate_.notes.push_back(text);
  }
  void doubt(const Phrase& why) {
    if (first_doubt_.empty()) first_doubt_ = why;
    note(why);
  }

  template <class Visit>
  void for_each_pair(const std::map<std::string, Runs>& before,
                     const std::map<std::string, Runs>& after, Visit visit) {
    for (const auto& [key, runs] : before) {
      const auto other = after.find(key);
      other == after.end()
          ? doubt(say("The run {} is only on the earlier side.", runs.front()->name))
          : visit(runs, other->second);
    }
    for (const auto& [key, runs] : after) {
      if (!before.contains(key))
        doubt(say("The run {} is only on the later side.", runs.front()->name));
    }
  }

  // Runs whose names differ only in numbers are repeats, or else a sweep, whose runs pair by name.
  void compare_family(const Runs& before, const Runs& after) {
    const auto are_repeats = [](const Runs& runs, bool also_in_time) {
      return std::ranges::all_of(runs, [&](const RunSamples* run) {
        return are_alike(*runs.front(), *run, also_in_time);
      });
    };
    if (are_repeats(before, true) && are_repeats(after, false)) return compare_runs(before, after);
    const auto role_of = [](const RunSamples& run) { return run.role; };
    for_each_pair(group_by(before, role_of), group_by(after, role_of),
                  [&](const Runs& first, const Runs& second) { compare_runs(first, second); });
  }

  void compare_runs(const Runs& before, const Runs& after) {
    if (before.size() + after.size() > 2) {
      note(say("The spread between repeated runs ({} before, {} after) is taken as the noise.",
               before.size(), after.size()));
    }
    std::map<uint32_t, std::array<Ranks, 2>> by_rank;
    // A job on one card may get another card next time.
    const bool is_single = before.front()->ranks.size() == 1 && after.front()->ranks.size() == 1;
    for (const auto& [side, runs] : {std::pair(0, &before), {1, &after}}) {
      for (const RunSamples* run : *runs) {
        for (const RankSamples& rank : run->ranks)
          by_rank[is_single ? after.front()->ranks.front().rank : rank.rank][side].push_back(&rank);
      }
    }
    const std::string& run = before.size() > 1 ? before.front()->role : before.front()->name;
    for (const auto& [rank, sides] : by_rank) {
      sides[0].empty() || sides[1].empty()
          ? doubt(say("Rank {} is on only one side; --ranks chooses the ranks to compare.", rank))
          : compare_rank(run, rank, sides[0], sides[1]);
    }
  }

  void compare_rank(const std::string& run, uint32_t rank, const Ranks& before,
                    const Ranks& after) {
    const bool has_totals =
        rules_.repetitions || needs_totals(before.front()->work, after.front()->work);
    if (has_totals && !rules_.repetitions) {
      doubt(
          say("The sides have {} and {} inferred steps of different work, so only their totals "
              "were compared. Give --repetitions.",
              before.front()->work.steps, after.front()->work.steps));
    }
    const auto have = [&](const SeriesKey& key) {
      const auto has = [&](const RankSamples* each) { return each->series.contains(key); };
      return std::ranges::all_of(before, has) && std::ranges::all_of(after, has);
    };
    const bool has_phases = !has_totals && have({StepPhase::kPrefill, {Measure::kStep}}) &&
                            have({StepPhase::kDecode, {Measure::kStep}});
    for (const auto& entry : before.front()->series) {
      const SeriesKey& key = entry.first;
      const bool is_memory = key.second.kind == Measure::kMemory;
      if (!have(key) || (!is_memory && has_phases == (key.first == StepPhase::kNone))) continue;
      const auto series_of = [&](const Ranks& ranks, double repetitions) {
        std::vector<Series> all;
        for (const RankSamples* each : ranks)
          all.push_back(has_totals && !is_memory ? as_totals(each->series.at(key), repetitions)
                                                 : each->series.at(key));
        return all;
      };
      const Repetitions repetitions = rules_.repetitions.value_or(Repetitions{1, 1});
      const std::vector<Series> earlier = series_of(before, repetitions.before),
                                later = series_of(after, repetitions.after);
      const Rise rise = find_rise(earlier, later, key.second.kind, rules_.threshold_percent);
      if (key.second.kind == Measure::kOperator && rise.before == 0 && rise.after == 0) continue;
      if (earlier.front().warm_up + later.front().warm_up > 0)
        note(say("Slow first steps were taken as warm-up, and left out."));
      add_check({run, rank, key, rise, GateResult::kPassed}, !has_totals || rules_.repetitions);
    }
  }

  void add_check(Check check, bool is_like_for_like) {
    if (check.rise.percent() > rules_.threshold_percent) {
      check.result = check.rise.is_certain && is_like_for_like ? GateResult::kFailed
                                                               : GateResult::kInconclusive;
      if (check.rise.assumes_noise)
        note(
            say("With under four samples the noise is assumed: 25% of a step's time, and 5% of its "
                "kernels' time."));
    }
    checks_.push_back(std::move(check));
  }

  Phrase verdict(GateResult measured) const {
    const double threshold = rules_.threshold_percent;
    if (gate_.result == GateResult::kPassed)
      return say("Gate passed: nothing rose by more than {:g}%, in {}.", threshold,
                 how_many(checks_.size(), "{} checks"));
    if (measured == GateResult::kPassed) return say("Gate inconclusive: {}", first_doubt_);
    const Check& worst = checks_.front();
    Phrase where = say("rank {}", worst.rank);
    if (std::ranges::count(checks_, worst.run, &Check::run) < std::ssize(checks_))
      add_item(worst.run, where);
    add_item(say(model::name_of(worst.key.first).view()), where);
    const Phrase rise = say("{} rose by {:.1f}%, which is above {:g}% ({})",
                            name_of(worst.key.second), worst.rise.percent(), threshold, where);
    if (measured == GateResult::kFailed) return say("Gate failed: {}.", rise);
    return say("Gate inconclusive: {}. {}", rise,
               first_doubt_.empty()
                   ? say("That cannot be told from noise; record more steps or repeat the runs.")
                   : first_doubt_);
  }

  void list_checks() {
    gate_.checks = {{field("result", "Result", Unit::kWord), field("run", "Run"),
                     field("rank", "Rank", Unit::kCount), field("phase", "Phase", Unit::kWord),
                     field("measure", "Measure", Unit::kWord),
                     field("before_us", "Before", Unit::kTime),
                     field("after_us", "After", Unit::kTime),
                     field("before_bytes", "Memory before", Unit::kBytes),
                     field("after_bytes", "Memory after", Unit::kBytes),
                     field("change_percent", "Change", Unit::kPercentChange)}};
    const bool has_runs = std::ranges::any_of(
        checks_, [&](const Check& check) { return check.run != checks_.front().run; });
    for (const Check& check :
         std::span(checks_).first(std::min(checks_.size(), kMaxChecksListed))) {
      const bool is_memory = check.key.second.kind == Measure::kMemory;
      const auto as = [&](bool is_of_memory, double value) {
        return is_of_memory == is_memory ? Value(value) : Value();
      };
      gate_.checks
          .add({say(kGateResultNames[static_cast<size_t>(check.result)]), has_runs ? check.run : "",
                check.rank, say(model::name_of(check.key.first).view()), name_of(check.key.second),
                as(false, check.rise.before), as(false, check.rise.after),
                as(true, check.rise.before), as(true, check.rise.after), check.rise.percent()})
          .is_bad = check.result != GateResult::kPassed;
    }
  }

  const GateRules& rules_;
  std::vector<Check> checks_;
  Phrase first_doubt_;
  Gate gate_;
};

}  // namespace

Gate judge(std::span<const RunSamples> before, std::span<const RunSamples> after,
           const GateRules& rules, bool is_damaged) {
  const auto pointers_to = [](std::span<const RunSamples> runs) {
    Runs all;
    for (const RunSamples& run : runs) all.push_back(&run);
    return all;
  };
  Judge own(rules);
  own.compare_sides(pointers_to(before), pointers_to(after));
  return std::move(own).finish(is_damaged);
}

}  // namespace npuprof::inline analyse
