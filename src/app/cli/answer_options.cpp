#include "app/cli/answer_options.h"

namespace npuprof::inline app {
namespace {

constexpr const char* kInputHelp =
    "A raw capture, an export (its folder, or one .db, .json or .csv file, gzipped too),\n"
    "any folder above such folders, or a .tar.gz, .tar.zst or .zip of one";

std::string refuse_empty(const std::string& text) { return text.empty() ? "is empty" : ""; }

CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& items,
                      const char* help) {
  return command.add_option(name, items, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(refuse_empty)
      ->type_name("LIST");
}

void add_file(CLI::App& command, const char* name, std::filesystem::path& path, const char* help) {
  command.add_option(name, path, help)->check(refuse_empty)->type_name("FILE");
}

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
  add_list(*command, "--communication", selection.communicating,
           "Also count kernels with one of these in their names as communication");
  return command;
}

void add_forms(CLI::App& command, AnswerArguments& arguments) {
  command.add_flag("--json", arguments.as_json, "Answer in JSON");
  command.add_flag("--all", arguments.prints_all, "Print every table, not just one screen");
  add_file(command, "--html", arguments.html, "Also write a page with charts");
  add_file(command, "--markdown", arguments.markdown,
           "Also write Markdown, for a ticket or a pull request");
  add_file(command, "--xlsx", arguments.workbook, "Also write an Excel workbook");
  command.add_option("--lang", arguments.language, "en (default) or zh, for Chinese")
      ->transform(CLI::IsMember({"en", "zh"}, CLI::ignore_case).description(""))
      ->type_name("WORD");
}

void add_peaks(CLI::App& command, AnswerArguments& arguments) {
  command
      .add_option("--peak-tflops", arguments.peak_teraflops,
                  "The chip's peak with 16-bit floats (default: by its cores and clock)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
  command
      .add_option(
          "--peak-gbps", arguments.peak_gigabytes_per_s,
          "Its memory's bandwidth in GB/s (default: assumed where cores and clock settle it)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N");
}

CLI::App* add_report(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "report", "Say where the time goes, what to change and what that would gain",
                  "PATH", arguments);
  add_forms(*command, arguments);
  add_peaks(*command, arguments);
  add_file(*command, "--folded", arguments.folded,
           "Also write the first rank's folded stacks, for a flame graph");
  command->footer("Example:\n  npuprof report run/ --ranks 3 --html rank3.html");
  return command;
}

CLI::App* add_what_if(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "whatif", "Replay the recorded steps with changes, and predict their length",
                  "PATH", arguments);
  add_forms(*command, arguments);
  const auto add_remedy = [&](const char* name, const char* kind, const char* help) {
    command
        ->add_flag_callback(
            name, [&arguments, kind] { arguments.remedies.emplace_back(kind); }, help)
        ->group("Changes");
  };
  add_remedy("--graph", "launch_bound", "A graph takes the place of the launches within a step");
  add_remedy("--fuse", "fusion", "All fusion candidates are fused");
  add_remedy("--hide-data-loader", "data_loader", "The data loader takes no time in a step");
  add_remedy("--overlap", "exposed_communication",
             "Computing hides the transfers of large collectives");
  add_remedy("--on-time", "late_rank", "No collective waits for a late rank");
  command
      ->add_option_function<std::vector<std::string>>(
          "--fix",
          [&arguments](const std::vector<std::string>& kinds) {
            arguments.remedies.insert(arguments.remedies.end(), kinds.begin(), kinds.end());
          },
          "Follow the advice of these findings or fusion patterns, such as gc,rms_norm")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST")
      ->group("Changes");
  add_list(*command, "--scale", arguments.scales,
           "Multiply the time of a type of kernel or collective")
      ->type_name("TYPE=FACTOR")
      ->group("Changes");
  command->add_option("--host-speed", arguments.host_speed, "The host is this many times as fast")
      ->check(CLI::Range(0.01, 1000.0).description(""))
      ->type_name("FACTOR")
      ->group("Changes");
  command->footer(
      "Without a change, it shows how well the replay matches the recording.\nExample:\n  npuprof "
      "whatif run/ --graph --fix rms_norm --scale MatMulV2=0.8");
  return command;
}

CLI::App* add_kernels(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "kernels",
                  "List each kernel of many captures, with percentiles and counters, for tuning",
                  "PATH", arguments);
  add_forms(*command, arguments);
  add_peaks(*command, arguments);
  command
      ->add_option("--warm-up", arguments.warm_up,
                   "Leave out each kernel's first N runs (default: those that are clearly slower)")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
  command
      ->add_flag_callback(
          "--csv", [&arguments] { arguments.format = "csv"; }, "Print CSV with every column")
      ->excludes("--json", "--html", "--markdown", "--xlsx");
  command->footer("Example:\n  npuprof kernels sweep/ --csv > sweep.csv");
  return command;
}

CLI::App* add_diff(CLI::App& app, AnswerArguments& arguments) {
  CLI::App* command =
      add_command(app, "diff", "Say what changed between two recordings", "BEFORE", arguments);
  command->add_option("AFTER", arguments.other_path, "The same; either may be a PyTorch GPU trace")
      ->required()
      ->type_name("");
  add_forms(*command, arguments);
  CLI::Option* gate =
      command
          ->add_option(
              "--fail-above", arguments.fail_above,
              "Gate every run, rank and phase: exit with 1 if the step's time or its computing\n"
              "time rose by more, and with 4 if such a rise cannot be told from noise")
          ->transform([](std::string text) { return text.erase(text.find_last_not_of("% ") + 1); })
          ->check(CLI::NonNegativeNumber.description(""))
          ->type_name("PERCENT");
  add_list(*command, "--gate-operator", arguments.gated_operators,
           "Also gate the time of these types of kernel")
      ->needs(gate);
  command->add_flag("--gate-memory", arguments.gates_memory, "Also gate the peak of memory")
      ->needs(gate);
  command
      ->add_option("--repetitions", arguments.repetitions,
                   "How often each side ran the work; compare the totals over that")
      ->delimiter(',')
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("N[,M]");
  command->footer(
      "The tables are of the lowest chosen rank on each side. Runs are paired by their paths.\n"
      "Example:\n  npuprof diff main/ branch/ --fail-above 3");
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
  return {{add_report(app, arguments), run_report},   {add_what_if(app, arguments), run_what_if},
          {add_kernels(app, arguments), run_kernels}, {add_diff(app, arguments), run_diff},
          {add_sql(app, arguments), run_sql},         {add_cluster(app, arguments), run_cluster}};
}

}  // namespace npuprof::inline app
