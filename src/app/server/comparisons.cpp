#include "app/server/comparisons.h"

#include "analyse/answers/diff.h"
#include "analyse/cluster/cluster.h"
#include "app/answers/documents.h"
#include "app/answers/gather.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {

std::string Comparisons::cluster_json(size_t input) {
  const size_t job = cache_.job_of(input);
  const std::span<const Input> inputs = cache_.jobs()[job].inputs;
  const size_t first_input = input - (&cache_.input(input) - inputs.data());
  const std::lock_guard lock(cluster_mutex_);
  if (clusters_.contains(job)) return clusters_[job];

  Gathered gathered;
  cache_.with_room_for(inputs, [&] {
    Spill unused;
    Progress progress;
    gathered = gather(cache_.jobs()[job], {}, unused, progress);
  });
  const ClusterAnalysis cluster(gathered);
  Document document = cluster_document(cluster, Room::kPage);
  if (!gathered.skipped.empty()) {
    document.sections.insert(document.sections.begin(), {"Left out", gathered.skipped});
  }
  std::vector<std::string> ranks;
  ranks.reserve(gathered.ranks.size());
  for (size_t at = 0; at < gathered.ranks.size(); ++at) {
    const RankClock& clock = cluster.matching.clocks[at];
    ranks.push_back(
        json_object({{"input", std::to_string(first_input + (gathered.inputs[at] - inputs.data()))},
                     {"rank", std::to_string(gathered.ranks[at].rank)},
                     {"ahead", clock.is_known ? std::to_string(clock.ahead_ns) : "null"}}));
  }
  return clusters_[job] = json_object(
             {{"html", json_string(as_html_sections(document))}, {"ranks", json_list(ranks)}});
}

DiffSide Comparisons::side_of(size_t input) {
  const Input& source = cache_.input(input);
  if (const std::shared_ptr<OpenRank> rank = cache_.find(input)) {
    DiffSide side;
    rank->with_whole_traces(
        [&](auto traces) { side = measure_steps(traces.front(), source.path); });
    return side;
  }
  const std::lock_guard lock(diff_mutex_);
  if (!sides_.contains(input)) {
    cache_.with_room_for({&source, 1}, [&] {
      Progress progress;
      const std::vector<Trace> traces = OpenInput(source, {}, progress).traces(Detail::kAnswers);
      sides_[input] = measure_steps(traces.front(), source.path);
    });
  }
  return sides_[input];
}

std::string Comparisons::diff_json(size_t before, size_t after) {
  DiffSide first = side_of(before);
  const Document document = diff_document(compare(std::move(first), side_of(after)), Room::kPage);
  return json_object({{"html", json_string(as_html_sections(document))}});
}

}  // namespace npuprof::inline app::server
