#include "app/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/answers/forms.h"
#include "app/answers/memory_budget.h"
#include "app/cli/terminal.h"
#include "base/error.h"
#include "base/say.h"
#include "base/side_by_side.h"
#include "base/timings.h"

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

class InputVisitor {
 public:
  InputVisitor(const LoadOptions& options, std::span<const Run* const> runs, Context& context,
               std::vector<Conclusion>* held_back)
      : options_(options), context_(context), held_back_(held_back) {
    for (const Run* run : runs) {
      for (const Input& input : run->inputs) all_.emplace_back(run, &input);
    }
  }

  bool has_loss() const { return has_loss_; }

  void visit_in_turn(const VisitInput& visit) {
    for (bool wants_more = true; wants_more && next_ < all_.size(); ++next_) {
      try {
        std::optional<OpenInput> input;
        {
          ProgressBar bar(label(fmt::format("Reading {}/{}", next_ + 1, all_.size())));
          input.emplace(*all_[next_].second, options_, bar.progress());
        }
        wants_more = visit(*all_[next_].first, *input);
        note_findings(*input);
      } catch (const InputError& error) {
        note_failure(error.message());
      }
    }
  }

  void summarise_the_rest(const SummariseInput& summarise) {
    if (next_ == all_.size()) return;
    const TimedPass pass("the other ranks, side by side");
    ProgressBar bar(label("Reading"));
    bar.progress().expect(all_.size() - next_);
    std::vector<const Input*> rest;
    for (const auto& [run, input] : std::span(all_).subspan(next_)) rest.push_back(input);
    run_side_by_side(rest.size(), inputs_at_once(rest), [&](size_t index) {
      return
          [&bar, conclude = outcome_of(next_ + index, summarise)] { bar.advance_after(conclude); };
    });
  }

 private:
  std::string label(const std::string& text) const { return held_back_ == nullptr ? text : ""; }
  void print(Conclusion message) {
    held_back_ == nullptr ? message() : held_back_->push_back(std::move(message));
  }

  Conclusion outcome_of(size_t index, const SummariseInput& summarise) {
    try {
      Progress uncounted;
      const auto input = std::make_shared<OpenInput>(*all_[index].second, options_, uncounted);
      return [this, input, take = summarise(*all_[index].first, *input)] {
        take();
        note_findings(*input);
      };
    } catch (const InputError& error) {
      return [this, cause = error.message()] { note_failure(cause); };
    }
  }

  void note_findings(const OpenInput& input) {
    for (const Finding& finding : input.health().findings) {
      const std::string path = input.path_of(finding);
      print([path, finding] { tell_finding(path, finding); });
      note_damage(path, finding, context_);
    }
    has_loss_ |= input.health().has_loss();
  }

  void note_failure(const Phrase& cause) {
    if (++failures_ == all_.size()) throw InputError(cause);
    has_loss_ = true;
    print([cause] { tell("error", cause.english()); });
    context_.damage.push_back(say("{}; that rank is left out", cause));
  }

  const LoadOptions& options_;
  Context& context_;
  std::vector<Conclusion>* held_back_;
  std::vector<std::pair<const Run*, const Input*>> all_;
  size_t next_ = 0, failures_ = 0;
  bool has_loss_ = false;
};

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
  ChosenInputs chosen{std::move(found.runs), RankFilter(selection.ranks), {}, found.unreadable};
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

ExitStatus visit_inputs(const ChosenInputs& inputs, Context& context, const VisitInput& visit,
                        const SummariseInput& summarise) {
  return visit_inputs(inputs, inputs.all_runs(), context, visit, summarise);
}

ExitStatus visit_inputs(const ChosenInputs& inputs, std::span<const Run* const> runs,
                        Context& context, const VisitInput& visit, const SummariseInput& summarise,
                        std::vector<Conclusion>* held_back) {
  for (const Phrase& folder : inputs.damage) {
    if (std::ranges::count(context.damage, folder) == 0) context.damage.push_back(folder);
  }
  InputVisitor visitor(inputs.options, runs, context, held_back);
  visitor.visit_in_turn(visit);
  if (summarise) visitor.summarise_the_rest(summarise);
  return visitor.has_loss() || !inputs.damage.empty() ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof::inline app
