#include <fmt/core.h>

#include "write/page/charts.h"
#include "write/page/document.h"

namespace npuprof::inline write {
namespace {

constexpr std::string_view kStyle = R"css(
.answer{font:14px/1.45 system-ui,sans-serif;--rule:#8884;--faint:color-mix(in srgb,CanvasText 62%,Canvas)}
.answer section{overflow-x:auto}
.answer h1{font-size:20px;overflow-wrap:anywhere}
.answer h2{font-size:16px;margin:26px 0 6px}
.answer p{margin:3px 0}
.answer figure{margin:10px 0;overflow-x:auto}
.answer figcaption{color:var(--faint);font-size:12px}
.answer figcaption span{margin-right:16px}
.answer svg{width:100%;max-width:900px}
.answer svg text{fill:var(--faint);font-size:11px}
.answer .rule{stroke:var(--rule)}
.answer .part0{--part:#3d7fd9}.answer .part1{--part:#e2882e}.answer .part2{--part:#9aa1ab}
.answer rect{fill:var(--part)}
.answer .line{fill:none;stroke:var(--part);stroke-width:1.5}
.answer i{display:inline-block;height:10px;background:var(--part)}
.answer figcaption i{width:10px;margin-right:5px}
.answer table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin-top:6px}
.answer th{color:var(--faint);font-weight:500;text-align:left;white-space:nowrap}
.answer th,.answer td{padding:3px 18px 3px 0;vertical-align:top}
.answer td{border-top:1px solid var(--rule);overflow-wrap:break-word;max-width:640px}
.answer td:not(.number):has(+.bar){overflow-wrap:anywhere;min-width:200px}
.answer .number{text-align:right;white-space:nowrap}
.answer .bar{width:140px;min-width:90px;white-space:nowrap}
.answer small{display:block;color:var(--faint);font-size:12px}
.answer .heat th,.answer .heat td{padding:4px 12px;text-align:right;border:0;white-space:nowrap}
.answer .heat td:not([style]){background:#8881}
.answer .dense th,.answer .dense td{padding:0 1px;min-width:12px;font-size:8px}
)css";

std::string row_html(const Grid& grid, const GridRow& row) {
  std::string html =
      !row.spot ? "<tr>"
                : fmt::format(R"(<tr data-rank="{}" data-start-ns="{}" data-end-ns="{}">)",
                              row.spot->rank, row.spot->span.start_ns, row.spot->span.end_ns);
  size_t last_text = 0;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    if (!holds_numbers(grid, column)) last_text = column;
  }
  for (size_t column = 0; column < row.cells.size(); ++column) {
    html += (holds_numbers(grid, column) ? R"(<td class="number">)" : "<td>") +
            escape_html(row.cells[column]);
    if (column == last_text && !row.detail.empty())
      html += "<small>" + escape_html(row.detail) + "</small>";
    html += "</td>";
  }
  if (row.bar.empty()) return html + "</tr>";
  html += R"(<td class="bar">)";
  for (size_t part = 0; part < row.bar.size(); ++part) {
    html +=
        fmt::format(R"(<i class="part{}" style="width:{:.1f}%"></i>)", part, 99 * row.bar[part]);
  }
  return html + "</td></tr>";
}

std::string grid_html(const Grid& grid) {
  if (grid.rows.empty()) return "";
  std::string html = "<table><tr>";
  for (size_t column = 0; column < grid.headings.size(); ++column) {
    html += (holds_numbers(grid, column) ? R"(<th class="number">)" : "<th>") +
            escape_html(heading_of(grid, column)) + "</th>";
  }
  html += "</tr>\n";
  for (const GridRow& row : grid.rows) html += row_html(grid, row) + "\n";
  return html + "</table>";
}

}  // namespace

std::string_view answer_style() { return kStyle; }

std::string as_html_sections(const Document& document) {
  std::string html;
  for (const Section& section : document.sections) {
    std::string body;
    for (const std::string& line : section.lines) body += "<p>" + escape_html(line) + "</p>\n";
    body += std::visit([](const auto& chart) { return chart_html(chart); }, section.chart) +
            grid_html(section.grid);
    if (!body.empty())
      html += fmt::format("<section><h2>{}</h2>\n{}</section>\n", escape_html(section.title), body);
  }
  return html;
}

std::string as_html_page(const Document& document) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>body{{max-width:1100px;margin:20px auto;padding:0 20px}}{1}</style></head>
<body class="answer"><h1>{0}</h1>
{2}</body></html>
)",
                     escape_html(document.title), kStyle, as_html_sections(document));
}

}  // namespace npuprof::inline write
