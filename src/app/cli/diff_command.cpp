#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "base/error.h"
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
  Measured measure(const Runs& repeats, std::vector<Phrase>& notes, Context& context) {
    const Run& run = latest_run(repeats);
    if (repeats.size() > 1)
      notes.push_back(
          say("{}: {} is the latest of {} runs; --run, or a longer path, chooses another",
              say(word), run.name, repeats.size()));
    std::optional<Measured> measured;
    read(run, &measured, context);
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
        if (!samples_.contains(run)) read(*run, nullptr, context);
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
  void read(const Run& run, std::optional<Measured>* measured, Context& context) {
    const bool gates_memory =
        std::ranges::count(rules_.measures, Measure::kMemory, &Measure::kind) > 0;
    const auto visit = [&](const Run& /*run*/, OpenInput& input) {
      const bool is_first = measured != nullptr && !*measured;
      for (const Trace& trace : input.traces(is_first       ? Detail::kAnswers
                                             : gates_memory ? Detail::kContext
                                                            : Detail::kDevice)) {
        if (!inputs_.ranks.takes(trace.rank_or_device())) continue;
        if (is_gated_ && !trace.steps.empty())
          samples_[&run].push_back(sample_rank(trace, rules_.measures));
        if (measured == nullptr || *measured) continue;
        *measured = {measure_steps(trace, input.input().path)};
        if (!comparable_steps(trace, StepPhase::kPrefill).empty())
          (*measured)->prefill = measure_steps(trace, input.input().path, StepPhase::kPrefill);
      }
      return is_gated_ || !*measured;
    };
    has_loss |= visit_inputs(inputs_, Runs{&run}, context, visit) == ExitStatus::kLostData;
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

Comparison compare_runs(Side& before, Side& after, const GateRules& rules, Context& context) {
  Comparison comparison;
  const auto add = [&](const Runs& earlier, const Runs& later, const std::string& name) {
    std::vector<Phrase> notes;
    Measured first = before.measure(earlier, notes, context);
    Measured second = after.measure(later, notes, context);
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
