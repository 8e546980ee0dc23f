#include <sys/mman.h>
#include <xlsxwriter.h>

#include <fstream>
#include <iterator>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "write/page/cells.h"

namespace npuprof::inline write {
namespace {

constexpr double kTextWidth = 40, kNumberWidth = 16, kSummaryWidth = 140;

// The unit that a number has in a sheet, and what its value is divided by for that.
std::pair<std::string_view, double> sheet_unit(Unit unit) {
  switch (unit) {
    case Unit::kTime:
    case Unit::kTimeOfWhole:
    case Unit::kTimeChange:
    case Unit::kMoment:
      return {" (us)", 1e3};
    case Unit::kShare:
      return {" (%)", 0.01};
    case Unit::kPercentChange:
      return {" (%)", 1};
    case Unit::kBytes:
      return {" (B)", 1};
    default:
      return {"", 1};
  }
}

class WorkbookWriter {
 public:
  explicit WorkbookWriter(Language language) : language_(language) {
    workbook_ = workbook_new(path_.c_str());
    if (workbook_ == nullptr) throw std::bad_alloc();
    bold_ = workbook_add_format(workbook_);
    format_set_bold(bold_);
  }

  void add_summary(const Document& document, std::string_view tool) {
    lxw_worksheet* sheet = add_sheet(say("Summary"));
    worksheet_set_column(sheet, 0, 0, kSummaryWidth, nullptr);
    lxw_row_t row = 0;
    const auto add = [&](const Phrase& line, lxw_format* format = nullptr) {
      write_text(sheet, row++, 0, line.in(language_), format);
    };
    add(document.title, bold_);
    add(document.verdict, bold_);
    for (const Phrase& line : document.damage) add(say("Damaged: {}", line));
    for (const Phrase& line : document.caveats) add(line);
    add(describe_origin(document, tool));
    for (const Section& section : document.sections) {
      if (section.lines.empty()) continue;
      ++row;
      add(title_of(section), bold_);
      for (const Phrase& line : section.lines) add(line);
    }
  }

  void add_table(const Section& section) {
    const AnswerTable& table = section.table;
    lxw_worksheet* sheet = add_sheet(title_of(section));
    worksheet_freeze_panes(sheet, 1, 0);
    lxw_col_t place = 0;
    for (size_t column = 0; column < table.fields.size(); ++column) {
      const Field& each = table.fields[column];
      const auto has_value = [&](const AnswerRow& row) {
        return row.values[column].number() || !row.values[column].text().empty();
      };
      if (each.key.empty() || std::ranges::none_of(table.rows, has_value)) continue;
      // A column that is named by its key has the unit that the key names.
      const bool keeps_unit =
          each.heading.empty() && (each.unit == Unit::kMoment || each.unit == Unit::kShare);
      const auto [suffix, divisor] = sheet_unit(keeps_unit ? Unit::kNumber : each.unit);
      write_text(sheet, 0, place,
                 each.heading.empty()
                     ? std::string(each.key)
                     : fmt::format("{}{}", translate(each.heading, language_), suffix),
                 bold_);
      worksheet_set_column(sheet, place, place,
                           each.unit == Unit::kText ? kTextWidth : kNumberWidth, nullptr);
      for (lxw_row_t row = 0; row < table.rows.size(); ++row) {
        const Value& value = table.rows[row].values[column];
        std::optional<double> number = value.number();
        // A spreadsheet's numbers have too few digits for a time since 1970.
        if (number && each.unit == Unit::kMoment)
          number = static_cast<double>(std::get<int64_t>(value.data) - table.origin_ns);
        number ? void(worksheet_write_number(sheet, row + 1, place, *number / divisor, nullptr))
               : write_text(sheet, row + 1, place, value.text(language_), nullptr);
      }
      ++place;
    }
  }

  std::string finish() && {
    const lxw_error error = workbook_close(workbook_);
    if (error != LXW_NO_ERROR)
      throw Error(fmt::format("the workbook cannot be made: {}", lxw_strerror(error)));
    std::ifstream file(path_, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  static Phrase title_of(const Section& section) {
    Phrase title = section.fold;
    title.append(section.title, std::string_view(" "));
    return title;
  }

  // A sheet's name is short, unique and free of some characters.
  lxw_worksheet* add_sheet(const Phrase& title) {
    std::string name = valid_utf8(printable(title.in(language_)));
    std::erase_if(name, [](char letter) {
      return std::string_view("[]:*?/\\'").find(letter) != std::string_view::npos;
    });
    name = fmt::format("{} {:.26}", ++sheets_, name);
    lxw_worksheet* sheet = workbook_add_worksheet(workbook_, name.c_str());
    if (sheet == nullptr) throw Error("the workbook cannot have a sheet named " + name);
    return sheet;
  }

  // A string cell is never a formula, whatever it starts with.
  static void write_text(lxw_worksheet* sheet, lxw_row_t row, lxw_col_t column,
                         const std::string& text, lxw_format* format) {
    worksheet_write_string(sheet, row, column,
                           fmt::format("{:.30000}", valid_utf8(printable(text))).c_str(), format);
  }

  Language language_;
  // The library writes only to a path. This one leads to memory.
  Descriptor memory_{memfd_create("workbook", MFD_CLOEXEC)};
  std::string path_ = fmt::format("/proc/self/fd/{}", memory_.number());
  size_t sheets_ = 0;
  lxw_workbook* workbook_;
  lxw_format* bold_;
};

}  // namespace

std::string as_workbook(const Document& document, Language language, std::string_view tool) {
  WorkbookWriter writer(language);
  writer.add_summary(document, tool);
  for (const Section& section : document.sections) {
    if (!section.table.rows.empty()) writer.add_table(section);
  }
  return std::move(writer).finish();
}

}  // namespace npuprof::inline write
