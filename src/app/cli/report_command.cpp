#include <algorithm>

#include "analyse/answers/report.h"
#include "app/answers/documents.h"
#include "app/cli/inputs.h"
#include "base/error.h"

namespace npuprof::inline app {

ExitStatus run_report(const AnswerArguments& arguments) {
  constexpr size_t kMaxRanksInDetail = 8;
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  const size_t most_in_detail =
      arguments.as_json || !arguments.html.empty() ? kMaxRanksInDetail : 1;
  std::vector<RankReport> ranks;
  const ExitStatus status = visit_inputs(inputs, [&](const Run& run, OpenInput& input) {
    for (const Trace& trace :
         input.traces(ranks.size() < most_in_detail ? Detail::kAnswers : Detail::kDevice)) {
      if (!inputs.ranks.takes(trace.rank_or_device())) continue;
      ranks.push_back(report_rank(trace, input.input().path, ranks.size() < most_in_detail,
                                  {arguments.peak_teraflops, arguments.peak_gigabytes_per_s}));
      if (inputs.runs.size() > 1) ranks.back().run = run.name;
    }
    return true;
  });
  if (ranks.empty()) throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto end = std::find_if(first, ranks.end(),
                                  [&](const RankReport& each) { return each.run != first->run; });
    std::ranges::stable_sort(first, end, {}, &RankReport::rank);
    first = end;
  }
  give_answer(
      arguments, [&](Room room) { return report_document(ranks, room); },
      [&] { return report_json(ranks); });
  return status;
}

}  // namespace npuprof::inline app
