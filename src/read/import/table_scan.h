// All rows of one table of a database, in the order of their ids.
#pragma once

#include <absl/cleanup/cleanup.h>

#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "read/import/database.h"
#include "read/import/table_pages.h"

namespace npuprof::inline read {

// It reads the pages itself, and leaves to the library only tables that the vendor would not write.
// A whole number in a column of reals comes as an integer.
class TableScan final : public Rows {
 public:
  // Without `columns`, the scan has all columns. Throws an InputError if one is not there.
  TableScan(const Database& database, std::string_view table,
            const std::vector<std::string_view>& columns = {});

  bool next() override;
  // Calls `decode(row)` on all threads, and then `take` with each result in the order of the rows.
  // Damage is thrown after the rows before it were taken.
  template <class Decode, class Take>
  void decode_all(Decode decode, Take take) {
    using Item = std::invoke_result_t<Decode, const TableScan&>;
    std::vector<std::vector<Item>> items(slots_for_parts());
    for_each_part(
        [&](TableScan& part, size_t slot) {
          // Neighbouring slots share a cache line, so each thread fills a vector of its own.
          std::vector<Item> own = std::move(items[slot]);
          const absl::Cleanup give_back = [&] { items[slot] = std::move(own); };
          while (part.next()) own.emplace_back(InPlace<Decode, Item>{decode, part});
        },
        [&](size_t slot) {
          for (const Item& item : items[slot]) take(item);
          items[slot].clear();
        });
  }

  Cell cell(size_t column) const override;
  std::string_view text(size_t column) const override;
  std::optional<double> number(size_t column) const override;
  // Also reads a number that is stored as text. Returns 0 for null.
  [[gnu::always_inline]] int64_t integer(size_t column) const {
    const Field& field = field_of(column);
    return field.is_integer() ? integer_of(field) : other_as_integer(column);
  }
  bool is_null(size_t column) const {
    const Field& field = field_of(column);
    if (field.is_integer()) return false;
    const bool is_stored = !query_ && column < places_.size() && places_[column] != id_place_;
    return (is_stored && field.type == Field::kNull) || cell(column).kind() == Cell::Kind::kMissing;
  }

 private:
  // As in an SQLite record, a field's serial type gives its size and the meaning of its bytes.
  struct Field {
    static constexpr uint64_t kNull = 0, kReal = 7, kZero = 8, kOne = 9, kFirstText = 12;
    uint64_t type = kNull;
    size_t offset = 0;  // In the record.

    // The constant holds the size of each numeric type as a hexadecimal digit, from the right.
    uint64_t size() const {
      return type < kFirstText ? uint64_t{0x8864'3210} >> 4 * type & 15 : (type - kFirstText) / 2;
    }
    bool is_integer() const { return type != kNull && type != kReal && type <= kOne; }
  };

  // Lets a vector build an item where it belongs. A copy would stall on the stores just before it.
  template <class Decode, class Item>
  struct InPlace {
    const Decode& decode;
    const TableScan& row;
    operator Item() const { return decode(row); }  // NOLINT(google-explicit-constructor)
  };

  TableScan(const TableScan& whole, TablePages part);
  static size_t slots_for_parts();
  void for_each_part(const std::function<void(TableScan& part, size_t slot)>& read,
                     const std::function<void(size_t slot)>& take);
  void read_header(std::string_view record);

  const char* bytes_of(const Field& field) const { return record_ + field.offset; }
  uint64_t word_of(const Field& field) const {
    uint64_t word = 0;
    std::memcpy(&word, bytes_of(field), sizeof word);
    return __builtin_bswap64(word);
  }
  [[gnu::always_inline]] int64_t integer_of(const Field& field) const {
    if (field.type >= Field::kZero) return static_cast<int64_t>(field.type - Field::kZero);
    return static_cast<int64_t>(word_of(field)) >> (64 - 8 * field.size());
  }

  // The field is null where the value must be read through `cell`.
  const Field& field_of(size_t column) const {
    return column < places_.size() ? fields_[places_[column]] : absent_;
  }
  int64_t other_as_integer(size_t column) const;

  std::optional<TablePages> pages_;
  std::optional<Query> query_;
  std::vector<size_t> places_;  // The index of each column in the table.
  size_t id_place_ = kNoColumn;
  std::vector<Field> fields_;  // The row's fields, up to the last one wanted.
  Field absent_;
  const char* record_ = nullptr;
  // Most rows have the header of the row before, and so the same fields.
  std::string header_;
  size_t least_bytes_ = 0;
};

}  // namespace npuprof::inline read
