// Splits CSV text into rows and fields, as leniently as spreadsheets do: a quote that cannot open
// or close a field is a letter like any other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"

namespace npuprof::inline read {

class CsvRow {
 public:
  explicit CsvRow(char separator) : separator_(separator) {}

  // Takes the next row that is not blank from the front of a PaddedText's view. Returns false, and
  // leaves the rest, if no whole row follows. Only the last row of a file may lack its line break.
  bool take_from(std::string_view& text, bool is_last);

  char separator() const { return separator_; }
  bool has_line_break() const { return has_line_break_; }
  size_t size() const { return fields_.size(); }
  // It has no white space around it, and lasts as long as the text, or until the next row.
  std::string_view operator[](size_t column) const {
    const Span field = fields_[column];
    return trim({(field.is_unquoted ? unquoted_.data() : start_) + field.start, field.size});
  }

 private:
  struct Span {
    Span(uint32_t its_start, uint32_t its_size, bool was_unquoted)
        : start(its_start), size(its_size), is_unquoted(was_unquoted) {}
    uint32_t start, size;
    bool is_unquoted;  // Then it lies in `unquoted_`, and otherwise in the text.
  };

  const char* scan_usual_fields(const char* at);
  const char* scan_plain(const char* at, const char* end);
  const char* scan_quoted(const char* at, const char* end);

  char separator_;
  bool has_line_break_ = false;
  const char* start_ = nullptr;
  std::vector<Span> fields_;
  std::string unquoted_;
};

}  // namespace npuprof::inline read
