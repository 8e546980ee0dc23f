#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "write/page/document.h"

namespace npuprof::inline write {
namespace {

constexpr size_t kWidestLine = 118;
constexpr size_t kNarrowestColumn = 12;

size_t letters_in(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string fitted(std::string_view text, size_t width) {
  return letters_in(text) <= width ? printable(text)
                                   : fmt::format("{:.{}}…", printable(text), width - 1);
}

// The widest column gives way until a line fits.
std::vector<size_t> column_widths(const Grid& grid) {
  std::vector<size_t> widths;
  size_t total = 0;
  for (size_t column = 0; column < grid.headings.size(); ++column) {
    size_t width = heading_of(grid, column).size();
    for (const GridRow& row : grid.rows) width = std::max(width, letters_in(row.cells[column]));
    total += widths.emplace_back(std::min(width, kWidestLine)) + 2;
  }
  for (; total > kWidestLine && std::ranges::max(widths) > kNarrowestColumn; --total) {
    --*std::ranges::max_element(widths);
  }
  return widths;
}

void add_grid(const Grid& grid, std::string& text) {
  const std::vector<size_t> widths = column_widths(grid);
  const auto add_line = [&](auto cell_of) {
    for (size_t column = 0; column < widths.size(); ++column) {
      const std::string cell = fitted(cell_of(column), widths[column]);
      text += holds_numbers(grid, column) ? fmt::format("  {:>{}}", cell, widths[column])
                                          : fmt::format("  {:<{}}", cell, widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  add_line([&](size_t column) { return heading_of(grid, column); });
  for (const GridRow& row : grid.rows) {
    add_line([&](size_t column) { return row.cells[column]; });
    if (!row.detail.empty()) text += "      " + fitted(row.detail, kWidestLine - 6) + "\n";
  }
}

}  // namespace

std::string as_text(const Document& document) {
  std::string text = printable(document.title) + "\n";
  for (const Section& section : document.sections) {
    if (section.lines.empty() && section.grid.rows.empty()) continue;
    text += "\n" + printable(section.title) + "\n";
    for (const std::string& line : section.lines) text += "  " + printable(line) + "\n";
    if (!section.grid.rows.empty()) add_grid(section.grid, text);
  }
  return text;
}

}  // namespace npuprof::inline write
