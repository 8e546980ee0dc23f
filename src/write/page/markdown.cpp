// GitHub's dialect, for a ticket or a pull request.
#include <absl/strings/ascii.h>

#include "base/say.h"
#include "base/strings.h"
#include "write/page/cells.h"

namespace npuprof::inline write {
namespace {

// A name must not become markup, a link, a mention of a user or the end of a cell.
std::string escape_markdown(const std::string& text) {
  constexpr std::string_view kSpecial = "\\`*_[]<>|~&#!$";
  const std::string safe = valid_utf8(printable(text));
  std::string escaped;
  for (size_t at = 0; at < safe.size(); ++at) {
    const std::string_view rest = std::string_view(safe).substr(at);
    if (kSpecial.find(safe[at]) != std::string_view::npos) escaped += '\\';
    escaped += safe[at];
    // Links and mentions are found after escapes are read, so only an invisible joiner stops them.
    const bool ends_www = at >= 3 && std::string_view(safe).substr(at - 3, 4) == "www.";
    if (safe[at] == '@' || rest.starts_with("://") || ends_www ||
        (safe[at] == '#' && rest.size() > 1 && absl::ascii_isdigit(rest[1])))
      escaped += "&#8288;";
  }
  return escaped;
}

std::string table_markdown(const AnswerTable& table, Language language) {
  const std::vector<size_t> columns = shown_columns(table);
  std::string headings = "|", rule = "|", rows;
  size_t last_text = 0;
  for (const size_t column : columns) {
    headings += fmt::format(" {} |", translate(table.fields[column].heading, language));
    rule += holds_numbers(table.fields[column]) ? "---:|" : "---|";
    if (table.fields[column].unit == Unit::kText && !table.fields[column].key.empty())
      last_text = column;
  }
  for (const AnswerRow& row : table.rows) {
    rows += '|';
    for (const size_t column : columns) {
      rows += ' ' + escape_markdown(show_cell(table, row, column, language));
      if (column == last_text && !row.detail.empty())
        rows += "<br>" + escape_markdown(row.detail.in(language));
      rows += " |";
    }
    rows += '\n';
  }
  return fmt::format("{}\n{}\n{}\n", headings, rule, rows);
}

}  // namespace

std::string as_markdown(const Document& document, Language language, std::string_view tool) {
  const auto text = [&](const Phrase& phrase) { return escape_markdown(phrase.in(language)); };
  std::string markdown = fmt::format("# {}\n\n", text(document.title));
  if (!document.verdict.empty()) markdown += fmt::format("**{}**\n\n", text(document.verdict));
  for (const Phrase& line : document.damage)
    markdown += fmt::format("> {}\n\n", text(say("Damaged: {}", line)));
  for (const Phrase& line : document.caveats) markdown += fmt::format("> {}\n\n", text(line));
  for (const Section& section : document.sections) {
    if (!section.fold.empty() || (section.lines.empty() && section.table.rows.empty())) continue;
    markdown += fmt::format("## {}\n\n", text(section.title));
    for (const Phrase& line : section.lines) markdown += text(line) + "\n\n";
    if (!section.table.rows.empty()) markdown += table_markdown(section.table, language);
  }
  return markdown + text(describe_origin(document, tool)) + "\n";
}

}  // namespace npuprof::inline write
