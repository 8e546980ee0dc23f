#include "app/cli/answer_options.h"

namespace npuprof::inline app {
namespace {

constexpr const char* kInputHelp =
    "A raw capture, an export (its folder, or one .db, .json or .csv file, gzipped too),\n"
    "any folder above such folders, or a .tar.gz, .tar.zst or .zip of one";

std::string refuse_empty(const std::string& text) { return text.empty() ? "is empty" : ""; }

CLI::App* add_command(CLI::App& app, const char* name, const char* purpose, const char* path_name,
                      AnswerArguments& arguments) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option(path_name, arguments.path, kInputHelp)->required()->type_name("");
  command->add_option("--ranks", arguments.selection.ranks, "Only these ranks, such as 0,4-7")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  SelectionArguments& selection = arguments.selection;
  command
      ->add_option("--run", selection.run, "Only this run of several; `npuprof check` names them")
      ->type_name("NAME");
  CLI::Option* steps =
      command->add_option("--steps", selection.steps, "Only these steps, marked or inferred")
          ->type_name("A[-B]");
  command->add_option("--time", selection.time, "Only these seconds of the recording")
      ->excludes(steps)
      ->type_name("A-[B]");
  return command;
}

void add_forms(CLI::App& command, AnswerArguments& arguments) {
  command.add_flag("--json", arguments.as_json, "Answer in JSON");
  command.add_option("--html", arguments.html, "Also write a page with charts")
      ->check(refuse_empty)
      ->type_name("FILE");
}

CLI::App* add_report(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "report", "Say where the time goes, and why", "PATH", arguments);
  add_forms(*command, arguments);
  command
      ->add_option("--peak-tflops", arguments.peak_teraflops,
                   "The chip's peak with 16-bit floats (default: by its cores and clock)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
  command
      ->add_option("--peak-gbps", arguments.peak_gigabytes_per_s,
                   "Its memory's bandwidth in GB/s (default: 1600 for the 910B)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
  command->footer("Example:\n  npuprof report run/ --ranks 3 --html rank3.html");
  return command;
}

CLI::App* add_diff(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "diff", "Say what changed between two recordings", "BEFORE", arguments);
  command->add_option("AFTER", arguments.other_path, "The same; either may be a PyTorch GPU trace")
      ->required()
      ->type_name("");
  add_forms(*command, arguments);
  command
      ->add_option("--fail-above", arguments.fail_above,
                   "Exit with 1 if step or computing time rose by more, and not within its noise")
      ->transform([](std::string text) { return text.erase(text.find_last_not_of("% ") + 1); })
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("PERCENT");
  command->footer(
      "It compares the lowest of the chosen ranks on each side. Runs are paired by their paths;\n"
      "of repeats it takes the latest.\nExample:\n  npuprof diff main/ "
      "branch/ --fail-above 3");
  return command;
}

CLI::App* add_sql(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "sql", "Query any table in place, with SQLite's SQL", "PATH", arguments);
  command->add_option("QUERY", arguments.query, "`SELECT * FROM tables` lists the tables")
      ->required()
      ->type_name("");
  CLI::Option* format =
      command->add_option("--format", arguments.format, "table (default), csv or json")
          ->transform(CLI::IsMember({"table", "csv", "json"}, CLI::ignore_case).description(""))
          ->type_name("WORD");
  command
      ->add_flag_callback(
          "--json", [&arguments] { arguments.format = "json"; }, "The same as --format json")
      ->excludes(format);
  command->footer(
      "With several ranks, the query runs on each, and its rows start with the rank;\nwith several "
      "runs, with the run before that.\nExample:\n"
      "  npuprof sql run/ 'SELECT type, sum(duration_us) FROM kernels GROUP BY 1 ORDER BY 2 DESC'");
  return command;
}

CLI::App* add_cluster(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command = add_command(
      app, "cluster", "Compare the ranks of a job, and find what holds them up", "PATH", arguments);
  add_forms(*command, arguments);
  command
      ->add_option("--step", arguments.step,
                   "The critical path of this step (default: the longest)")
      ->type_name("N");
  CLI::Option* output =
      command->add_option("-o,--output", arguments.output, "Write DIR/cluster_analysis_output")
          ->check(refuse_empty)
          ->type_name("DIR");
  command
      ->add_option("--format", arguments.formats,
                   "Any of db and text (msprof-analyze's files), and perfetto (one merged trace)\n"
                   "(default: text if the ranks were exported as text alone, and otherwise db)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(CLI::IsMember({"db", "text", "perfetto"}, CLI::ignore_case).description(""))
      ->needs(output)
      ->type_name("LIST");
  command->add_flag("--force", arguments.forces, kForceHelp)->needs(output);
  add_worker_options(*command, arguments.workers);
  command->footer(
      "Example:\n  npuprof cluster run/ -o results --format db,perfetto --html cluster.html");
  return command;
}

}  // namespace

void add_worker_options(CLI::App& command, WorkerArguments& arguments) {
  command
      .add_option("--scheduler", arguments.scheduler,
                  "Read the ranks on the workers of this Dask scheduler")
      ->check(refuse_empty)
      ->type_name("ADDRESS")
      ->group("Many machines");
  command
      .add_option(
          "--cache", arguments.cache,
          "Where finished ranks are noted for a rerun (default with --scheduler: ~/.cache/npuprof)")
      ->check(refuse_empty)
      ->type_name("DIR")
      ->group("Many machines")
      ->take_last();
  command.add_flag("--list-parts", arguments.lists_parts)->group("");
  command.add_option("--part", arguments.part)->group("");
  command.add_option("--part-output", arguments.part_output)->group("");
  command.add_flag("--parts-are-done", arguments.parts_are_done)->group("");
}

std::vector<AnswerCommand> add_answer_commands(CLI::App& app, AnswerArguments& arguments) {
  return {{add_report(app, arguments), run_report},
          {add_diff(app, arguments), run_diff},
          {add_sql(app, arguments), run_sql},
          {add_cluster(app, arguments), run_cluster}};
}

}  // namespace npuprof::inline app
