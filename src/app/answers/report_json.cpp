#include "app/answers/forms.h"
#include "app/answers/report_sections.h"

namespace npuprof::inline app {
namespace {

std::string causes_json(const TimeByCause& times_ns) {
  JsonMembers members;
  for (size_t cause = 0; cause < times_ns.size(); ++cause)
    members.emplace_back(kGapCauseNames[cause], json_microseconds(times_ns[cause]));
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

void add_details(const RankDetails& details, Language language, JsonMembers& members) {
  const auto known = [](double peak) { return peak == 0 ? "null" : json_real(peak); };
  const auto of_replay = [&](double ReplayCheck::*ns) {
    return details.replay ? json_microseconds(*details.replay.*ns) : "null";
  };
  members.insert(
      members.end(),
      {{"repetitions", details.repetitions == 0 ? "null" : json_integer(details.repetitions)},
       {"median_step_us", json_microseconds(details.median_step_ns)},
       {"outside_steps_us", json_microseconds(details.outside_steps_ns)},
       {"recorded_step_us", of_replay(&ReplayCheck::recorded_ns)},
       {"replayed_step_us", of_replay(&ReplayCheck::replayed_ns)},
       {"peak_tflops", known(details.peaks.teraflops)},
       {"peak_gb_per_s", known(details.peaks.gigabytes_per_s)},
       {"peak_gb_per_s_is_assumed", fmt::to_string(details.peaks.assumes_bandwidth)},
       {"mfu", json_real(details.utilisation.mfu)},
       {"mfu_covered_share", json_real(details.utilisation.covered_share)},
       {"idle_us_by_cause", causes_json(details.idle_ns)},
       {"before_first_kernel_us_by_cause", causes_json(details.before_first_work_ns)},
       {"memory", memory_json(details.memory)}});
  for (const ReportTable& each : report_tables())
    members.emplace_back(each.name, table_json(details.*each.table, language));
}

std::string rank_json(const RankReport& rank, Language language) {
  constexpr std::array kOrigins = {"none", "marked", "inferred", "recorded"};
  JsonMembers members = {
      {"run", json_name(rank.run)},
      {"rank", json_integer(rank.rank)},
      {"device", json_integer(rank.device)},
      {"path", json_string(rank.path)},
      {"part", json_name(rank.part)},
      {"lacks", json_list(rank.lacks, [](const Lack& lack) { return json_string(lack.key); })},
      {"caveats", phrases_json(rank.caveats, language)},
      {"chip", json_name(rank.chip)},
      {"host_clock_ahead_us", json_microseconds(rank.host_ahead_ns)},
      {"kernel_count", json_integer(rank.kernels)},
      {"collective_count", json_integer(rank.collectives)},
      {"step_count", json_integer(rank.steps)},
      {"step_origin", json_string(kOrigins[static_cast<size_t>(rank.step_origin)])}};
  members = with_split(with_span(members, rank.span), rank.split);
  if (rank.details) add_details(*rank.details, language, members);
  return json_object(members);
}

}  // namespace

std::string report_json(std::span<const RankReport> ranks, const Context& context) {
  const RankReport& leading = leading_rank(ranks);
  JsonMembers members =
      common_members(verdict_of(leading, ranks.size() > 1), leading.caveats, context);
  members.emplace_back("ranks", json_list(ranks, [&](const RankReport& rank) {
                         return rank_json(rank, context.language);
                       }));
  return json_object(members);
}

}  // namespace npuprof::inline app
