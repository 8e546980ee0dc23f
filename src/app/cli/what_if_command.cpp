#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

WantedChanges changes_in(const AnswerArguments& arguments) {
  constexpr double kMaxFactor = 1000;
  WantedChanges wanted{arguments.remedies, {}, arguments.host_speed};
  for (const std::string& scale : arguments.scales) {
    const size_t sign = scale.rfind('=');
    const auto factor =
        sign == std::string::npos ? std::nullopt : parse_number<double>(scale.substr(sign + 1));
    if (!factor || !(*factor >= 0 && *factor <= kMaxFactor))
      throw UsageError(fmt::format(
          "--scale: \"{}\" is not TYPE=FACTOR with a factor from 0 to 1000, such as MatMulV2=0.8",
          scale));
    wanted.scaled_types.emplace_back(trim(scale.substr(0, sign)), *factor);
  }
  return wanted;
}

}  // namespace

ExitStatus run_what_if(const AnswerArguments& arguments) {
  constexpr size_t kMaxRanks = 8;
  const WantedChanges wanted = changes_in(arguments);
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  Context context = context_of(arguments);
  std::vector<WhatIf> ranks;
  std::vector<Phrase> left_out;
  const ExitStatus status = visit_inputs(inputs, context, [&](const Run& run, OpenInput& input) {
    if (ranks.size() >= kMaxRanks) {
      left_out.push_back(
          say("Only the first {} ranks were replayed; --ranks chooses others.", ranks.size()));
      return false;
    }
    for (const Trace& trace : input.traces(Detail::kAnswers)) {
      if (!inputs.ranks.takes(trace.rank_or_device())) continue;
      if (trace.steps.empty() || trace.step_origin == StepOrigin::kRecorded) {
        left_out.push_back(
            say("{} has no kernels or collectives to replay.", input.input().path.string()));
        continue;
      }
      ranks.push_back(what_if(trace, input.input().path, wanted));
      if (inputs.runs.size() > 1) ranks.back().run = run.name;
    }
    return true;
  });
  if (ranks.empty() && !left_out.empty()) throw InputError(left_out.front());
  if (ranks.empty()) throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  ranks.front().caveats.insert(ranks.front().caveats.end(), left_out.begin(), left_out.end());
  give_answer(
      arguments, [&](Room room) { return what_if_document(ranks, room, context); },
      [&] { return what_if_json(ranks, context); });
  return status;
}

}  // namespace npuprof::inline app
