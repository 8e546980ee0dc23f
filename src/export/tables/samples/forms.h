// The two shapes that tables of samples take: a row for each sample, or a few rows that sum them
// up.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "export/tables/summaries.h"
#include "model/sampled.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// From "name name:TYPE ...". Columns are integers unless they say otherwise.
std::vector<ColumnSpec> database_columns(std::string_view list);

// `fill(from, sample, out)` gives the row of each recorded sample.
template <class Sample, class Fill>
Table sample_table(const Profile& profile, std::string name, std::string_view columns, Fill fill,
                   std::string_view tag = {}) {
  Table table{std::move(name), database_columns(columns)};
  for (const Sampled<Sample>& from : find_samples<Sample>(profile, tag)) {
    const auto rows = from.recorded();
    append_rows(table, rows.size(),
                [=](size_t row, RowBuilder out) { fill(from, rows[row], out); });
  }
  return table;
}

// A summary with a row for each of a device's samples. `fill(device, sample, out)` gives the
// columns after the device's.
template <class Sample, class Fill>
Table summary_of_rows(const Profile& profile, std::string name,
                      std::initializer_list<const char*> columns, Fill fill) {
  Table table{std::move(name), summary_columns(columns)};
  for (const Sampled<Sample>& from : find_samples<Sample>(profile)) {
    append_rows(table, from.rows().size(), [=](size_t row, RowBuilder out) {
      out.add(from.device->id);
      fill(*from.device, from.rows()[row], out);
    });
  }
  return table;
}

inline Cell row_or_missing(Row row) { return row == kNoRow ? Cell() : Cell(row); }

// A count that the database cuts off to a whole number.
inline int64_t whole(double value) { return static_cast<int64_t>(std::min(value, 9e18)); }

class Summary {
 public:
  Summary(std::string name, std::initializer_list<const char*> columns);

  void add_column(std::string name) { columns_.push_back({std::move(name)}); }
  // Null stands for the host.
  void add_row(const Device* device, std::vector<Cell> cells);
  // The table keeps a copy.
  Text text(std::string_view text);
  // Where the vendor's JSON has a number in quotes.
  Text quoted(double value);
  Table finish() &&;

 private:
  std::string name_;
  std::vector<ColumnSpec> columns_;
  std::vector<std::vector<Cell>> rows_;
  std::shared_ptr<StringPool> texts_ = std::make_shared<StringPool>();
};

struct Statistics {
  double sum = 0, least = 0, most = 0;
  size_t count = 0;

  void add(double value) {
    least = count == 0 ? value : std::min(least, value);
    most = count == 0 ? value : std::max(most, value);
    sum += value;
    ++count;
  }
  double mean() const { return ratio(sum, static_cast<double>(count)); }
};

// Equal ones stay in the order of their keys.
template <class Key, class Value>
std::vector<std::pair<Key, Value>> largest_first(const std::map<Key, Value>& values,
                                                 double Value::*size) {
  std::vector<std::pair<Key, Value>> sorted(values.begin(), values.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](const auto& a, const auto& b) { return a.second.*size > b.second.*size; });
  return sorted;
}

// How far a running total has grown. A step down is a wrap or a reset, and counts as nothing.
class Growth {
 public:
  void add(uint64_t total) {
    if (total > last_) sum_ += static_cast<double>(total - last_);
    last_ = total;
  }
  double sum() const { return sum_; }

 private:
  uint64_t last_ = UINT64_MAX;
  double sum_ = 0;
};

}  // namespace npuprof::inline exporting
