#include "app/server/panels.h"

#include <fmt/format.h>

#include "app/answers/forms.h"
#include "app/sql/session.h"
#include "base/say.h"
#include "model/trace/names.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

// These tables of SQL are made from the host's calls.
constexpr std::array kTablesOfHost = {"calls", "operators", "findings", "plan",
                                      "gaps",  "modules",   "stacks"};

// The report's times then read the same as the timeline's.
void count_from(int64_t origin_ns, RankReport& report) {
  report.origin_ns = origin_ns;
  if (!report.details) return;
  for (const ReportTable& each : report_tables())
    ((*report.details).*each.table).origin_ns = origin_ns;
}

}  // namespace

Context context_of(OpenRank& rank, Language language) {
  const std::lock_guard lock(rank.input_mutex);
  Context context{.language = language, .is_in_viewer = true};
  for (const Finding& finding : rank.input.health().findings)
    note_damage(rank.input.path_of(finding), finding, context);
  return context;
}

std::string html_member(const Document& document, Language language) {
  return json_string(as_html_sections(document, language));
}

std::string report_json(OpenRank& rank, Language language) {
  std::vector<RankReport> reports;
  rank.with_whole_traces([&](std::span<const Trace> traces) {
    for (const Trace& trace : traces) {
      count_from(rank.index.origin_ns(),
                 reports.emplace_back(report_rank(trace, rank.input.input().path, true)));
    }
  });
  return json_object(
      {{"html",
        html_member(report_document(reports, Room::kPage, context_of(rank, language)), language)}});
}

std::string what_if_json(OpenRank& rank, const WantedChanges& wanted, Language language) {
  constexpr size_t kMaxPlayed = 200'000;
  std::optional<WhatIf> found;
  rank.with_whole_traces([&](std::span<const Trace> traces) {
    found = what_if(traces.front(), rank.input.input().path, wanted);
  });
  const WhatIf& answer = found.value();
  const Document document =
      what_if_document({&answer, 1}, Room::kScreen, {.language = language, .is_in_viewer = true});
  const auto offer_json = [&](const auto& offer) {
    return json_object(
        {{"key", json_string(offer.first)}, {"action", json_string(offer.second.in(language))}});
  };
  const auto played_json = [](const PlayedWork& work) {
    return fmt::format("{},{},{},{},{}", work.recorded.start_ns, work.recorded.end_ns,
                       work.predicted.start_ns, work.predicted.end_ns, work.kind);
  };
  return json_object({{"html", html_member(document, language)},
                      {"offers", json_list(answer.offers, offer_json)},
                      {"start", json_integer(answer.first_step_ns - rank.index.origin_ns())},
                      {"played", json_list(first_of(answer.first_step, kMaxPlayed), played_json)}});
}

std::string memory_json(const OpenRank& rank, Frame frame, Language language) {
  const int64_t origin_ns = rank.index.origin_ns();
  const auto series = [&](const NamedSeries& each) {
    return json_object({{"name", json_string(translate(each.name, language))},
                        {"most", fmt::to_string(each.series.whole().most)},
                        {"runs", series_json(each.series, frame, origin_ns)}});
  };
  const auto bytes = [&](const NamedBytes& each) {
    const bool is_ours = each.name == kHeldFromBefore || each.name == kHeldByOthers;
    return json_object({{"name", json_string(is_ours ? translate(each.name, language) : each.name)},
                        {"bytes", fmt::to_string(each.bytes)}});
  };
  const MemoryUse& use = rank.traces.front().memory;
  const std::string peak =
      use.peak ? json_object({{"time", std::to_string(use.peak->time_ns - origin_ns)},
                              {"bytes", fmt::to_string(use.peak->value)}})
               : "null";
  return json_object({{"series", json_list(rank.memory, series)},
                      {"peak", peak},
                      {"holders", json_list(use.holders, bytes)},
                      {"modules", json_list(use.modules, bytes)}});
}

std::string query_json(OpenRank& rank, const std::string& query, bool is_for_saving) {
  const size_t most_rows = is_for_saving ? 5'000'000 : 1000,
               most_bytes = size_t{is_for_saving ? 200U : 4U} << 20;
  const std::chrono::seconds time_limit(is_for_saving ? 60 : 5);
  std::string columns = "[]";
  std::vector<std::string> rows;
  size_t bytes = 0;
  bool has_more = false;
  const auto cell_json = [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kMissing ? "null" : json_string(exact_text(cell));
  };
  const auto add_row = [&](std::span<const Cell> cells) {
    for (const Cell& cell : cells) bytes += cell.text_size() + sizeof(double);
    has_more = rows.size() == most_rows || bytes > most_bytes;
    if (!has_more) rows.push_back(json_list(cells, cell_json));
    return !has_more;
  };
  const auto run = [&](std::span<const Trace> traces) {
    SqlSession(rank.input, [&]() -> const Trace& { return traces.front(); })
        .run(query, {[&](const auto& names) { columns = json_list(names, json_string); }, add_row},
             time_limit);
  };
  if (std::ranges::any_of(kTablesOfHost,
                          [&](const char* table) { return mentions(query, table); })) {
    rank.with_whole_traces(run);
  } else {
    const std::lock_guard lock(rank.input_mutex);
    run(rank.traces);
  }
  return json_object(
      {{"columns", columns}, {"rows", json_list(rows)}, {"hasMore", fmt::to_string(has_more)}});
}

}  // namespace npuprof::inline app::server
