// An answer as people read it, before it becomes text for a terminal or HTML. All strings are plain
// text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/graphs.h"

namespace npuprof::inline write {

// Where on a timeline something is.
struct Spot {
  uint32_t rank;
  Interval span;
};

struct GridRow {
  std::vector<std::string> cells;
  std::optional<Spot> spot = {};
  std::vector<double> bar = {};  // Parts of a bar, each from 0 to 1.
  std::string detail = {};       // A line below it.
};

struct Grid {
  std::vector<std::string> headings;  // One that starts with '>' is of a column of numbers.
  std::vector<GridRow> rows = {};
};

inline bool holds_numbers(const Grid& grid, size_t column) {
  return grid.headings[column].starts_with('>');
}
inline std::string_view heading_of(const Grid& grid, size_t column) {
  return std::string_view(grid.headings[column]).substr(holds_numbers(grid, column) ? 1 : 0);
}

// A stack for each label, with a part for each series.
struct StackChart {
  std::vector<std::string> series, labels;
  std::vector<std::vector<double>> stacks_ns;
};

struct LineChart {
  std::vector<std::string> series;
  std::vector<std::vector<std::pair<double, double>>> points;  // Nanoseconds and bytes.
};

struct HeatMap {
  std::string row_word, column_word, unit;
  std::vector<std::string> rows, columns;
  std::vector<std::vector<std::optional<double>>> values;
  bool less_is_worse = false;  // The worst has the strongest colour.
};

struct Section {
  std::string title;
  std::vector<std::string> lines = {};
  Grid grid = {};
  // Only HTML shows it.
  std::variant<std::monostate, StackChart, LineChart, HeatMap> chart = {};
};

struct Document {
  std::string title;
  std::vector<Section> sections = {};
};

// How much an answer may say.
enum class Room : uint8_t { kScreen, kPage };

std::string as_text(const Document& document);

// A <section> for each section. A row with a spot has the attributes data-rank, data-start-ns and
// data-end-ns.
std::string as_html_sections(const Document& document);
// The CSS for those inside an element of the class "answer". It suits light and dark pages.
std::string_view answer_style();
// A whole page, which loads nothing and has no script.
std::string as_html_page(const Document& document);

}  // namespace npuprof::inline write
