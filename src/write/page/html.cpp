#include <fmt/core.h>

#include "base/say.h"
#include "write/page/cells.h"
#include "write/page/charts.h"

namespace npuprof::inline write {
namespace {

constexpr std::string_view kStyle = R"css(
.answer{font:14px/1.45 system-ui,sans-serif;--rule:#8884;--faint:color-mix(in srgb,CanvasText 62%,Canvas);--alarm:#d9482b}
.answer h1{font-size:20px;margin-bottom:2px;overflow-wrap:anywhere}
.answer h2{font-size:16px;margin:24px 0 6px}
.answer p{margin:3px 0;overflow-wrap:anywhere}
.answer .verdict{font-size:16px;font-weight:600;margin:12px 0 6px;padding:8px 12px;border-left:4px solid #3d7fd9;background:#3d7fd918}
.answer .verdict.bad,.answer .damage{border-left:4px solid var(--alarm);background:#d9482b1c}
.answer .damage{padding:6px 12px}
.answer .caveat,.answer .origin{color:var(--faint)}
.answer nav{margin:10px 0;display:flex;flex-wrap:wrap;gap:2px 16px}
.answer details{margin:10px 0}
.answer summary{cursor:pointer;color:var(--faint)}
.answer>details>summary{font-size:16px;font-weight:600;color:inherit}
.answer dt{font-weight:600;margin-top:6px}
.answer dd{margin:0}
.answer figure{margin:10px 0;overflow-x:auto}
.answer figcaption,.answer .legend{color:var(--faint);font-size:12px}
.answer figcaption span,.answer .legend span{margin-right:16px;white-space:nowrap}
.answer svg{width:100%;max-width:1000px}
.answer svg text{fill:var(--faint);font-size:11px}
.answer svg text.on{fill:#fff;pointer-events:none}
.answer .rule{stroke:var(--rule)}
.answer .part0{--part:#3d7fd9}.answer .part1{--part:#d97c22}.answer .part2{--part:#8b929c}.answer .part3{--part:#3a9a6e}
.answer rect{fill:var(--part)}
.answer rect.block{stroke:Canvas;stroke-width:.3}
.answer circle{fill:var(--part);fill-opacity:.65}
.answer .line{fill:none;stroke:var(--part);stroke-width:1.5}
.answer i{display:inline-block;height:10px;background:var(--part)}
.answer figcaption i,.answer .legend i{width:10px;margin-right:5px}
.answer .rows{overflow-x:auto}
.answer table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin-top:6px}
.answer th{color:var(--faint);font-weight:500;text-align:left;vertical-align:bottom}
.answer th,.answer td{padding:3px 18px 3px 0}
.answer td{border-top:1px solid var(--rule);vertical-align:top;white-space:nowrap}
.answer td.long{white-space:normal;overflow-wrap:anywhere;min-width:170px;max-width:620px}
.answer .cut{display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:2;overflow:hidden}
.answer code{font:.95em ui-monospace,monospace}
.answer .number{text-align:right}
.answer tr.bad td{color:color-mix(in srgb,var(--alarm) 80%,CanvasText);font-weight:600}
.answer .bar{width:120px;min-width:70px;padding-right:0}
.answer small{display:block;color:var(--faint);font-size:12px;font-weight:400}
.answer .heat th,.answer .heat td{padding:4px 12px;text-align:right;border:1px solid Canvas}
.answer .heat td{background:#8882}
.answer .heat td.none{background:none}
.answer .dense th,.answer .dense td{padding:0 1px;min-width:12px;font-size:8px}
)css";

// Text beyond this length may be wrapped, so that a table fits the screen.
constexpr size_t kLongText = 24;
// A longer name or list of shapes shows two lines, and the rest under the pointer.
constexpr size_t kVeryLongText = 100;

// Advice has commands between backticks.
std::string with_code(std::string html) {
  constexpr std::string_view kCommand = "`npuprof ";
  for (size_t open = html.find(kCommand); open != std::string::npos;
       open = html.find(kCommand, open)) {
    const size_t close = html.find('`', open + 1);
    if (close == std::string::npos) break;
    html.replace(close, 1, "</code>").replace(open, 1, "<code>");
  }
  return html;
}

class HtmlWriter {
 public:
  explicit HtmlWriter(Language language) : language_(language) {}

  std::string text(const Phrase& phrase) const { return escape_html(phrase.in(language_)); }

  std::string head(const Document& document) const {
    std::string html;
    if (!document.verdict.empty())
      html += fmt::format(R"(<p class="verdict{}">{}</p>)", document.is_alarming ? " bad" : "",
                          text(document.verdict));
    for (const Phrase& line : document.damage)
      html += R"(<p class="damage">)" + text(say("Damaged: {}", line)) + "</p>\n";
    for (const Phrase& line : document.caveats)
      html += R"(<p class="caveat">)" + text(line) + "</p>\n";
    return html;
  }

  // It also adds a link to `contents` for each section or fold.
  std::string sections(const Document& document, std::string& contents) const {
    std::string html;
    Phrase open;
    for (size_t index = 0; index < document.sections.size(); ++index) {
      const Section& section = document.sections[index];
      const std::string body = body_of(section);
      if (body.empty()) continue;
      if (section.fold != open) {
        if (!open.empty()) html += "</details>\n";
        open = section.fold;
        if (!open.empty()) html += "<details><summary>" + text(open) + "</summary>\n";
      }
      if (open.empty())
        contents += fmt::format(R"(<a href="#s{}">{}</a>)", index, text(section.title));
      html += fmt::format("<section id=\"s{}\"><h2>{}</h2>\n{}</section>\n", index,
                          text(section.title), body);
    }
    return html + (open.empty() ? "" : "</details>\n");
  }

 private:
  std::string body_of(const Section& section) const {
    std::string body;
    for (const Phrase& line : section.lines) body += "<p>" + with_code(text(line)) + "</p>\n";
    const std::string chart =
        std::visit([&](const auto& each) { return chart_html(each, language_); }, section.chart);
    const std::string table = legend_of_bars(section) + table_html(section.table);
    if (!section.folds_table || table.empty() || chart.empty()) return body + chart + table;
    return body + chart +
           fmt::format("<details><summary>{}</summary>{}</details>",
                       text(how_many(section.table.rows.size(), "Show {} rows")), table);
  }

  std::string legend_of_bars(const Section& section) const {
    std::vector<Phrase> parts = section.bar_parts;
    for (size_t part = 0; part < parts.size(); ++part) {
      const auto has_it = [&](const AnswerRow& row) {
        return part < row.bar.size() && row.bar[part] > 0;
      };
      if (std::ranges::none_of(section.table.rows, has_it)) parts[part] = {};
    }
    const std::string legend = legend_html(parts, language_);
    return legend.empty() ? "" : R"(<p class="legend">)" + legend + "</p>";
  }

  // Each number also has its exact value, for the viewer's CSV files.
  std::string cell_html(const AnswerTable& table, const AnswerRow& row, size_t column,
                        bool has_detail) const {
    const std::string shown = show_cell(table, row, column, language_);
    const Field& own = table.fields[column];
    if (const std::optional<double> number = row.values[column].number();
        number && holds_numbers(own)) {
      const double exact =
          own.unit == Unit::kMoment
              ? static_cast<double>(std::get<int64_t>(row.values[column].data) - table.origin_ns)
              : *number;
      return fmt::format(R"(<td class="number" data-value="{:.15g}">{}</td>)",
                         is_time(own.unit) ? exact / 1e3 : exact, escape_html(shown));
    }
    if (shown.size() > kVeryLongText && !has_detail)
      return fmt::format(R"(<td class="long" title="{0}"><div class="cut">{0}</div></td>)",
                         escape_html(shown));
    return fmt::format(
        "<td{}>{}{}</td>", shown.size() > kLongText || has_detail ? R"( class="long")" : "",
        escape_html(shown), has_detail ? "<small>" + with_code(text(row.detail)) + "</small>" : "");
  }

  static bool is_time(Unit unit) { return unit >= Unit::kTime && unit <= Unit::kMoment; }

  std::string table_html(const AnswerTable& table) const {
    const std::vector<size_t> columns = shown_columns(table);
    if (columns.empty()) return "";
    size_t last_text = 0;
    std::string html = R"(<div class="rows"><table><thead><tr>)";
    for (const size_t column : columns) {
      const Field& own = table.fields[column];
      if (own.unit == Unit::kText && !own.key.empty()) last_text = column;
      html += fmt::format("<th{}{}>{}</th>", holds_numbers(own) ? R"( class="number")" : "",
                          is_time(own.unit)          ? R"( data-unit="us")"
                          : own.unit == Unit::kBytes ? R"( data-unit="B")"
                                                     : "",
                          escape_html(translate(own.heading, language_)));
    }
    html += "</tr></thead><tbody>\n";
    for (const AnswerRow& row : table.rows) {
      html +=
          fmt::format("<tr{}{}>", spot_attributes(row.spot), row.is_bad ? R"( class="bad")" : "");
      for (const size_t column : columns)
        html += cell_html(table, row, column, column == last_text && !row.detail.empty());
      if (!row.bar.empty()) html += R"(<td class="bar">)";
      for (size_t part = 0; part < row.bar.size(); ++part)
        html += fmt::format(R"(<i class="part{}" style="width:{:.1f}%"></i>)", part,
                            99 * std::clamp(row.bar[part], 0.0, 1.0));
      html += row.bar.empty() ? "</tr>\n" : "</td></tr>\n";
    }
    return html + "</tbody></table></div>";
  }

  Language language_;
};

}  // namespace

std::string_view answer_style() { return kStyle; }

std::string as_html_sections(const Document& document, Language language) {
  const HtmlWriter writer(language);
  std::string contents;
  return writer.head(document) + writer.sections(document, contents);
}

std::string as_html_page(const Document& document, Language language, std::string_view tool) {
  const HtmlWriter writer(language);
  std::string contents, terms;
  const std::string sections = writer.sections(document, contents);
  for (const auto& [term, meaning] : document.terms)
    terms += fmt::format("<dt>{}</dt><dd>{}</dd>\n", writer.text(term), writer.text(meaning));
  if (!terms.empty()) {
    contents += fmt::format(R"(<a href="#terms">{}</a>)", writer.text(say("Terms")));
    terms = fmt::format(R"(<section id="terms"><h2>{}</h2><dl>{}</dl></section>)",
                        writer.text(say("Terms")), terms);
  }
  return fmt::format(R"(<!doctype html>
<html lang="{0}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{1}</title><style>body{{max-width:1240px;margin:20px auto;padding:0 20px}}{2}</style></head>
<body class="answer"><h1>{1}</h1><p class="origin">{3}</p>
{4}<nav>{5}</nav>
{6}{7}</body></html>
)",
                     language == Language::kChinese ? "zh" : "en", writer.text(document.title),
                     kStyle, writer.text(describe_origin(document, tool)), writer.head(document),
                     contents, sections, terms);
}

}  // namespace npuprof::inline write
