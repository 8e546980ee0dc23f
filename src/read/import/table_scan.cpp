#include "read/import/table_scan.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof::inline read {
namespace {

bool is_same_name(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

}  // namespace

TableScan::TableScan(const Database& database, std::string_view table,
                     const std::vector<std::string_view>& columns) {
  bool is_plain = true;
  size_t keys = 0;
  // Its columns are: place, name, type, not null, default, place in the key, generated.
  for (Query info(database, fmt::format("PRAGMA table_xinfo({})", table)); info.next();) {
    is_plain &= info.is_null(4) && info.integer(6) == 0;
    if (info.integer(5) > 0) {
      const bool is_id = ++keys == 1 && is_same_name(info.text(2), "INTEGER");
      id_place_ = is_id ? headings_.size() : kNoColumn;
    }
    if (columns.empty()) places_.push_back(headings_.size());
    headings_.emplace_back(info.text(1));
  }
  for (const std::string_view name : columns) {
    const auto found = std::ranges::find_if(headings_, std::bind_front(is_same_name, name));
    if (found == headings_.end()) throw InputError(fmt::format("no such column: {}", name));
    places_.push_back(static_cast<size_t>(found - headings_.begin()));
  }
  if (!columns.empty()) headings_.assign(columns.begin(), columns.end());
  Query root(database, fmt::format("SELECT rootpage FROM file.sqlite_schema "
                                   "WHERE type = 'table' AND name = '{}' COLLATE NOCASE",
                                   table));
  if (!places_.empty()) fields_.resize(std::ranges::max(places_) + 1);
  if (!is_plain || !root.next() ||
      !pages_.emplace(database, static_cast<uint32_t>(root.integer(0))).is_readable()) {
    query_.emplace(database, fmt::format("SELECT * FROM {}", table));
  }
}

bool TableScan::next() {
  if (query_) return query_->next();
  if (!pages_->next()) return false;
  std::string_view values = pages_->record(), types = values;
  const uint64_t header_bytes = take_varint(types);
  if (header_bytes > values.size() || values.size() - header_bytes > types.size())
    TablePages::fail();
  values.remove_prefix(header_bytes);
  types.remove_suffix(values.size());
  // A row lacks the columns that were added after it, and those then read as null.
  for (Field& field : fields_) {
    const bool is_short = !types.empty() && static_cast<uint8_t>(types.front()) < 0x80;
    field = {is_short ? static_cast<uint8_t>(types.front()) : take_varint(types), values.data()};
    if (is_short) types.remove_prefix(1);
    if (field.size() > values.size()) TablePages::fail();
    values.remove_prefix(field.size());
  }
  return true;
}

Cell TableScan::cell(size_t column) const {
  if (column >= places_.size()) return {};
  if (query_) return query_->cell(places_[column]);
  const Field& field = field_of(column);
  if (field.is_integer()) return field.integer();
  if (field.type >= Field::kFirstText)
    return Text(field.bytes, static_cast<uint32_t>(field.size()), false);
  if (field.type != Field::kReal)
    return places_[column] == id_place_ ? Cell(pages_->row_id()) : Cell();
  const auto real = std::bit_cast<double>(field.word());
  return std::isnan(real) ? Cell() : Cell(Real{real});
}

std::string_view TableScan::text(size_t column) const {
  const Field& field = field_of(column);
  if (field.type < Field::kFirstText) return Rows::text(column);
  return {field.bytes, field.size()};
}

std::optional<double> TableScan::number(size_t column) const {
  const Field& field = field_of(column);
  if (field.is_integer()) return static_cast<double>(field.integer());
  if (field.type != Field::kReal) return Rows::number(column);
  const auto real = std::bit_cast<double>(field.word());
  if (std::abs(real) < kLargestNumber) return real;
  return std::nullopt;
}

int64_t TableScan::other_as_integer(size_t column) const {
  const Cell value = cell(column);
  if (value.kind() == Cell::Kind::kReal) {
    return static_cast<int64_t>(std::clamp(value.real().value, -0x1p62, 0x1p62));
  }
  if (value.kind() != Cell::Kind::kText) return value.integer();
  const std::string_view digits = trim(value.text().view());
  int64_t whole = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), whole);
  return whole;
}

}  // namespace npuprof::inline read
