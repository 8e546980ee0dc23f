#include <fmt/core.h>

#include <algorithm>

#include "base/say.h"
#include "base/strings.h"
#include "write/page/cells.h"

namespace npuprof::inline write {
namespace {

constexpr size_t kWidestLine = 118;
constexpr size_t kNarrowestColumn = 12;

// A Chinese character takes two columns of a terminal. fmt knows that when it pads.
size_t width_of(std::string_view text) {
  const size_t room = 2 * text.size();
  return text.size() + room - fmt::formatted_size("{:{}}", text, room);
}

// The length in bytes of the longest start of the text that is at most that wide.
size_t bytes_that_fit(std::string_view text, size_t width) {
  size_t bytes = 0;
  for (size_t used = 0; bytes < text.size();) {
    size_t end = bytes + 1;
    while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
    used += width_of(text.substr(bytes, end - bytes));
    if (used > width) break;
    bytes = end;
  }
  return bytes;
}

std::string fitted(const std::string& text, size_t width) {
  return width_of(text) <= width ? text : text.substr(0, bytes_that_fit(text, width - 1)) + "…";
}

void add_wrapped(const std::string& paragraph, size_t indent, std::string& text) {
  const std::string safe = valid_utf8(printable(paragraph));
  for (std::string_view rest = safe; !rest.empty();) {
    size_t end = bytes_that_fit(rest, kWidestLine - indent);
    // Chinese has no spaces, so a line may end anywhere if there is none near its end.
    if (const size_t space = rest.rfind(' ', end);
        end < rest.size() && space != std::string_view::npos && 3 * space > 2 * end)
      end = space;
    text += fmt::format("{:{}}{}\n", "", indent, rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
}

void add_table(const AnswerTable& table, Language language, std::string& text) {
  const std::vector<size_t> columns = shown_columns(table);
  std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
  std::vector<size_t> widths;
  size_t total = 0;
  for (const size_t column : columns) {
    lines.front().emplace_back(translate(table.fields[column].heading, language));
    for (size_t row = 0; row < table.rows.size(); ++row)
      lines[row + 1].push_back(
          valid_utf8(printable(show_cell(table, table.rows[row], column, language))));
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, width_of(line.back()));
    total += widths.emplace_back(std::min(width, kWidestLine)) + 2;
  }
  // The widest column of text gives way until a line fits.
  while (total > kWidestLine) {
    size_t* widest = nullptr;
    for (size_t at = 0; at < widths.size(); ++at) {
      if (!holds_numbers(table.fields[columns[at]]) &&
          widths[at] > (widest == nullptr ? kNarrowestColumn : *widest))
        widest = &widths[at];
    }
    if (widest == nullptr) break;
    --*widest;
    --total;
  }
  for (size_t row = 0; row < lines.size(); ++row) {
    for (size_t at = 0; at < widths.size(); ++at) {
      const std::string cell = fitted(lines[row][at], widths[at]);
      text += holds_numbers(table.fields[columns[at]]) ? fmt::format("  {:>{}}", cell, widths[at])
                                                       : fmt::format("  {:<{}}", cell, widths[at]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
    if (row > 0) add_wrapped(table.rows[row - 1].detail.in(language), 7, text);
  }
}

}  // namespace

std::string as_text(const Document& document, Language language) {
  std::string text;
  if (!document.verdict.empty()) add_wrapped(document.verdict.in(language), 0, text);
  add_wrapped(document.title.in(language), 0, text);
  for (const Phrase& line : document.damage)
    add_wrapped(say("Damaged: {}", line).in(language), 2, text);
  for (const Phrase& line : document.caveats) add_wrapped(line.in(language), 2, text);
  for (const Section& section : document.sections) {
    if (section.lines.empty() && section.table.rows.empty()) continue;
    Phrase title = section.fold;
    title.append(section.title, {": ", "："});
    text += "\n" + printable(title.in(language)) + "\n";
    for (const Phrase& line : section.lines) add_wrapped(line.in(language), 2, text);
    if (!section.table.rows.empty()) add_table(section.table, language, text);
  }
  return text;
}

}  // namespace npuprof::inline write
