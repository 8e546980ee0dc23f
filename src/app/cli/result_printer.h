// Prints rows of cells as an aligned table, as CSV or as JSON.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "app/sql/session.h"
#include "base/error.h"
#include "base/strings.h"
#include "write/print.h"

namespace npuprof::inline app {

// A table's columns are as wide as these first rows need.
inline constexpr size_t kRowsToMeasure = 1000;

class ResultPrinter {
 public:
  explicit ResultPrinter(std::string_view format)
      : is_json_(format == "json"), is_csv_(format == "csv") {}

  void begin(const std::vector<std::string>& names) {
    if (std::exchange(has_begun_, true)) {
      if (names != names_)
        throw Error(
            "the ranks give different columns; choose one with --ranks, or name the columns");
      return;
    }
    names_ = names;
    is_number_.resize(names.size());
    std::vector<Cell> cells;
    cells.reserve(names.size());
    for (const std::string& name : names) cells.emplace_back(Text(name));
    is_json_ ? fmt::print("[") : add(cells);
  }

  void add(std::span<const Cell> cells) {
    std::vector<std::string> texts;
    for (const Cell& cell : cells) {
      if (cell.kind() == Cell::Kind::kInteger || cell.kind() == Cell::Kind::kReal)
        is_number_[texts.size()] = true;
      texts.push_back((is_json_ ? json_string(names_[texts.size()]) + ": " : "") + text_of(cell));
    }
    if (is_json_)
      return fmt::print("{}\n{{{}}}", std::exchange(separator_, ","), fmt::join(texts, ", "));
    if (is_csv_) return fmt::print("{}\n", fmt::join(texts, ","));
    held_.push_back(std::move(texts));
    if (held_.size() > kRowsToMeasure) print_held();
  }

  bool has_begun() const { return has_begun_; }
  void finish() { is_json_ ? fmt::print("\n]\n") : print_held(); }

 private:
  std::string text_of(const Cell& cell) const {
    if (cell.kind() == Cell::Kind::kInteger ||
        (cell.kind() == Cell::Kind::kReal && std::isfinite(cell.real().value)))
      return exact_text(cell);
    if (cell.kind() != Cell::Kind::kText) return is_json_ ? "null" : "";
    const std::string text = valid_utf8(cell.text().view());
    if (!is_csv_) return is_json_ ? json_string(text) : printable(text);
    std::string field(room_for(text.size()), '\0');
    field.resize(static_cast<size_t>(print_csv_cell(field.data(), Text(text)) - field.data()));
    return field;
  }

  void print_held() {
    widths_.resize(names_.size());
    for (const auto& row : held_) {
      for (size_t column = 0; column < row.size(); ++column)
        widths_[column] = std::max(widths_[column], row[column].size());
    }
    for (const auto& row : std::exchange(held_, {})) {
      std::string line;
      for (size_t column = 0; column < row.size(); ++column) {
        line += is_number_[column] ? fmt::format("{:>{}}  ", row[column], widths_[column])
                                   : fmt::format("{:<{}}  ", row[column], widths_[column]);
      }
      fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
    }
  }

  bool is_json_, is_csv_, has_begun_ = false;
  std::string_view separator_;
  std::vector<std::string> names_;
  std::vector<bool> is_number_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> held_;
};

}  // namespace npuprof::inline app
