#include "read/import/csv.h"

#include <csv.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

#include "base/column.h"
#include "base/error.h"
#include "base/strings.h"
#include "read/import/file_reader.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kCsvBlockBytes = size_t{1} << 16;
constexpr size_t kLongestRow = size_t{16} << 20;
constexpr const char* kNotUtf8 = "is not UTF-8 text; save it as \"CSV UTF-8\"";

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
  throw InputError("has no row of headings; it should be CSV in UTF-8");
}

// Reads one file, a block at a time.
class CsvFile {
 public:
  explicit CsvFile(const std::filesystem::path& path) : source_(open_unzipped(path)) {
    std::string_view text = without_byte_order_mark(read_block());
    // UTF-16 has a zero byte in every letter of the headings.
    if (text.substr(0, 4).find('\0') != std::string_view::npos) throw InputError(kNotUtf8);
    const auto [start, separator] = find_headings(text);
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_blk_size(&parser_, kCsvBlockBytes);
    parse(text.substr(start));
  }
  CsvFile(const CsvFile&) = delete;
  CsvFile& operator=(const CsvFile&) = delete;
  ~CsvFile() { csv_free(&parser_); }

  bool next() {
    for (++row_; row_ + 1 >= row_starts_.size(); parse(read_block())) {
      is_utf8_ =
          is_utf8_ && simdjson::validate_utf8(text_.data(), field_starts_[row_starts_.back()]);
      if (is_at_end_ && !is_utf8_) throw InputError(kNotUtf8);
      if (is_at_end_) return false;
      drop_whole_rows();
    }
    if (width_ == 0) width_ = size();
    // An editor may leave out the last line break, and a spreadsheet a row's last empty cells. Only
    // a cut does both.
    if (is_at_end_ && row_ + 2 == row_starts_.size() && !ends_in_line_break_ && size() < width_) {
      throw InputError("is cut short in the middle of a row");
    }
    return true;
  }
  size_t size() const { return row_starts_[row_ + 1] - row_starts_[row_]; }
  std::string_view field(size_t column) const { return field_at(row_starts_[row_] + column); }

  // Finds each column's decimal mark from its first rows. A spreadsheet leaves some columns as
  // text, so they may differ. One that does not tell has the mark of the others, if those agree.
  std::vector<DecimalMark> decimal_marks() const {
    constexpr size_t kMaxRows = 100;
    std::vector<int> leads(size());  // How far points outnumber commas.
    for (size_t row = row_ + 1; row + 1 < std::min(row_starts_.size(), kMaxRows); ++row) {
      const size_t fields = std::min(size(), row_starts_[row + 1] - row_starts_[row]);
      for (size_t column = 0; column < fields; ++column) {
        const DecimalMark mark = mark_shown_by(trim(field_at(row_starts_[row] + column)));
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

 private:
  std::string_view field_at(size_t at) const {
    return std::string_view(text_).substr(field_starts_[at],
                                          field_starts_[at + 1] - field_starts_[at]);
  }

  std::string_view read_block() {
    return {block_.data(), source_(std::as_writable_bytes(std::span(block_)))};
  }

  void parse(std::string_view text) {
    is_at_end_ = text.empty();
    if (!is_at_end_) ends_in_line_break_ = text.back() == '\n' || text.back() == '\r';
    if (is_at_end_) csv_fini(&parser_, add_field, end_row, this);
    csv_parse(&parser_, text.data(), text.size(), add_field, end_row, this);
    if (std::max({csv_get_buffer_size(&parser_), text_.size(), field_starts_.size()}) >
        kLongestRow) {
      throw InputError("has a row that is over the limit of 16 MiB; a quote may be left open");
    }
  }

  void drop_whole_rows() {
    field_starts_.erase(field_starts_.begin(),
                        field_starts_.begin() + static_cast<ptrdiff_t>(row_starts_.back()));
    const size_t dropped = field_starts_.front();
    text_.erase(0, dropped);
    for (size_t& start : field_starts_) start -= dropped;
    row_starts_ = {0};
    row_ = 0;
  }

  static void add_field(void* data, size_t size, void* self) {
    auto& file = *static_cast<CsvFile*>(self);
    if (size > 0) file.text_.append(static_cast<const char*>(data), size);
    file.field_starts_.push_back(file.text_.size());
  }

  static void end_row(int /*terminator*/, void* self) {
    auto& file = *static_cast<CsvFile*>(self);
    const size_t first = file.row_starts_.back();
    if (file.field_starts_[first] == file.text_.size()) return file.field_starts_.resize(first + 1);
    file.row_starts_.push_back(file.field_starts_.size() - 1);
  }

  ByteSource source_;
  std::array<char, kCsvBlockBytes> block_{};
  csv_parser parser_{};
  std::string text_;
  std::vector<size_t> field_starts_ = {0}, row_starts_ = {0};
  size_t row_ = SIZE_MAX;
  size_t width_ = 0;  // The number of headings.
  bool is_at_end_ = false, ends_in_line_break_ = false, is_utf8_ = true;
};

class CsvRows final : public Rows {
 public:
  explicit CsvRows(ExportFiles::Paths slices) : slices_(std::move(slices)) {
    open_next();
    for (size_t column = 0; column < file_->size(); ++column) {
      headings_.push_back(valid_utf8(trim(file_->field(column))));
    }
  }

  bool next() override {
    while (!file_->next()) {
      if (opened_ == slices_.size()) return false;
      open_next();
    }
    return true;
  }

  Cell cell(size_t column) const override {
    if (column >= file_->size()) return {};
    std::string_view text = trim(file_->field(column));
    // This removes the apostrophe that our own exports put before text that looks like a formula.
    if (text.starts_with('\'') && Text::looks_like_formula(text.substr(1))) text.remove_prefix(1);
    return Text(text.data(), static_cast<uint32_t>(text.size()), false);
  }

 private:
  void open_next() {
    file_ = std::make_unique<CsvFile>(slices_[opened_++]);
    if (!file_->next()) throw InputError("is empty");
    marks_ = file_->decimal_marks();
  }

  ExportFiles::Paths slices_;
  size_t opened_ = 0;
  std::unique_ptr<CsvFile> file_;
};

}  // namespace

std::unique_ptr<Rows> open_csv(ExportFiles::Paths slices) {
  return std::make_unique<CsvRows>(std::move(slices));
}

}  // namespace npuprof::inline read
