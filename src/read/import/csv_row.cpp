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

// Takes all fields up to the one with a quote or the row's end, and returns where that one starts.
// Each byte is looked at once, however short the fields are.
const char* CsvRow::scan_usual_fields(const char* at) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  const auto separator = static_cast<uint8_t>(separator_);
  auto field = static_cast<uint32_t>(at - start_);
  for (uint32_t place = field;;) {
    const ByteVector bytes = load_bytes(start_ + place);
    const auto ends = halves_of(bytes == separator);
    const auto stops = halves_of((bytes == '"') | (bytes == '\n') | (bytes == '\r') | (bytes == 0));
    for (size_t half = 0; half < 2; ++half, place += 8) {
      const uint64_t before_stop = (stops[half] - 1) & ~stops[half];
      for (uint64_t left = ends[half] & kLowBits & before_stop; left != 0; left &= left - 1) {
        const uint32_t end = place + static_cast<uint32_t>(std::countr_zero(left)) / 8;
        fields_.emplace_back(field, end - field, false);
        field = end + 1;
      }
      if (stops[half] != 0) return start_ + field;
    }
  }
}

const char* CsvRow::scan_plain(const char* at, const char* end) {
  const auto may_end = [separator = static_cast<uint8_t>(separator_)](auto bytes) {
    return (bytes == separator) | (bytes <= '\r');
  };
  const char* stop = find_byte(at, may_end);
  while (stop != end && !ends_field(*stop, separator_)) stop = find_byte(stop + 1, may_end);
  fields_.emplace_back(static_cast<uint32_t>(at - start_), static_cast<uint32_t>(stop - at), false);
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
  fields_.emplace_back(static_cast<uint32_t>(start),
                       static_cast<uint32_t>(unquoted_.size() - start), true);
  return at;
}

bool CsvRow::take_from(std::string_view& text, bool is_last) {
  while (!text.empty()) {
    const char* const end = text.data() + text.size();
    const char* at = start_ = text.data();
    fields_.clear();
    unquoted_.clear();
    for (bool has_more = true; has_more; at += has_more ? 1 : 0) {
      at = skip_spaces(scan_usual_fields(at), separator_);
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
