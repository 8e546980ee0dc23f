#include "read/import/table_scan.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <exception>
#include <functional>

#include "base/error.h"
#include "base/say.h"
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
    if (found == headings_.end()) throw InputError(say("no such column: {}", name));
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

TableScan::TableScan(const TableScan& whole, TablePages part)
    : pages_(std::move(part)),
      places_(whole.places_),
      id_place_(whole.id_place_),
      fields_(whole.fields_.size()) {}

size_t TableScan::slots_for_parts() {
  constexpr int kMaxSlots = 32;
  return static_cast<size_t>(std::min(2 * tbb::this_task_arena::max_concurrency(), kMaxSlots));
}

void TableScan::for_each_part(const std::function<void(TableScan&, size_t)>& read,
                              const std::function<void(size_t)>& take) {
  struct Slot {
    std::optional<TablePages> pages;
    std::exception_ptr fault;
    uint64_t pages_read = 0;
  };
  std::vector<Slot> slots(slots_for_parts());
  const auto catching = [&](size_t slot, auto act) {
    try {
      act();
    } catch (const InputError&) {
      slots[slot].fault = std::current_exception();
    }
    return slot;
  };
  size_t started = 0;
  bool has_ended = false;
  const auto split = [&](tbb::flow_control& control) {
    const size_t slot = started++ % slots.size();
    if (has_ended) {
      control.stop();
      return slot;
    }
    slots[slot] = {};
    if (!query_) catching(slot, [&] { slots[slot].pages = pages_->split_off(); });
    has_ended = !slots[slot].pages;
    return slot;
  };
  const auto read_part = [&](size_t slot) {
    return catching(slot, [&] {
      if (query_) return read(*this, slot);
      if (!slots[slot].pages) return;
      TableScan part(*this, std::move(*slots[slot].pages));
      const uint64_t before = part.pages_->pages_left();
      read(part, slot);
      slots[slot].pages_read = before - part.pages_->pages_left();
    });
  };
  // In a damaged file, every part may lead to the same long record.
  uint64_t pages_left = query_ ? 0 : pages_->pages_left() + 1;
  const auto take_part = [&](size_t slot) {
    take(slot);
    if (slots[slot].fault) std::rethrow_exception(slots[slot].fault);
    if (slots[slot].pages_read > pages_left) TablePages::fail();
    pages_left -= slots[slot].pages_read;
  };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(slots.size(),
                         tbb::make_filter<void, size_t>(serial_in_order, split) &
                             tbb::make_filter<size_t, size_t>(parallel, read_part) &
                             tbb::make_filter<size_t, void>(serial_in_order, take_part));
}

bool TableScan::next() {
  if (query_) return query_->next();
  if (!pages_->next()) return false;
  const std::string_view record = pages_->record();
  if (header_.empty() || !record.starts_with(header_)) read_header(record);
  if (record.size() < least_bytes_) TablePages::fail();
  record_ = record.data();
  return true;
}

void TableScan::read_header(std::string_view record) {
  std::string_view types = record;
  const uint64_t header_bytes = take_varint(types);
  if (header_bytes > record.size() || record.size() - header_bytes > types.size())
    TablePages::fail();
  types.remove_suffix(record.size() - header_bytes);
  header_ = record.substr(0, header_bytes);
  least_bytes_ = header_bytes;
  // A row lacks the columns that were added after it, and those then read as null.
  for (Field& field : fields_) {
    field = {take_varint(types), least_bytes_};
    if (field.size() > record.size() - least_bytes_) TablePages::fail();
    least_bytes_ += field.size();
  }
}

Cell TableScan::cell(size_t column) const {
  if (column >= places_.size()) return {};
  if (query_) return query_->cell(places_[column]);
  const Field& field = field_of(column);
  if (field.is_integer()) return integer_of(field);
  if (field.type >= Field::kFirstText)
    return Text(bytes_of(field), static_cast<uint32_t>(field.size()), false);
  if (field.type != Field::kReal)
    return places_[column] == id_place_ ? Cell(pages_->row_id()) : Cell();
  const auto real = std::bit_cast<double>(word_of(field));
  return std::isnan(real) ? Cell() : Cell(Real{real});
}

std::string_view TableScan::text(size_t column) const {
  const Field& field = field_of(column);
  if (field.type < Field::kFirstText) return Rows::text(column);
  return {bytes_of(field), field.size()};
}

std::optional<double> TableScan::number(size_t column) const {
  const Field& field = field_of(column);
  if (field.is_integer()) return static_cast<double>(integer_of(field));
  if (field.type != Field::kReal) return Rows::number(column);
  const auto real = std::bit_cast<double>(word_of(field));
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
