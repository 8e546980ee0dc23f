#include "app/server/comparisons.h"

#include "app/answers/forms.h"
#include "app/answers/gather.h"
#include "app/server/panels.h"
#include "base/say.h"
#include "model/trace/steps.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {

Comparisons::JobAnswer Comparisons::analyse_job(size_t input) {
  const Run& job = cache_.jobs()[cache_.job_of(input)];
  const Input* first = job.inputs.data();
  const size_t first_input = input - (&cache_.input(input) - first);
  Gathered gathered;
  cache_.with_room_for(job.inputs, [&] {
    Spill unused;
    Progress progress;
    gathered = gather(job, {}, unused, progress);
  });
  Context context{.is_in_viewer = true};
  note_damage(gathered, context);
  std::vector<std::string> ranks;
  ranks.reserve(gathered.ranks.size());
  for (size_t at = 0; at < gathered.ranks.size(); ++at) {
    ranks.push_back(
        json_object({{"input", std::to_string(first_input + (gathered.inputs[at] - first))},
                     {"rank", std::to_string(gathered.ranks[at].rank)}}));
  }
  return {cluster_document(ClusterAnalysis(gathered), Room::kPage, context), json_list(ranks)};
}

std::string Comparisons::cluster_json(size_t input, Language language) {
  const size_t job = cache_.job_of(input);
  const std::lock_guard lock(cluster_mutex_);
  if (!clusters_.contains(job)) clusters_.emplace(job, analyse_job(input));
  const JobAnswer& answer = clusters_.at(job);
  return json_object(
      {{"html", html_member(answer.document, language)}, {"ranks", answer.ranks_json}});
}

std::string Comparisons::clocks_json(std::span<const size_t> inputs) {
  std::vector<RankSummary> ranks;
  std::vector<size_t> open;
  for (const size_t input : inputs) {
    const std::shared_ptr<OpenRank> rank = cache_.find(input);
    if (!rank || std::ranges::count(open, input) > 0) continue;
    ranks.push_back(summarise_rank(rank->traces.front(), {}, ""));
    open.push_back(input);
  }
  if (ranks.empty()) return "[]";
  const Matching matching = match_collectives(ranks);
  std::vector<std::string> items;
  for (size_t at = 0; at < ranks.size(); ++at) {
    if (!matching.clocks[at].is_known) continue;
    items.push_back(json_object({{"input", std::to_string(open[at])},
                                 {"ahead", std::to_string(matching.clocks[at].ahead_ns)}}));
  }
  return json_list(items);
}

Comparisons::Measured Comparisons::measure(size_t input) {
  const Input& source = cache_.input(input);
  const auto of_trace = [&](const Trace& trace, const OpenInput& open) {
    Context context;
    for (const Finding& finding : open.health().findings)
      note_damage(open.path_of(finding), finding, context);
    Measured measured{measure_steps(trace, source.path), std::nullopt,
                      report_rank(trace, source.path, false), context.damage};
    if (!comparable_steps(trace, StepPhase::kPrefill).empty())
      measured.prefill = measure_steps(trace, source.path, StepPhase::kPrefill);
    return measured;
  };
  if (const std::shared_ptr<OpenRank> rank = cache_.find(input)) {
    Measured measured{};
    rank->with_whole_traces([&](auto traces) { measured = of_trace(traces.front(), rank->input); });
    return measured;
  }
  const std::lock_guard lock(measured_mutex_);
  if (!measured_.contains(input)) {
    cache_.with_room_for({&source, 1}, [&] {
      Progress progress;
      OpenInput open(source, {}, progress);
      measured_.emplace(input, of_trace(open.traces(Detail::kAnswers).front(), open));
    });
  }
  return measured_.at(input);
}

std::string Comparisons::diff_json(size_t before, size_t after, Language language) {
  if (before == after) throw UsageError(say("Choose two different inputs to compare."));
  Measured first = measure(before), second = measure(after);
  Context context{first.damage, language, true};
  context.damage.insert(context.damage.end(), second.damage.begin(), second.damage.end());
  Comparison comparison{{compare(std::move(first.usual), std::move(second.usual))}};
  if (first.prefill && second.prefill && !comparison.diffs.front().has_totals)
    comparison.prefills.push_back(compare(std::move(*first.prefill), std::move(*second.prefill)));
  return json_object(
      {{"html", html_member(diff_document(comparison, Room::kPage, context), language)}});
}

std::string Comparisons::runs_json(Language language) {
  Context context{.language = language, .is_in_viewer = true};
  std::vector<RankReport> rows;
  size_t input = 0;
  for (const Run& job : cache_.jobs()) {
    try {
      Measured measured = measure(input);
      measured.summary.run = job.name;
      rows.push_back(std::move(measured.summary));
      context.damage.insert(context.damage.end(), measured.damage.begin(), measured.damage.end());
    } catch (const InputError& error) {
      context.damage.push_back(error.message());
    }
    input += job.inputs.size();
  }
  if (rows.empty()) throw InputError(context.damage.front());
  Document document = report_document(rows, Room::kPage, context);
  document.verdict = say("The first rank of each of {}.", how_many(rows.size(), "{} runs"));
  document.caveats.clear();
  return json_object({{"html", html_member(document, language)}});
}

}  // namespace npuprof::inline app::server
