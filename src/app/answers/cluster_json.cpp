#include <algorithm>

#include "app/answers/cluster_tables.h"
#include "app/answers/forms.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxLinks = 4096, kMaxLegs = 200;
constexpr std::array kFaultWords = {"slow_rank",   "host_stall",       "slow_link",
                                    "uneven_work", "expert_imbalance", "late_rank"};

std::vector<uint32_t> slow_ranks_of(std::span<const Fault> faults) {
  std::vector<uint32_t> ranks;
  for (const Fault& fault : faults) {
    const bool blames_a_rank = fault.kind == Fault::kSlowRank || fault.kind == Fault::kHostStall ||
                               (fault.kind == Fault::kLateRank && !fault.ranks.empty());
    if (blames_a_rank && std::ranges::find(ranks, fault.ranks.front()) == ranks.end())
      ranks.push_back(fault.ranks.front());
  }
  return ranks;
}

// The slowest first, if there are too many.
std::vector<Link> shown_links(std::vector<Link> links) {
  if (links.size() > kMaxLinks) {
    std::ranges::stable_sort(links, std::greater(),
                             [](const Link& link) { return link.ns - link.usual_ns; });
    links.resize(kMaxLinks);
  }
  return links;
}

std::string numbers_json(std::span<const uint32_t> numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string fault_json(const Fault& fault, Language language) {
  const auto excess = [](const Fault::Excess& each) {
    return json_object({{"type", json_name(each.type)},
                        {"excess_us_per_step", json_microseconds(each.ns_per_step)},
                        {"count_ratio", json_real(each.count_ratio)}});
  };
  const auto span = [](Interval each) {
    return has_length(each) ? json_object(with_span({}, each)) : "null";
  };
  return json_object(
      {{"kind", json_string(kFaultWords[fault.kind])},
       {"ranks", numbers_json(fault.ranks)},
       {"compared_with", numbers_json(first_of(fault.compared_with, 1024))},
       {"cost_us_per_step", json_microseconds(fault.ns_per_step)},
       {"summary", json_string(fault.summary.in(language))},
       {"advice", json_name(fault.advice.in(language))},
       {"operators", json_list(fault.operators, excess)},
       {"longest_gap", span(fault.longest_gap)},
       {"worst_step", span(fault.evidence ? fault.evidence->span : fault.worst_step)}});
}

std::string link_json(const Link& link) {
  return json_object({{"source", json_integer(link.source)},
                      {"destination", json_integer(link.destination)},
                      {"medium", json_name(link.medium)},
                      {"bytes", fmt::format("{:.0f}", link.bytes)},
                      {"gb_per_s", json_real(link.bytes / link.ns)},
                      {"usual_gb_per_s", json_real(link.bytes / link.usual_ns)}});
}

std::string path_json(const CriticalPath& path) {
  const auto times = [](JsonMembers members, const auto& part) {
    members.insert(members.begin(), {"rank", json_integer(part.rank)});
    members.insert(
        members.end(),
        {{"computing_us", part.computing_ns ? json_microseconds(*part.computing_ns) : "null"},
         {"communicating_us", json_microseconds(part.communicating_ns)}});
    return json_object(members);
  };
  const auto share = [&](const PathShare& each) {
    return times({{"duration_us", json_microseconds(each.total_ns)}}, each);
  };
  const auto leg = [&](const CriticalPath::Leg& each) {
    return times(with_span({}, each.span), each);
  };
  return json_object({{"step", json_name(path.step)},
                      {"ranks", json_list(shares_of(path), share)},
                      {"leg_count", json_integer(path.legs.size())},
                      {"legs", json_list(first_of(path.legs, kMaxLegs), leg)}});
}

}  // namespace

std::string cluster_json(const ClusterAnalysis& cluster, const Context& context) {
  const std::vector<RankSummary>& ranks = cluster.gathered.ranks;
  const Matching& matching = cluster.matching;
  const auto rank_json = [&](const RankSummary& rank) {
    const auto row = static_cast<size_t>(&rank - ranks.data());
    const RankClock& clock = matching.clocks[row];
    return json_object(with_split(
        {{"rank", json_integer(rank.rank)},
         {"device", json_integer(rank.device)},
         {"host", json_name(rank.host_name)},
         {"path", json_string(rank.path)},
         {"step_count", json_integer(rank.steps.size())},
         {"clock_offset_us", clock.is_known ? json_microseconds(clock.ahead_ns) : "null"},
         {"clock_error_us", clock.is_known ? json_microseconds(clock.error_ns) : "null"},
         {"waited_us", json_microseconds(matching.ranks[row].waited_ns)},
         {"made_others_wait_us", json_microseconds(matching.ranks[row].made_wait_ns)},
         {"pipeline_bubble_us", json_microseconds(rank.bubble_ns)}},
        rank.split));
  };
  std::vector<std::string> slow_links;
  for (const Fault& fault : first_of(cluster.faults, kMaxFaults)) {
    if (fault.kind == Fault::kSlowLink) slow_links.push_back(numbers_json(fault.ranks));
  }
  const auto finding_json = [&](const Fault& fault) { return fault_json(fault, context.language); };
  JsonMembers members = common_members(verdict_of(cluster), caveats_of(cluster, context), context);
  members.insert(members.end(),
                 {{"slow_ranks", numbers_json(slow_ranks_of(cluster.faults))},
                  {"slow_links", json_list(slow_links)},
                  {"findings", json_list(first_of(cluster.faults, kMaxFaults), finding_json)},
                  {"step_us", json_microseconds(usual_step_ns(ranks))},
                  {"matched_runs", json_integer(matching.matched_runs)},
                  {"unmatched_runs", json_integer(matching.unmatched_runs)},
                  {"critical_path", path_json(cluster.path)},
                  {"ranks", json_list(ranks, rank_json)},
                  {"links", json_list(shown_links(cluster.links), link_json)},
                  {"peers", table_json(peers_of(ranks), context.language)},
                  {"kernels_by_type", table_json(kernels_across(ranks), context.language)},
                  {"absent_ranks", numbers_json(cluster.gathered.absent_ranks)},
                  {"run", json_name(cluster.gathered.run)},
                  {"other_runs", json_list(cluster.gathered.other_runs, json_string)},
                  {"skipped", phrases_json(cluster.gathered.skipped, context.language)}});
  return json_object(members);
}

}  // namespace npuprof::inline app
