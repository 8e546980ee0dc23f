#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyse/answers/diff.h"
#include "app/answers/documents.h"
#include "app/cli/inputs.h"
#include "base/error.h"

namespace npuprof::inline app {
namespace {

using RunsByRole = std::map<std::string, std::vector<const Run*>>;

struct Side {
  Side(const char* its_word, const std::filesystem::path& its_path,
       const SelectionArguments& selection)
      : word(its_word), path(its_path), inputs(choose_inputs(its_path, selection)) {
    const bool has_devices = std::ranges::any_of(inputs.runs, &Run::has_devices);
    for (const Run& run : inputs.runs) {
      if (run.has_devices() || !has_devices) by_role[run.role].push_back(&run);
    }
  }

  // The lowest chosen rank of the latest of the runs.
  DiffSide measure(std::span<const Run* const> runs, std::vector<std::string>& notes) {
    const Run* run = &latest_run(runs);
    if (runs.size() > 1) {
      notes.push_back(
          fmt::format("{}: {} is the latest of {} runs; --run, or a longer path, chooses another",
                      word, run->name, runs.size()));
    }
    std::optional<DiffSide> side;
    const ExitStatus status =
        visit_inputs(inputs, {&run, 1}, [&](const Run& /*run*/, OpenInput& input) {
          for (const Trace& trace : input.traces(Detail::kAnswers)) {
            if (!side && inputs.ranks.takes(trace.rank_or_device()))
              side = measure_steps(trace, input.input().path);
          }
          return !side;
        });
    has_loss |= status == ExitStatus::kLostData;
    if (!side) throw UsageError("--ranks: " + path.string() + " has none of them");
    if (side->steps == 0)
      throw InputError(side->path + ": has no kernels, collectives or step times to compare");
    return std::move(*side);
  }

  const char* word;
  std::filesystem::path path;
  ChosenInputs inputs;
  RunsByRole by_role;
  bool has_loss = false;
};

Diff compare_latest(Side& before, std::span<const Run* const> runs_before, Side& after,
                    std::span<const Run* const> runs_after) {
  std::vector<std::string> notes;
  DiffSide first = before.measure(runs_before, notes);
  Diff diff = compare(std::move(first), after.measure(runs_after, notes));
  diff.notes.insert(diff.notes.begin(), notes.begin(), notes.end());
  return diff;
}

std::vector<Diff> compare_runs(Side& before, Side& after) {
  std::vector<Diff> diffs;
  const bool has_roles = before.by_role.size() > 1 || after.by_role.size() > 1;
  for (const auto& [role, runs] : before.by_role) {
    const auto other = after.by_role.find(role);
    if (other == after.by_role.end()) continue;
    diffs.push_back(compare_latest(before, runs, after, other->second));
    if (has_roles) diffs.back().run = role;
  }
  if (diffs.empty()) {
    diffs.push_back(
        compare_latest(before, before.inputs.all_runs(), after, after.inputs.all_runs()));
    return diffs;
  }
  for (const auto& [side, other] : {std::pair(&before, &after), {&after, &before}}) {
    for (const auto& entry : side->by_role) {
      if (other->by_role.contains(entry.first)) continue;
      diffs.front().notes.push_back(fmt::format(
          "{}: {} is not compared, as the other side has no such run", side->word, entry.first));
    }
  }
  return diffs;
}

}  // namespace

ExitStatus run_diff(const AnswerArguments& arguments) {
  Side before("Before", arguments.path, arguments.selection);
  Side after("After", arguments.other_path, arguments.selection);
  const std::vector<Diff> diffs = compare_runs(before, after);
  give_answer(
      arguments, [&](Room room) { return diff_document(diffs, room); },
      [&] { return diff_json(diffs); });
  for (const Diff& diff : diffs) {
    const Change* worse =
        arguments.fail_above ? find_regression(diff, *arguments.fail_above) : nullptr;
    if (worse == nullptr) continue;
    throw Error(fmt::format("{}{} time rose by {:.1f}%, which is above {}%",
                            diff.run.empty() ? "" : diff.run + ": ", worse->name,
                            worse->percent().value_or(0), *arguments.fail_above));
  }
  return before.has_loss || after.has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof::inline app
