#include "server/panels.h"

#include <fmt/format.h>

#include "analysis/advice.h"
#include "answers/report.h"
#include "base/strings.h"
#include "page/document.h"
#include "server/details.h"
#include "sql/session.h"
#include "trace/names.h"
#include "write/json_text.h"

namespace npuprof::server {
namespace {

std::string html_json(const Document& document) {
  return json_object({{"html", json_string(as_html_sections(document))}});
}

Passage findings_passage(std::string title, const Health& health, bool losses) {
  Passage passage{std::move(title), {}, {{"File", "Cause", "Effect"}}};
  for (const Finding& each : health.findings) {
    if (each.is_loss == losses) passage.grid.rows.push_back({{each.path, each.cause, each.effect}});
  }
  return passage;
}

Passage summary_passage(const OpenRank& rank, const Health& health) {
  const TimelineIndex& index = rank.index;
  const Trace& trace = rank.traces.front();
  Passage passage{health.has_loss() ? "This input is damaged" : "This input is sound"};
  const auto add = [&](bool applies, std::string line) {
    if (applies) passage.lines.push_back(std::move(line));
  };
  add(true, rank.input.input().path);
  add(true, fmt::format("{}{}{}, with {} on {}.",
                        rank.input.recording() != nullptr ? "Raw data" : "An export",
                        trace.chip.empty() ? "" : " of " + trace.chip,
                        trace.host_name.empty() ? "" : " from " + trace.host_name,
                        counted(index.events, "event"), counted(index.tracks.size(), "track")));
  for (const Lack& lack : trace.lacks)
    add(true, fmt::format("It cannot hold {}.", lack.description));
  add(index.strays > 0, fmt::format("The timeline leaves out {} a month or more from the rest.",
                                    counted(index.strays, "event")));
  add(index.too_deep > 0, fmt::format("The timeline leaves out {} nested more than {} deep.",
                                      counted(index.too_deep, "slice"), TimelineIndex::kMostLanes));
  return passage;
}

Passage advice_passage(const Recording* recording) {
  Passage passage{"Not recorded", {}, {{"Data", "Option of msprof", "In a framework"}}};
  if (recording == nullptr || recording->profile() == nullptr) return passage;
  for (const Advice& each : recording_advice(*recording->profile())) {
    passage.grid.rows.push_back({{std::string(each.missing), std::string(each.msprof_option),
                                  std::string(each.framework_option)}});
  }
  return passage;
}

Passage sources_passage(const Health& health) {
  Passage passage{"Sources", {}, {{"Source", "Holds", ">Slices", ">Bytes", ">Records"}}};
  for (const SourceSummary& each : health.sources) {
    passage.grid.rows.push_back(
        {{each.folder + "/" + each.stem + (each.is_damaged ? " (damaged)" : ""),
          each.holds.empty() ? "(no decoder)" : each.holds, std::to_string(each.slices),
          std::to_string(each.bytes), std::to_string(each.records)}});
  }
  return passage;
}

}  // namespace

std::string report_json(OpenRank& rank) {
  std::vector<RankReport> reports;
  rank.with_whole_traces([&](std::span<const Trace> traces) {
    for (const Trace& trace : traces) {
      reports.push_back(report_rank(trace, rank.input.input().path, true));
    }
  });
  return html_json(report_document(reports, Room::kPage));
}

std::string health_json(OpenRank& rank) {
  const std::lock_guard lock(rank.input_mutex);
  const Health& health = rank.input.health();
  Document document{"Health",
                    {summary_passage(rank, health), findings_passage("Damage", health, true),
                     findings_passage("Notes", health, false),
                     advice_passage(rank.input.recording()), sources_passage(health)}};
  std::erase_if(document.passages,
                [](const Passage& each) { return each.lines.empty() && each.grid.rows.empty(); });
  return html_json(document);
}

std::string memory_json(const OpenRank& rank, Frame frame) {
  const int64_t origin_ns = rank.index.origin_ns();
  const auto series = [&](const NamedSeries& each) {
    return json_object({{"name", json_string(each.name)},
                        {"most", fmt::to_string(each.series.whole().most)},
                        {"runs", series_json(each.series, frame, origin_ns)}});
  };
  const auto bytes = [](const NamedBytes& each) {
    return json_object({{"name", json_string(each.name)}, {"bytes", fmt::to_string(each.bytes)}});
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

std::string query_json(OpenRank& rank, const std::string& query) {
  constexpr size_t kMostRows = 1000, kMostBytes = size_t{4} << 20;
  constexpr std::chrono::seconds kTimeLimit(5);
  std::string columns = "[]";
  std::vector<std::string> rows;
  size_t bytes = 0;
  bool has_more = false;
  const auto cell_json = [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kMissing ? "null" : json_string(cell_text(cell));
  };
  const auto add_row = [&](std::span<const Cell> cells) {
    for (const Cell& cell : cells) bytes += cell.text_size();
    has_more = rows.size() == kMostRows || bytes > kMostBytes;
    if (!has_more) rows.push_back(json_list(cells, cell_json));
    return !has_more;
  };
  const auto run = [&](std::span<const Trace> traces) {
    SqlSession(rank.input, [&]() -> const Trace& { return traces.front(); })
        .run(query, {[&](const auto& names) { columns = json_list(names, json_string); }, add_row},
             kTimeLimit);
  };
  if (mentions(query, "calls") || mentions(query, "operators")) {
    rank.with_whole_traces(run);
  } else {
    const std::lock_guard lock(rank.input_mutex);
    run(rank.traces);
  }
  return json_object(
      {{"columns", columns}, {"rows", json_list(rows)}, {"hasMore", fmt::to_string(has_more)}});
}

}  // namespace npuprof::server
