// A table that is read from front to back, wherever it is kept.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/phrase.h"
#include "model/table.h"
#include "read/import/spelled_numbers.h"

namespace npuprof::inline read {

class Rows {
 public:
  static constexpr size_t kNoColumn = SIZE_MAX;
  // Anything larger is damage, and sums of what is left stay finite.
  static constexpr double kLargestNumber = 1e30;

  Rows() = default;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  virtual ~Rows() = default;

  // Throws an InputError with the cause if the rest cannot be read.
  virtual bool next() = 0;
  // `read` gets some of the remaining rows, and must go through all of them. It may run side by
  // side with itself and on rows that prove to be none, so it must change nothing and throw
  // nothing. It returns a function that takes its result, and those are called in the order of the
  // rows.
  using ReadPart = std::function<std::function<void()>(Rows& part)>;
  virtual void read_in_parts(const ReadPart& read) { read (*this)(); }
  // The cell is valid until `next`. A column that does not exist gives a missing cell.
  virtual Cell cell(size_t column) const = 0;

  const std::vector<std::string>& headings() const { return headings_; }
  // Finds the first of `names` that is a column, ignoring letter case, spaces and underscores.
  size_t find(std::initializer_list<std::string_view> names) const;
  size_t require(std::initializer_list<std::string_view> names) const;

  virtual std::string_view text(size_t column) const;
  // Times are microseconds.
  virtual std::optional<double> number(size_t column) const;
  std::optional<int64_t> nanoseconds(size_t column) const;

  // The cell's text with any number in it spelled plainly. It lasts until the next call.
  std::string_view plain_text(size_t column) const;
  // A time since 1970. Throws an InputError if a spreadsheet has rounded it.
  std::optional<int64_t> moment(size_t column) const;

  // Notes a cell that gave no number where one belongs. An empty cell or "N/A" is no fault.
  void note_unreadable(size_t column) const;
  // Throws an InputError if any cell was noted. Call it after the last row, so that the readable
  // rows are kept.
  void require_readable() const;

 protected:
  std::vector<std::string> headings_;
  std::vector<DecimalMark> marks_;  // Indexed like headings_, or empty.

 private:
  mutable std::string room_;
  mutable Phrase first_unreadable_;
};

// Gives the table with such a file stem to `read`, if there is one.
using ReadRows = std::function<void(Rows&)>;
using TableFinder = std::function<void(std::string_view stem, const ReadRows& read)>;

// Converts the text exactly, which a double could not. The decimal mark is a point or a comma.
std::optional<int64_t> microseconds_to_ns(std::string_view text);
std::optional<int64_t> microseconds_to_ns(double microseconds);

// How many decimals keep a number as it was spelled, up to the eight that the vendor writes.
inline uint8_t decimals_in(std::string_view number) {
  const size_t point = number.find('.');
  return point == std::string_view::npos || number.size() - point > 4 ? 8 : 3;
}

// Returns nothing for a number that is negative or too large.
inline std::optional<uint32_t> as_id(std::optional<double> number) {
  if (!number || *number < 0 || *number > UINT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(*number);
}

}  // namespace npuprof::inline read
