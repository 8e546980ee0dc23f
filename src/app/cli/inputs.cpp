#include "app/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/answers/forms.h"
#include "app/cli/captures.h"
#include "app/cli/terminal.h"
#include "base/error.h"

namespace npuprof::inline app {

namespace {

// A role with repeats stands for all of them.
void keep_chosen_runs(const std::string& name, std::vector<Run>& runs) {
  const std::string wanted = std::filesystem::path(name + "/").lexically_normal().parent_path();
  std::vector<std::string> names;
  names.reserve(runs.size());
  for (const Run& run : runs) names.push_back(run.name);
  std::erase_if(runs, [&](const Run& run) {
    return run.name != name && run.name != wanted && run.role != wanted;
  });
  if (!runs.empty()) return;
  throw UsageError(fmt::format("--run: there is no run \"{}\"; there are {:.1000}", name,
                               fmt::to_string(fmt::join(names, ", "))));
}

}  // namespace

std::vector<const Run*> ChosenInputs::all_runs() const {
  std::vector<const Run*> all;
  all.reserve(runs.size());
  for (const Run& run : runs) all.push_back(&run);
  return all;
}

void tell_left_out(const Inputs& found) {
  constexpr size_t kMaxNamed = 8;
  tell_unreadable(found.unreadable);
  for (const LeftOut& each :
       std::span(found.left_out).first(std::min(found.left_out.size(), kMaxNamed))) {
    tell("note", fmt::format("{}: {}; it is left out", each.path.native(), each.cause));
  }
  if (found.left_out.size() <= kMaxNamed) return;
  tell("note", fmt::format("{} more are left out; `npuprof check` lists them",
                           found.left_out.size() - kMaxNamed));
}

ChosenInputs choose_inputs(const std::filesystem::path& path, const SelectionArguments& selection) {
  Inputs found = find_inputs(path);
  tell_left_out(found);
  ChosenInputs chosen{std::move(found.runs),
                      RankFilter(selection.ranks),
                      {},
                      {found.unreadable.begin(), found.unreadable.end()}};
  if (!selection.run.empty()) keep_chosen_runs(selection.run, chosen.runs);
  std::vector<Found> raw;
  for (Run& run : chosen.runs) {
    // Where the rank is not known yet, or each of several devices is one, reading will tell.
    std::erase_if(run.inputs, [&](const Input& input) {
      const std::optional<uint32_t> rank = input.identity.rank_or_device();
      return rank && input.identity.devices.size() <= 1 && !chosen.ranks.takes(*rank);
    });
    for (const Input& input : run.inputs) {
      if (input.raw) raw.push_back(*input.raw);
    }
  }
  std::erase_if(chosen.runs, [](const Run& run) { return run.inputs.empty(); });
  if (chosen.runs.empty()) throw UsageError("--ranks: " + path.string() + " has none of them");
  chosen.options = parse_selection(selection, raw);
  return chosen;
}

ExitStatus visit_inputs(const ChosenInputs& inputs, Context& context, const VisitInput& visit) {
  return visit_inputs(inputs, inputs.all_runs(), context, visit);
}

ExitStatus visit_inputs(const ChosenInputs& inputs, std::span<const Run* const> runs,
                        Context& context, const VisitInput& visit) {
  std::vector<std::pair<const Run*, const Input*>> all;
  for (const Run* run : runs) {
    for (const Input& input : run->inputs) all.emplace_back(run, &input);
  }
  bool has_loss = !inputs.damage.empty();
  for (const Phrase& folder : inputs.damage) {
    if (std::ranges::count(context.damage, folder) == 0) context.damage.push_back(folder);
  }
  size_t failures = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    try {
      std::optional<OpenInput> input;
      {
        ProgressBar bar(fmt::format("Reading {}/{}", index + 1, all.size()));
        input.emplace(*all[index].second, inputs.options, bar.progress());
      }
      const bool wants_more = visit(*all[index].first, *input);
      tell_findings(*input);
      for (const Finding& finding : input->health().findings)
        note_damage(input->path_of(finding), finding, context);
      has_loss |= input->health().has_loss();
      if (!wants_more) break;
    } catch (const InputError& error) {
      if (++failures == all.size()) throw;
      has_loss = true;
      tell("error", error.what());
      context.damage.push_back(say("{}; that rank is left out", error.what()));
    }
  }
  return has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof::inline app
