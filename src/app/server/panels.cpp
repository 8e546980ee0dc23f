#include "app/server/panels.h"

#include <fmt/format.h>

#include "analyse/advice.h"
#include "analyse/answers/report.h"
#include "app/answers/documents.h"
#include "app/server/details.h"
#include "app/sql/session.h"
#include "base/strings.h"
#include "model/trace/names.h"
#include "write/json_text.h"
#include "write/page/document.h"

namespace npuprof::inline app::server {
namespace {

std::string html_json(const Document& document) {
  return json_object({{"html", json_string(as_html_sections(document))}});
}

Section findings_section(std::string title, const Health& health, bool losses) {
  Section section{std::move(title), {}, {{"File", "Cause", "Effect"}}};
  for (const Finding& each : health.findings) {
    if (each.is_loss == losses) section.grid.rows.push_back({{each.path, each.cause, each.effect}});
  }
  return section;
}

Section summary_section(const OpenRank& rank, const Health& health) {
  const TimelineIndex& index = rank.index;
  const Trace& trace = rank.traces.front();
  Section section{health.has_loss() ? "This input is damaged" : "This input is sound"};
  const auto add = [&](bool applies, std::string line) {
    if (applies) section.lines.push_back(std::move(line));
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
                                      counted(index.too_deep, "slice"), TimelineIndex::kMaxLanes));
  return section;
}

Section advice_section(const Recording* recording) {
  Section section{"Not recorded", {}, {{"Data", "Option of msprof", "In a framework"}}};
  if (recording == nullptr || recording->profile() == nullptr) return section;
  for (const Advice& each : recording_advice(*recording->profile())) {
    section.grid.rows.push_back({{std::string(each.missing), std::string(each.msprof_option),
                                  std::string(each.framework_option)}});
  }
  return section;
}

Section sources_section(const Health& health) {
  Section section{"Sources", {}, {{"Source", "Holds", ">Slices", ">Bytes", ">Records"}}};
  for (const SourceSummary& each : health.sources) {
    section.grid.rows.push_back(
        {{each.folder + "/" + each.stem + (each.is_damaged ? " (damaged)" : ""),
          each.holds.empty() ? "(no decoder)" : each.holds, std::to_string(each.slices),
          std::to_string(each.bytes), std::to_string(each.records)}});
  }
  return section;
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
                    {summary_section(rank, health), findings_section("Damage", health, true),
                     findings_section("Notes", health, false),
                     advice_section(rank.input.recording()), sources_section(health)}};
  std::erase_if(document.sections,
                [](const Section& each) { return each.lines.empty() && each.grid.rows.empty(); });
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
  constexpr size_t kMaxRows = 1000, kMaxBytes = size_t{4} << 20;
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
    has_more = rows.size() == kMaxRows || bytes > kMaxBytes;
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

}  // namespace npuprof::inline app::server
