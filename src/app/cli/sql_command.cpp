#include <fmt/format.h>

#include <algorithm>

#include "app/cli/inputs.h"
#include "app/cli/result_printer.h"
#include "app/sql/session.h"
#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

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
      throw InputError(say("{}: {}", input_.input().path.string(), error.message()));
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
  Context unused;
  const ExitStatus status = visit_inputs(inputs, unused, [&](const Run& run, OpenInput& input) {
    InputQuery(inputs, run, input, printer).run(arguments.query);
    return true;
  });
  if (!printer.has_begun())
    throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  printer.finish();
  return status;
}

}  // namespace npuprof::inline app
