#include "app/answers/forms.h"
#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "app/cli/result_printer.h"
#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

void print_csv(const AnswerTable& answer) {
  const Table table = as_table("", answer);
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const ColumnSpec& column : table.columns) names.push_back(column.name);
  ResultPrinter printer("csv");
  printer.begin(names);
  std::vector<Cell> cells(names.size());
  for (size_t row = 0; row < table.rows; ++row) {
    fill_row(table, row, cells.data());
    printer.add(cells);
  }
}

}  // namespace

ExitStatus run_kernels(const AnswerArguments& arguments) {
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  Context context = context_of(arguments);
  AnswerTable all;
  size_t captures = 0;
  const ExitStatus status = visit_inputs(inputs, context, [&](const Run& run, OpenInput& input) {
    for (const Trace& trace : input.traces(Detail::kContext)) {
      if (!inputs.ranks.takes(trace.rank_or_device())) continue;
      AnswerTable own = tuning_table(
          trace, peaks_of(trace, {arguments.peak_teraflops, arguments.peak_gigabytes_per_s}),
          arguments.warm_up);
      all.fields = {field("run", "Run"), field("rank", "Rank", Unit::kCount), for_programs("path")};
      all.fields.insert(all.fields.end(), own.fields.begin(), own.fields.end());
      for (AnswerRow& row : own.rows) {
        row.values.insert(row.values.begin(),
                          {inputs.runs.size() > 1 ? run.name : "", trace.rank_or_device(),
                           input.input().path.string()});
        all.rows.push_back(std::move(row));
      }
      ++captures;
    }
    return true;
  });
  if (captures == 0) throw UsageError("--ranks: " + arguments.path.string() + " has none of them");
  const Phrase verdict =
      say("{} in {}. The times leave out each kernel's warm-up runs.",
          how_many(all.rows.size(), "{} kernels"), how_many(captures, "{} captures"));
  if (arguments.format == "csv") {
    print_csv(all);
    return status;
  }
  const auto document = [&](Room room) {
    Document own = new_document(arguments.path.string(), room, context);
    own.verdict = verdict;
    own.sections = {{say("Kernels"),
                     {},
                     room == Room::kPage ? all
                                         : all.showing({"run", "name", "warm_up", "count", "p50_us",
                                                        "p99_us", "stdev_us", "busiest_pipe",
                                                        "bound_share", "tflops", "shapes"})}};
    return own;
  };
  give_answer(arguments, document, [&] {
    JsonMembers members = common_members(verdict, {}, context);
    members.emplace_back("kernels", table_json(all, context.language));
    return json_object(members);
  });
  return status;
}

}  // namespace npuprof::inline app
