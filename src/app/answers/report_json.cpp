#include "analyse/answers/report.h"
#include "app/answers/documents.h"
#include "app/answers/forms.h"
#include "model/trace/forms.h"

namespace npuprof::inline app {
namespace {

std::string step_json(const TraceStep& step) {
  const JsonMembers members = {{"step", json_name(step.id)},
                               {"phase", json_name(name_of(step.phase).view())},
                               {"partial", fmt::to_string(step.is_partial)}};
  return json_object(with_split(with_span(members, step.span), step.split));
}

std::string layers_json(const LayerRun& run) {
  return json_object(with_span(
      {{"layers", json_integer(run.layers)}, {"kernels_each", json_integer(run.kernels_each)}},
      run.span));
}

std::string group_json(const KernelGroup& group) {
  return json_object({{"type", json_name(group.type)},
                      {"shapes", json_name(group.shapes)},
                      {"data_types", json_name(group.data_types)},
                      {"count", json_integer(group.count)},
                      {"total_us", json_microseconds(group.total_ns)},
                      {"p50_us", json_microseconds(group.median_ns)},
                      {"p90_us", json_microseconds(group.p90_ns)},
                      {"p99_us", json_microseconds(group.p99_ns)},
                      {"longest", json_object(with_span({}, group.longest))},
                      {"bound", json_name(name_of(group.bound))},
                      {"bound_share", json_real(group.bound_share)},
                      {"tflops", json_real(group.teraflops)},
                      {"share_of_peak_flops", json_real(group.share_of_peak_flops)},
                      {"gb_per_s", json_real(group.gigabytes_per_s)},
                      {"share_of_peak_bandwidth", json_real(group.share_of_peak_bandwidth)}});
}

std::string collectives_json(const CollectiveGroup& group) {
  return json_object({{"type", json_name(group.type)},
                      {"count", json_integer(group.count)},
                      {"total_us", json_microseconds(group.total_ns)},
                      {"bytes", group.bytes == 0 ? "null" : fmt::format("{:.0f}", group.bytes)}});
}

std::string event_json(const NamedSpan& event) {
  return json_object(with_span({{"name", json_name(event.name)}}, event.span));
}

std::string gap_json(const Gap& gap) {
  return json_object(
      with_span({{"cause", json_string(kGapCauseNames[static_cast<size_t>(gap.cause)].view())},
                 {"behind", gap.behind ? event_json(*gap.behind) : "null"},
                 {"next", json_name(gap.next)}},
                gap.span));
}

std::string idle_json(const Gaps& gaps) {
  JsonMembers members;
  for (size_t cause = 0; cause < kGapCauseNames.size(); ++cause) {
    members.emplace_back(kGapCauseNames[cause].view(),
                         json_microseconds(gaps.by_cause[cause].total_ns));
  }
  return json_object(members);
}

std::string memory_json(const MemoryUse& memory) {
  if (!memory.peak) return "null";
  const auto named = [](const NamedBytes& each) {
    return json_object(
        {{"name", json_name(each.name)}, {"bytes", fmt::format("{:.0f}", each.bytes)}});
  };
  return json_object({{"peak_bytes", fmt::format("{:.0f}", memory.peak->value)},
                      {"peak_of", json_string(memory.allocated.empty() ? "process" : "allocator")},
                      {"peak_ns", json_integer(memory.peak->time_ns)},
                      {"operators", json_list(memory.holders, named)},
                      {"modules", json_list(memory.modules, named)}});
}

std::string diagnosis_json(const Diagnosis& each) {
  return json_object({{"kind", json_string(each.kind)},
                      {"at_stake_us", json_microseconds(each.at_stake_ns)},
                      {"summary", json_string(each.summary)},
                      {"advice", json_string(each.advice)},
                      {"events", json_list(each.evidence, event_json)}});
}

std::string unanswered_json(const Unanswered& each) {
  return json_object({{"question", json_string(each.question)},
                      {"msprof_option", json_string(each.msprof_option)},
                      {"framework_option", json_string(each.framework_option)}});
}

std::string rank_json(const RankReport& rank) {
  constexpr std::array kOrigins = {"none", "marked", "inferred", "recorded"};
  JsonMembers members = {
      {"run", json_name(rank.run)},
      {"rank", json_integer(rank.rank)},
      {"device", json_integer(rank.device)},
      {"path", json_string(rank.path)},
      {"part", json_name(rank.part)},
      {"lacks", json_list(rank.lacks, [](const Lack& lack) { return json_string(lack.key); })},
      {"chip", json_name(rank.chip)},
      {"kernel_count", json_integer(rank.kernels)},
      {"collective_count", json_integer(rank.collectives)},
      {"step_count", json_integer(rank.steps)},
      {"step_origin", json_string(kOrigins[static_cast<size_t>(rank.step_origin)])}};
  members = with_split(with_span(members, rank.span), rank.split);
  if (!rank.details) return json_object(members);
  const RankDetails& details = *rank.details;
  const auto known = [](double peak) { return peak == 0 ? "null" : json_real(peak); };
  members.insert(members.end(),
                 {{"median_step_us", json_microseconds(details.median_step_ns)},
                  {"steps", json_list(details.steps, step_json)},
                  {"layers", json_list(details.layers, layers_json)},
                  {"findings", json_list(details.diagnoses, diagnosis_json)},
                  {"peak_tflops", known(details.peaks.teraflops)},
                  {"peak_gb_per_s", known(details.peaks.gigabytes_per_s)},
                  {"kernels_by_type", json_list(details.by_type, group_json)},
                  {"kernels_by_shape", json_list(details.by_shape, group_json)},
                  {"collectives", json_list(details.collective_types, collectives_json)},
                  {"idle_us_by_cause", idle_json(details.gaps)},
                  {"gaps", json_list(details.gaps.largest, gap_json)},
                  {"memory", memory_json(details.memory)},
                  {"unanswered", json_list(details.unanswered, unanswered_json)}});
  return json_object(members);
}

}  // namespace

std::string report_json(std::span<const RankReport> ranks) {
  return json_object({{"ranks", json_list(ranks, rank_json)}});
}

}  // namespace npuprof::inline app
