#include <fmt/format.h>

#include <algorithm>

#include "app/cli/inputs.h"
#include "app/sql/session.h"
#include "base/error.h"
#include "base/strings.h"
#include "write/print.h"

namespace npuprof::inline app {
namespace {

// A table's columns are as wide as these first rows need.
constexpr size_t kRowsToMeasure = 1000;

class ResultPrinter {
 public:
  explicit ResultPrinter(std::string_view format)
      : is_json_(format == "json"), is_csv_(format == "csv") {}

  void begin(const std::vector<std::string>& names) {
    if (std::exchange(has_begun_, true)) {
      if (names != names_)
        throw Error(
            "the ranks give different columns; choose one with --ranks, or name the columns");
      return;
    }
    names_ = names;
    is_number_.resize(names.size());
    std::vector<Cell> cells;
    cells.reserve(names.size());
    for (const std::string& name : names) cells.emplace_back(Text(name));
    is_json_ ? fmt::print("[") : add(cells);
  }

  void add(std::span<const Cell> cells) {
    std::vector<std::string> texts;
    for (const Cell& cell : cells) {
      if (cell.kind() == Cell::Kind::kInteger || cell.kind() == Cell::Kind::kReal)
        is_number_[texts.size()] = true;
      texts.push_back((is_json_ ? json_string(names_[texts.size()]) + ": " : "") + text_of(cell));
    }
    if (is_json_)
      return fmt::print("{}\n{{{}}}", std::exchange(separator_, ","), fmt::join(texts, ", "));
    if (is_csv_) return fmt::print("{}\n", fmt::join(texts, ","));
    held_.push_back(std::move(texts));
    if (held_.size() > kRowsToMeasure) print_held();
  }

  bool has_begun() const { return has_begun_; }
  void finish() { is_json_ ? fmt::print("\n]\n") : print_held(); }

 private:
  std::string text_of(const Cell& cell) const {
    if (cell.kind() == Cell::Kind::kInteger) return fmt::to_string(cell.integer());
    if (cell.kind() == Cell::Kind::kReal && std::isfinite(cell.real().value)) {
      // Sums of microseconds are not exact in binary; a time since 1970 needs all of its digits.
      const double value = cell.real().value;
      return std::abs(value) < 1e12 ? fmt::format("{:.15g}", value) : fmt::to_string(value);
    }
    if (cell.kind() != Cell::Kind::kText) return is_json_ ? "null" : "";
    const std::string text = valid_utf8(cell.text().view());
    if (!is_csv_) return is_json_ ? json_string(text) : printable(text);
    std::string field(room_for(text.size()), '\0');
    field.resize(static_cast<size_t>(print_csv_cell(field.data(), Text(text)) - field.data()));
    return field;
  }

  void print_held() {
    widths_.resize(names_.size());
    for (const auto& row : held_) {
      for (size_t column = 0; column < row.size(); ++column)
        widths_[column] = std::max(widths_[column], row[column].size());
    }
    for (const auto& row : std::exchange(held_, {})) {
      std::string line;
      for (size_t column = 0; column < row.size(); ++column) {
        line += is_number_[column] ? fmt::format("{:>{}}  ", row[column], widths_[column])
                                   : fmt::format("{:<{}}  ", row[column], widths_[column]);
      }
      fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
    }
  }

  bool is_json_, is_csv_, has_begun_ = false;
  std::string_view separator_;
  std::vector<std::string> names_;
  std::vector<bool> is_number_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> held_;
};

// Runs the query on each chosen rank of one input. The tables that all inputs share are of one
// device, so a query that uses them runs once for each.
class InputQuery {
 public:
  InputQuery(const ChosenInputs& inputs, const Run& run, OpenInput& input, ResultPrinter& printer)
      : inputs_(inputs), run_(run), input_(input), printer_(printer) {}

  void run(const std::string& query) {
    const Identity& identity = input_.input().identity;
    const bool is_known = identity.rank_or_device() && identity.devices.size() <= 1;
    const bool needs_rank =
        !inputs_.ranks.ranges.empty() || (has_other_inputs() && identity.devices.empty());
    if (!is_known && needs_rank && chosen_traces().empty()) return;
    do {
      has_used_trace_ = false;
      run_once(query);
    } while (has_used_trace_ && ++device_ < chosen_traces().size());
  }

 private:
  bool has_other_inputs() const { return inputs_.runs.size() > 1 || run_.inputs.size() > 1; }

  const std::vector<Trace>& chosen_traces() {
    if (traces_) return *traces_;
    std::vector<Trace>& traces = traces_.emplace(input_.traces(Detail::kTimeline));
    has_several_devices_ = traces.size() > 1;
    std::erase_if(traces,
                  [&](const Trace& trace) { return !inputs_.ranks.takes(trace.rank_or_device()); });
    return traces;
  }

  // The vendor's tables have the rows of all devices, so they are of no one rank then.
  Cell rank() {
    if (traces_ && (has_used_trace_ || !has_several_devices_))
      return (*traces_)[device_].rank_or_device();
    const std::optional<uint32_t> stated = input_.input().identity.rank_or_device();
    return stated ? Cell(*stated) : Cell();
  }

  void run_once(const std::string& query) {
    SqlSession session(input_, [&]() -> const Trace& {
      if (chosen_traces().empty())
        throw UsageError("--ranks: " + input_.input().path.string() + " has none of them");
      has_used_trace_ = true;
      return chosen_traces()[device_];
    });
    std::vector<Cell> leading;
    const auto columns = [&](std::vector<std::string> names) {
      if (has_other_inputs() || (has_used_trace_ && chosen_traces().size() > 1)) {
        names.insert(names.begin(), "rank");
        leading.push_back(rank());
      }
      if (inputs_.runs.size() > 1) {
        names.insert(names.begin(), "run");
        leading.insert(leading.begin(), Text(run_.name));
      }
      printer_.begin(names);
    };
    const auto row = [&](std::span<const Cell> cells) {
      std::vector<Cell> all = leading;
      all.insert(all.end(), cells.begin(), cells.end());
      printer_.add(all);
      return true;
    };
    try {
      session.run(query, {columns, row});
    } catch (const UsageError& error) {
      // Another rank may have the table.
      if (!has_other_inputs() || !std::string_view(error.what()).starts_with("SQL: no such table"))
        throw;
      throw InputError(input_.input().path.string() + ": " + error.what());
    }
  }

  const ChosenInputs& inputs_;
  const Run& run_;
  OpenInput& input_;
  ResultPrinter& printer_;
  std::optional<std::vector<Trace>> traces_;
  size_t device_ = 0;
  bool has_used_trace_ = false, has_several_devices_ = false;
};

}  // namespace

ExitStatus run_sql(const AnswerArguments& arguments) {
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  ResultPrinter printer(arguments.format);
  const ExitStatus status = visit_inputs(inputs, [&](const Run& run, OpenInput& input) {
    InputQuery(inputs, run, input, printer).run(arguments.query);
    return true;
  });
  if (!printer.has_begun())
    throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  printer.finish();
  return status;
}

}  // namespace npuprof::inline app
