// All rows of one table of a database, in the order of their ids.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>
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
  Cell cell(size_t column) const override;
  std::string_view text(size_t column) const override;
  std::optional<double> number(size_t column) const override;
  // Also reads a number that is stored as text. Returns 0 for null.
  int64_t integer(size_t column) const {
    const Field& field = field_of(column);
    return field.is_integer() ? field.integer() : other_as_integer(column);
  }
  bool is_null(size_t column) const {
    return !field_of(column).is_integer() && cell(column).kind() == Cell::Kind::kMissing;
  }

 private:
  // As in an SQLite record, a field's serial type gives its size and the meaning of its bytes.
  struct Field {
    static constexpr uint64_t kNull = 0, kReal = 7, kZero = 8, kOne = 9, kFirstText = 12;
    uint64_t type = kNull;
    const char* bytes = nullptr;

    // The constant holds the size of each numeric type as a hexadecimal digit, from the right.
    uint64_t size() const {
      return type < kFirstText ? uint64_t{0x8864'3210} >> 4 * type & 15 : (type - kFirstText) / 2;
    }
    bool is_integer() const { return type != kNull && type != kReal && type <= kOne; }
    uint64_t word() const {
      uint64_t word = 0;
      std::memcpy(&word, bytes, sizeof word);
      return __builtin_bswap64(word);
    }
    int64_t integer() const {
      if (type >= kZero) return static_cast<int64_t>(type - kZero);
      return static_cast<int64_t>(word()) >> (64 - 8 * size());
    }
  };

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
};

}  // namespace npuprof::inline read
