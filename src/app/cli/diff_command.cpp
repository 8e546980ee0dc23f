#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "app/answers/memory_budget.h"
#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "base/error.h"
#include "base/say.h"
#include "base/timings.h"
#include "model/trace/steps.h"

namespace npuprof::inline app {
namespace {

using Runs = std::vector<const Run*>;

// The lowest chosen rank of a run, for the tables.
struct Measured {
  DiffSide usual;
  std::optional<DiffSide> prefill;
};

class Side {
 public:
  Side(const char* its_word, const std::filesystem::path& path, const AnswerArguments& arguments,
       const GateRules& rules)
      : word(its_word),
        path_(path),
        inputs_(choose_inputs(path, arguments.selection)),
        rules_(rules),
        is_gated_(arguments.fail_above) {
    const bool has_devices = std::ranges::any_of(inputs_.runs, &Run::has_devices);
    for (const Run& run : inputs_.runs) {
      if (!run.has_devices() && has_devices) continue;
      by_role[run.role].push_back(&run);
      runs.push_back(&run);
    }
  }

  // Of the latest of the runs.
  Measured measure(const Runs& repeats, std::vector<Phrase>& notes, Context& context,
                   std::vector<Conclusion>* held_back) {
    const Run& run = latest_run(repeats);
    if (repeats.size() > 1)
      notes.push_back(
          say("{}: {} is the latest of {} runs; --run, or a longer path, chooses another",
              say(word), run.name, repeats.size()));
    std::optional<Measured> measured;
    read(run, &measured, context, held_back);
    if (!measured) throw UsageError("--ranks: " + path_.string() + " has none of them");
    if (measured->usual.steps == 0)
      throw InputError(
          say("{}: has no kernels, collectives or step times to compare", measured->usual.path));
    return std::move(*measured);
  }

  // Of every rank of every run.
  std::vector<RunSamples> sample(Context& context) {
    std::vector<RunSamples> all;
    for (const Run* run : runs) {
      try {
        if (!samples_.contains(run)) read(*run, nullptr, context, nullptr);
      } catch (const InputError& error) {
        tell("error", error.what());
        context.damage.push_back(error.message());
        has_loss = true;
      }
      if (!samples_[run].empty()) all.push_back({run->name, run->role, std::move(samples_[run])});
    }
    return all;
  }

  const char* word;
  Runs runs;
  std::map<std::string, Runs> by_role;
  bool has_loss = false;

 private:
  void read(const Run& run, std::optional<Measured>* measured, Context& context,
            std::vector<Conclusion>* held_back) {
    const auto is_measuring = [&] { return measured != nullptr && !*measured; };
    const auto visit = [&](const Run& /*run*/, OpenInput& input) {
      const std::vector<Trace> traces =
          input.traces(is_measuring() ? Detail::kAnswers : detail_for_gate());
      sample_ranks(run, traces)();
      for (const Trace& trace : traces) {
        if (!is_measuring() || !inputs_.ranks.takes(trace.rank_or_device())) continue;
        *measured = {measure_steps(trace, input.input().path)};
        if (!comparable_steps(trace, StepPhase::kPrefill).empty())
          (*measured)->prefill = measure_steps(trace, input.input().path, StepPhase::kPrefill);
      }
      return is_measuring();
    };
    const SummariseInput sample_others = [&](const Run& /*run*/, OpenInput& input) {
      return sample_ranks(run, input.traces(detail_for_gate()));
    };
    has_loss |=
        visit_inputs(inputs_, Runs{&run}, context, visit, is_gated_ ? sample_others : nullptr,
                     held_back) == ExitStatus::kLostData;
  }

  Detail detail_for_gate() const {
    const bool gates_memory =
        std::ranges::count(rules_.measures, Measure::kMemory, &Measure::kind) > 0;
    return gates_memory ? Detail::kContext : Detail::kDevice;
  }

  // The conclusion keeps the samples.
  Conclusion sample_ranks(const Run& run, std::span<const Trace> traces) {
    std::vector<RankSamples> ranks;
    for (const Trace& trace : traces) {
      if (is_gated_ && !trace.steps.empty() && inputs_.ranks.takes(trace.rank_or_device()))
        ranks.push_back(sample_rank(trace, rules_.measures));
    }
    return [this, &run, ranks = std::move(ranks)] {
      for (const RankSamples& rank : ranks) samples_[&run].push_back(rank);
    };
  }

  std::filesystem::path path_;
  ChosenInputs inputs_;
  const GateRules& rules_;
  bool is_gated_;
  std::map<const Run*, std::vector<RankSamples>> samples_;
};

GateRules rules_in(const AnswerArguments& arguments) {
  GateRules rules{arguments.fail_above.value_or(0)};
  for (const std::string& type : arguments.gated_operators)
    rules.measures.push_back({Measure::kOperator, type});
  if (arguments.gates_memory) rules.measures.push_back({Measure::kMemory});
  if (!arguments.repetitions.empty())
    rules.repetitions = {arguments.repetitions.front(), arguments.repetitions.back()};
  return rules;
}

// Reads the two sides side by side, if they fit. Their messages come as if one followed the other.
std::array<Measured, 2> measure_both(std::array<std::pair<Side*, const Runs*>, 2> sides,
                                     std::vector<Phrase>& notes, Context& context) {
  std::vector<const Input*> inputs;
  for (const auto& [side, runs] : sides) {
    for (const Input& input : latest_run(*runs).inputs) inputs.push_back(&input);
  }
  const size_t at_once = std::min(inputs_at_once(inputs), sides.size());
  std::optional<TimedPass> pass;
  if (at_once > 1) pass.emplace("the two sides, side by side");
  ProgressBar bar(at_once > 1 ? "Reading" : "");
  bar.progress().expect(sides.size());
  struct SideReading {
    Context context;
    std::vector<Phrase> notes;
    std::vector<Conclusion> messages;
    std::exception_ptr failure;
  };
  std::array<SideReading, 2> readings;
  std::array<Measured, 2> measured;
  run_side_by_side(sides.size(), at_once, [&](size_t index) {
    SideReading& own = readings[index];
    try {
      measured[index] = sides[index].first->measure(*sides[index].second, own.notes, own.context,
                                                    at_once > 1 ? &own.messages : nullptr);
    } catch (const Error&) {
      own.failure = std::current_exception();
    }
    return [&] {
      bar.advance_after([&] {
        for (const Conclusion& print : own.messages) print();
      });
      if (own.failure) std::rethrow_exception(own.failure);
      notes.insert(notes.end(), own.notes.begin(), own.notes.end());
      for (const Phrase& line : own.context.damage) {
        if (std::ranges::count(context.damage, line) == 0) context.damage.push_back(line);
      }
    };
  });
  return measured;
}

Comparison compare_runs(Side& before, Side& after, const GateRules& rules, Context& context) {
  Comparison comparison;
  const auto add = [&](const Runs& earlier, const Runs& later, const std::string& name) {
    std::vector<Phrase> notes;
    auto [first, second] = measure_both({{{&before, &earlier}, {&after, &later}}}, notes, context);
    Diff& diff = comparison.diffs.emplace_back(
        compare(std::move(first.usual), std::move(second.usual), rules.repetitions));
    diff.notes.insert(diff.notes.begin(), notes.begin(), notes.end());
    diff.run = name;
    if (first.prefill.has_value() != second.prefill.has_value())
      diff.notes.push_back(say("Only one side has prefill steps, so the tables leave them out."));
    if (first.prefill && second.prefill && !diff.has_totals)
      comparison.prefills
          .emplace_back(compare(std::move(*first.prefill), std::move(*second.prefill)))
          .run = name;
  };
  const bool has_roles = before.by_role.size() > 1 || after.by_role.size() > 1;
  for (const auto& [role, runs] : before.by_role) {
    if (const auto other = after.by_role.find(role); other != after.by_role.end())
      add(runs, other->second, has_roles ? role : "");
  }
  if (comparison.diffs.empty()) {
    add(before.runs, after.runs, "");
    return comparison;
  }
  for (const auto& [side, other] : {std::pair(&before, &after), {&after, &before}}) {
    for (const auto& entry : side->by_role) {
      if (other->by_role.contains(entry.first)) continue;
      comparison.diffs.front().notes.push_back(
          say("{}: {} is not compared, as the other side has no such run", say(side->word),
              entry.first));
    }
  }
  return comparison;
}

}  // namespace

ExitStatus run_diff(const AnswerArguments& arguments) {
  const GateRules rules = rules_in(arguments);
  Context context = context_of(arguments);
  Side before(to_say("Before"), arguments.path, arguments, rules);
  Side after(to_say("After"), arguments.other_path, arguments, rules);
  Comparison comparison = compare_runs(before, after, rules, context);
  if (arguments.fail_above) {
    const std::vector<RunSamples> earlier = before.sample(context), later = after.sample(context);
    comparison.gate = judge(earlier, later, rules, before.has_loss || after.has_loss);
  }
  give_answer(
      arguments, [&](Room room) { return diff_document(comparison, room, context); },
      [&] { return diff_json(comparison, context); });
  const std::optional<Gate>& gate = comparison.gate;
  if (!gate || gate->result == GateResult::kPassed || gate->is_undecided_only_by_damage)
    return before.has_loss || after.has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
  tell("error", gate->verdict.english());
  return gate->result == GateResult::kFailed ? ExitStatus::kFailed : ExitStatus::kUndecided;
}

}  // namespace npuprof::inline app
