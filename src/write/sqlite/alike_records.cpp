#include "write/sqlite/alike_records.h"

#include <algorithm>

namespace npuprof::inline write::sqlite {
namespace {

struct ColumnRange {
  bool has_one_kind, has_one_value;
  uint64_t magnitudes;  // Has the highest bit of any.
};

// A cell's value and its tag fill one vector register.
ColumnRange range_of(std::span<const Cell> rows, size_t column, size_t columns) {
  using Words = uint64_t __attribute__((vector_size(16)));
  const auto first = std::bit_cast<Words>(rows[column]);
  Words differences{}, edges{};
  for (size_t index = column; index < rows.size(); index += columns) {
    const auto cell = std::bit_cast<Words>(rows[index]);
    differences |= cell ^ first;
    edges |= cell ^ cell << 1;  // Its highest bit is where the sign's copies begin.
  }
  return {differences[1] == 0, differences[0] == 0, edges[0] >> 1};
}

}  // namespace

bool AlikeRecords::fit(std::span<const Cell> rows, size_t columns) {
  const auto has_other_form = [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kReal || cell.kind() == Cell::Kind::kText;
  };
  if (columns >= kShortRecord || std::ranges::any_of(rows.first(columns), has_other_form)) {
    return false;
  }
  varying_.clear();
  shared_.fill(0);
  shared_[0] = static_cast<char>(columns + 1);
  char* values = &shared_[columns + 1];
  for (size_t column = 0; column < columns; ++column) {
    const ColumnRange range = range_of(rows, column, columns);
    if (!range.has_one_kind) return false;
    if (range.has_one_value) {
      shared_[column + 1] = RecordEncoder::put_number(values, rows[column]);
    } else {
      shared_[column + 1] = with_integer_width(range.magnitudes, [&](size_t bytes, char type) {
        varying_.push_back({0, static_cast<uint8_t>(column),
                            static_cast<uint8_t>(values - shared_.data()),
                            static_cast<uint8_t>(64 - 8 * bytes)});
        values += bytes;
        return type;
      });
    }
    size_ = static_cast<size_t>(values - shared_.data());
    if (size_ > kShortRecord) return false;
  }
  for (Field& field : varying_) {
    std::memcpy(&field.what_follows, &shared_[field.offset], sizeof field.what_follows);
  }
  return true;
}

}  // namespace npuprof::inline write::sqlite
