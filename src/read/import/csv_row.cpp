#include "read/import/csv_row.h"

#include <algorithm>

#include "base/strings.h"
#include "read/import/text_chunks.h"

namespace npuprof::inline read {
namespace {

bool ends_field(char letter, char separator) {
  return letter == separator || letter == '\n' || letter == '\r';
}

const char* skip_spaces(const char* at, char separator) {
  while ((*at == ' ' || *at == '\t') && *at != separator) ++at;
  return at;
}

}  // namespace

std::string_view CsvRow::operator[](size_t column) const {
  const Span field = fields_[column];
  return trim({(field.is_unquoted ? unquoted_.data() : start_) + field.start, field.size});
}

const char* CsvRow::scan_plain(const char* at, const char* end) {
  // Most of the vendor's cells are like this.
  if (std::string_view(at, 3) == "N/A" && at[3] == separator_) {
    fields_.push_back({static_cast<uint32_t>(at - start_), 3, false});
    return at + 3;
  }
  const auto may_end = [separator = static_cast<uint8_t>(separator_)](auto bytes) {
    return (bytes == separator) | (bytes <= '\r');
  };
  const char* stop = find_byte(at, may_end);
  while (stop != end && !ends_field(*stop, separator_)) stop = find_byte(stop + 1, may_end);
  fields_.push_back({static_cast<uint32_t>(at - start_), static_cast<uint32_t>(stop - at), false});
  return stop;
}

const char* CsvRow::scan_quoted(const char* at, const char* end) {
  const size_t start = unquoted_.size();
  for (++at; at != end;) {
    const char* quote = std::find(at, end, '"');
    unquoted_.append(at, quote);
    at = quote == end ? end : skip_spaces(quote + 1, separator_);
    if (at == end || ends_field(*at, separator_)) break;
    unquoted_ += '"';
    at = quote + (quote[1] == '"' ? 2 : 1);
  }
  fields_.push_back(
      {static_cast<uint32_t>(start), static_cast<uint32_t>(unquoted_.size() - start), true});
  return at;
}

bool CsvRow::take_from(std::string_view& text, bool is_last) {
  while (!text.empty()) {
    const char* const end = text.data() + text.size();
    const char* at = start_ = text.data();
    fields_.clear();
    unquoted_.clear();
    for (bool has_more = true; has_more; at += has_more ? 1 : 0) {
      at = skip_spaces(at, separator_);
      at = *at == '"' ? scan_quoted(at, end) : scan_plain(at, end);
      has_more = *at == separator_;
    }
    has_line_break_ = at != end;
    if (!has_line_break_ && !is_last) return false;
    text = {has_line_break_ ? at + 1 : end, end};
    for (size_t column = 0; column < size(); ++column) {
      if (!(*this)[column].empty()) return true;
    }
  }
  return false;
}

}  // namespace npuprof::inline read
