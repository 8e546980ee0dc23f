#include "read/import/csv.h"

#include <simdjson.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/import/csv_row.h"
#include "read/import/file_reader.h"
#include "read/import/text_chunks.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kCsvBlockBytes = size_t{1} << 16;
constexpr size_t kLongestRow = size_t{16} << 20;
constexpr const char* kNotUtf8 = to_say("is not UTF-8 text; save it as \"CSV UTF-8\"");

struct Shape {
  size_t fields = 1, filled = 0;
};

Shape shape_of(std::string_view line, char separator) {
  Shape shape;
  bool is_quoted = false;
  bool is_filled = false;
  for (const char letter : line) {
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == separator && !is_quoted) {
      ++shape.fields;
      is_filled = false;
    } else if (static_cast<unsigned char>(letter) > ' ') {
      shape.filled += std::exchange(is_filled, true) ? 0 : 1;
    }
  }
  return shape;
}

// Returns the lines that are not empty. A quoted field may have line breaks.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  bool is_quoted = false;
  for (size_t first = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size() && text[at] == '"') is_quoted = !is_quoted;
    if (at < text.size() && (text[at] != '\n' || is_quoted)) continue;
    const std::string_view line = text.substr(first, at - first);
    if (line.find_first_not_of(" ,;\t\r") != std::string_view::npos) lines.push_back(line);
    first = at + 1;
  }
  return lines;
}

// The headings are the first line that is nearly full, and as wide as the next.
std::pair<size_t, char> find_headings(std::string_view text) {
  const std::vector<std::string_view> lines = lines_of(text);
  for (size_t index = 0; index < lines.size(); ++index) {
    for (const char separator : {',', ';', '\t'}) {
      const Shape shape = shape_of(lines[index], separator);
      // The last line may be cut, by the end of the block or of the file.
      const size_t next =
          index + 1 < lines.size() ? shape_of(lines[index + 1], separator).fields : 0;
      const bool is_cut = index + 2 == lines.size() && !text.ends_with('\n') && next < shape.fields;
      const bool fits_next = next == 0 || next == shape.fields || is_cut;
      if (shape.filled >= 2 && 2 * shape.filled > shape.fields && fits_next) {
        return {static_cast<size_t>(lines[index].data() - text.data()), separator};
      }
    }
  }
  throw InputError(say("has no row of headings; it should be CSV in UTF-8"));
}

// Finds each column's decimal mark from its first rows. A spreadsheet leaves some columns as text,
// so they may differ. One that does not tell has the mark of the others, if those agree.
std::vector<DecimalMark> find_decimal_marks(std::string_view text, char separator, size_t columns) {
  constexpr size_t kMaxRows = 100;
  std::vector<int> leads(columns);  // How far points outnumber commas.
  CsvRow row(separator);
  for (size_t count = 0; count < kMaxRows && row.take_from(text, true); ++count) {
    for (size_t column = 0; column < std::min(columns, row.size()); ++column) {
      const DecimalMark mark = mark_shown_by(row[column]);
      if (mark != DecimalMark::kUnknown) leads[column] += mark == DecimalMark::kPoint ? 1 : -1;
    }
  }
  const auto [least, most] = std::ranges::minmax(leads);
  const int of_others = least < 0 && most > 0 ? 0 : least + most;
  std::vector<DecimalMark> marks;
  for (const int own : leads) {
    const int lead = own == 0 ? of_others : own;
    marks.push_back(lead > 0   ? DecimalMark::kPoint
                    : lead < 0 ? DecimalMark::kComma
                               : DecimalMark::kUnknown);
  }
  return marks;
}

void require_short(std::string_view rest_of_row) {
  if (rest_of_row.size() > kLongestRow)
    throw InputError(
        say("has a row that is over the limit of 16 MiB; a closing quote may be missing"));
}

// The whole rows of some text of one file.
class TextRows : public Rows {
 public:
  TextRows() = default;
  TextRows(const TextRows& whole, std::string_view text, bool is_last)
      : rest_(text),
        is_last_(is_last),
        is_all_utf8_(simdjson::validate_utf8(text)),
        row_(whole.row_.separator()) {
    headings_ = whole.headings_;
    marks_ = whole.marks_;
  }

  bool next() override {
    const char* start = rest_.data();
    if (!row_.take_from(rest_, is_last_)) return false;
    if (!is_all_utf8_ && is_utf8_)
      is_utf8_ = simdjson::validate_utf8(start, static_cast<size_t>(rest_.data() - start));
    // An editor may leave out the last line break, and a spreadsheet a row's last empty cells. Only
    // a cut does both.
    if (!row_.has_line_break() && row_.size() < marks_.size())
      throw InputError(say("is cut short in the middle of a row"));
    return true;
  }

  std::string_view text(size_t column) const final {
    if (column >= row_.size()) return {};
    const std::string_view text = row_[column];
    // This removes the apostrophe that our own exports put before text that looks like a formula.
    return text.starts_with('\'') && Text::looks_like_formula(text.substr(1)) ? text.substr(1)
                                                                              : text;
  }
  Cell cell(size_t column) const final {
    if (column >= row_.size()) return {};
    const std::string_view own = text(column);
    return Text(own.data(), static_cast<uint32_t>(own.size()), false);
  }
  std::optional<double> number(size_t column) const final {
    const std::string_view own = text(column);
    if (own.empty() || own == "N/A") return std::nullopt;
    // Most numbers are small and whole, and those are spelled alike in every locale.
    if (own.size() == 1 && own[0] >= '0' && own[0] <= '9') return own[0] - '0';
    const std::optional<uint32_t> whole = parse_number<uint32_t>(own);
    return whole ? *whole : Rows::number(column);
  }

  std::string_view rest() const { return rest_; }
  bool is_utf8() const { return is_utf8_; }

 protected:
  std::string_view rest_;
  bool is_last_ = false, is_utf8_ = true;
  bool is_all_utf8_ = false;  // Otherwise each row is checked, as the text may end inside a letter.
  CsvRow row_{','};
};

class CsvParser final : public ChunkParser {
 public:
  CsvParser(const TextRows& whole, const Rows::ReadPart& read) : whole_(whole), read_(read) {}

  size_t find_cut(std::string_view text) const override { return text.rfind('\n') + 1; }
  Guess guess(std::string_view text) const override { return parse(text, false); }
  bool is_between_records() const override { return true; }
  size_t read_on(std::string_view text, bool is_last) override {
    const Guess parsed = parse(text, is_last);
    parsed.hand_over();
    require_short(text.substr(parsed.used));
    return parsed.used;
  }

  bool is_utf8() const { return is_utf8_; }

 private:
  Guess parse(std::string_view text, bool is_last) const {
    TextRows rows(whole_, text, is_last);
    std::function<void()> hand_over = read_(rows);
    return {text.size() - rows.rest().size(),
            [this, hand_over = std::move(hand_over), is_utf8 = rows.is_utf8()] {
              hand_over();
              is_utf8_ = is_utf8_ && is_utf8;
            }};
  }

  const TextRows& whole_;
  const Rows::ReadPart& read_;
  mutable bool is_utf8_ = true;  // A guess changes it when it is handed over.
};

// The slices of one table, each read a block at a time.
class CsvRows final : public TextRows {
 public:
  explicit CsvRows(ExportFiles::Paths slices) : slices_(std::move(slices)) { open_next(); }

  bool next() override {
    while (!next_in_file()) {
      if (!is_utf8_) throw InputError(say(kNotUtf8));
      if (opened_ == slices_.size()) return false;
      open_next();
    }
    return true;
  }

  void read_in_parts(const ReadPart& read) override {
    for (;; open_next()) {
      CsvParser parser(*this, read);
      // What the first rows settle, such as the device, is then known to all other parts.
      drop_used_text();
      text_.drop_first(parser.read_on(text_.view(), false));
      read_in_chunks(source_, std::exchange(text_, {}), parser);
      if (!is_utf8_ || !parser.is_utf8()) throw InputError(say(kNotUtf8));
      if (opened_ == slices_.size()) return;
    }
  }

 private:
  void drop_used_text() { text_.drop_first(text_.view().size() - rest_.size()); }

  bool next_in_file() {
    while (!TextRows::next()) {
      if (is_last_) return false;
      require_short(rest_);
      drop_used_text();
      // A long row is scanned anew after each block, so the blocks grow with it.
      is_last_ = !text_.read_from(source_, std::max(kCsvBlockBytes, rest_.size()));
      rest_ = text_.view();
    }
    return true;
  }

  void open_next() {
    source_ = open_unzipped(slices_[opened_++]);
    text_ = {};
    is_last_ = !text_.read_from(source_, kCsvBlockBytes);
    const std::string_view text = without_byte_order_mark(text_.view());
    // UTF-16 has a zero byte in every letter of the headings.
    if (text.substr(0, 4).find('\0') != std::string_view::npos) throw InputError(say(kNotUtf8));
    const auto [start, separator] = find_headings(text);
    rest_ = text.substr(start);
    row_ = CsvRow(separator);
    marks_.clear();
    if (!next_in_file()) throw InputError(say("is empty"));
    for (size_t column = 0; opened_ == 1 && column < row_.size(); ++column)
      headings_.push_back(valid_utf8(row_[column]));
    marks_ = find_decimal_marks(rest_, separator, row_.size());
  }

  ExportFiles::Paths slices_;
  size_t opened_ = 0;
  ByteSource source_;
  PaddedText text_;
};

}  // namespace

std::unique_ptr<Rows> open_csv(ExportFiles::Paths slices) {
  return std::make_unique<CsvRows>(std::move(slices));
}

}  // namespace npuprof::inline read
