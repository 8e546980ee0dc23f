#include <algorithm>

#include "analyse/answers/host_context.h"
#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "base/error.h"

namespace npuprof::inline app {
namespace {

// A line for each stack, with its kernels' time in nanoseconds.
std::string folded_stacks(const Trace& trace) {
  const AnswerTable stacks = HostContext(trace).fold_stacks();
  std::string text;
  for (const AnswerRow& row : stacks.rows)
    text += fmt::format("{} {:.0f}\n", stacks.at(row, "stack").text(),
                        stacks.at(row, "device_us").number().value_or(0));
  return text;
}

}  // namespace

ExitStatus run_report(const AnswerArguments& arguments) {
  constexpr size_t kMaxRanksInDetail = 8;
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  const size_t most_in_detail =
      arguments.as_json || arguments.writes_documents() ? kMaxRanksInDetail : 1;
  Context context = context_of(arguments);
  std::vector<RankReport> ranks;
  std::string folded;
  const auto report_on = [&](const Run& run, OpenInput& input, const Trace& trace,
                             bool with_details) {
    RankReport report = report_rank(trace, input.input().path, with_details,
                                    {arguments.peak_teraflops, arguments.peak_gigabytes_per_s});
    if (inputs.runs.size() > 1) report.run = run.name;
    return report;
  };
  // A process without a device, such as a server's front end, does not use up the details.
  size_t in_detail = 0;
  const auto visit = [&](const Run& run, OpenInput& input) {
    for (const Trace& trace : input.traces(Detail::kAnswers)) {
      if (!inputs.ranks.takes(trace.rank_or_device())) continue;
      ranks.push_back(report_on(run, input, trace, in_detail < most_in_detail));
      if (folded.empty() && !arguments.folded.empty()) folded = folded_stacks(trace);
      in_detail += trace.steps.empty() ? 0 : 1;
    }
    return in_detail < most_in_detail;
  };
  const auto summarise = [&](const Run& run, OpenInput& input) -> std::function<void()> {
    std::vector<RankReport> own;
    for (const Trace& trace : input.traces(Detail::kDevice)) {
      if (inputs.ranks.takes(trace.rank_or_device()))
        own.push_back(report_on(run, input, trace, false));
    }
    return [&ranks, own = std::move(own)] { ranks.insert(ranks.end(), own.begin(), own.end()); };
  };
  const ExitStatus status = visit_inputs(inputs, context, visit, summarise);
  if (ranks.empty()) throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto end = std::find_if(first, ranks.end(),
                                  [&](const RankReport& each) { return each.run != first->run; });
    std::ranges::stable_sort(first, end, {}, &RankReport::rank);
    first = end;
  }
  if (!arguments.folded.empty()) write_answer_file(arguments, arguments.folded, folded);
  give_answer(
      arguments, [&](Room room) { return report_document(ranks, room, context); },
      [&] { return report_json(ranks, context); });
  return status;
}

}  // namespace npuprof::inline app
