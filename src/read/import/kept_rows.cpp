#include "read/import/kept_rows.h"

#include <cmath>
#include <memory>

#include "base/column.h"
#include "base/strings.h"
#include "model/trace/names.h"
#include "model/trace/trace.h"

namespace npuprof::inline read {
namespace {

enum class Spelling : uint8_t { kText, kNumberOrText, kMoment };

Spelling spelling_under(std::string_view heading) {
  // A shape such as "1,024" is no number.
  if (mentions(heading, "shape") || mentions(heading, "dims")) return Spelling::kText;
  for (const char* words : {"start time(us)", "timestamp(us)", "allocation time(us)",
                            "release time(us)", "start(us)", "stop(us)", "end(us)"}) {
    if (mentions(heading, words)) return Spelling::kMoment;
  }
  return Spelling::kNumberOrText;
}

Cell typed(std::string_view text, Spelling spelling) {
  if (text.empty() || text == "N/A") return {};
  if (spelling == Spelling::kText) return Text(text);
  if (const auto ns = spelling == Spelling::kMoment ? microseconds_to_ns(text) : std::nullopt) {
    return Instant{*ns};
  }
  if (const auto integer = parse_number<int64_t>(text)) return *integer;
  const auto real = parse_number<double>(text);
  return real && std::isfinite(*real) ? Cell(Real{*real, decimals_in(text)}) : Cell(Text(text));
}

}  // namespace

size_t moment_column(const Rows& rows) {
  return rows.find({"Start Time(us)", "Task Start Time(us)", "task_start(us)", "Timestamp(us)",
                    "Allocation Time(us)"});
}

Table keep_rows(Rows& rows, std::string name, std::optional<Interval> window) {
  struct Kept {
    std::string text;  // Each cell ends in a zero byte.
    Column<size_t> starts;
  };
  const auto kept = std::make_shared<Kept>();
  Table table{std::move(name)};
  std::vector<Spelling> spellings;
  for (const std::string& heading : rows.headings()) {
    table.columns.push_back({heading});
    spellings.push_back(spelling_under(heading));
  }
  const size_t moment = moment_column(rows);
  while (rows.next()) {
    // The window comes from another file of the export, which rounds the same times differently.
    if (window && !window->contains(rows.moment(moment).value_or(0) + kSameTimeNs)) continue;
    kept->starts.push_back(kept->text.size());
    for (size_t column = 0; column < spellings.size(); ++column) {
      const std::string_view text =
          spellings[column] == Spelling::kText ? rows.text(column) : rows.plain_text(column);
      kept->text.append(valid_utf8(text.substr(0, text.find('\0')))).push_back('\0');
    }
  }
  table.rows = kept->starts.size();
  table.fill = [kept, spellings](size_t row, RowBuilder out) {
    const char* next = &kept->text[kept->starts[row]];
    for (const Spelling spelling : spellings) {
      const std::string_view text(next);
      out.add(typed(text, spelling));
      next += text.size() + 1;
    }
  };
  return table;
}

Table keep_cells(Rows& rows, std::string name) {
  struct Kept {
    StringPool strings;
    Column<Cell> cells;
  };
  const auto kept = std::make_shared<Kept>();
  Table table{std::move(name)};
  for (const std::string& heading : rows.headings()) table.columns.push_back({heading});
  const size_t width = table.columns.size();
  for (; rows.next(); ++table.rows) {
    for (size_t column = 0; column < width; ++column) {
      Cell cell = rows.cell(column);
      if (cell.kind() == Cell::Kind::kText)
        cell = kept->strings[kept->strings.intern(cell.text().view())];
      kept->cells.push_back(cell);
    }
  }
  table.fill = [kept, width](size_t row, RowBuilder out) {
    for (size_t column = 0; column < width; ++column) out.add(kept->cells[row * width + column]);
  };
  return table;
}

}  // namespace npuprof::inline read
