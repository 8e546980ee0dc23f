#include "app/cli/answer_options.h"
#include "app/cli/command_line.h"

namespace npuprof::inline app {
namespace {

constexpr const char* kPathHelp =
    "A PROF_*, *_ascend_pt or *_ascend_ms folder, any folder above such folders,\n"
    "or a .tar.gz, .tar.zst or .zip of one; also an export, or one .db, .json or .csv file";

void add_selection_options(CLI::App& command, SelectionArguments& arguments) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->group("Selection");
  };
  CLI::Option* steps = add("--steps", arguments.steps, "A[-B]",
                           "Only these steps; for MindSpore's folders also a list, such as 3,4,5");
  CLI::Option* time = add("--time", arguments.time, "A-[B]", "Only these seconds of the recording");
  add("--ranks", arguments.ranks, "LIST", "Only the captures of these ranks, such as 0,4-7")
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::Option* model = add("--model-id", arguments.model, "N",
                           "As in msprof; 4294967295 stands for the steps that a program marked");
  CLI::Option* first = add("--iteration-id", arguments.iteration, "N", "The first iteration");
  add("--iteration-count", arguments.iteration_count, "N", "How many iterations (default: 1)")
      ->check(CLI::PositiveNumber.description(""))
      ->needs(first);
  model->needs(first);
  first->needs(model)->excludes(steps)->excludes(time);
  steps->excludes(time);
}

void add_captures_only(CLI::App& command, ExportArguments& arguments) {
  command
      .add_flag("--captures-only", arguments.captures_only,
                "Take only the PROF folders, as msprof does")
      ->group("Frameworks");
}

}  // namespace

CLI::App* add_export(CLI::App& app, ExportArguments& arguments) {
  CLI::App* command =
      app.add_subcommand("export", "Write a capture's tables, timeline and database");
  command->add_option("PATH", arguments.path, kPathHelp)->required()->type_name("");
  command
      ->add_option(
          "-o,--output", arguments.output,
          "Write into DIR and only read PATH; several captures get a folder each\n"
          "(default: into the capture, where msprof writes; for an archive or export, NAME_export)")
      ->check([](const std::string& folder) { return folder.empty() ? "is empty" : ""; })
      ->type_name("DIR");
  command
      ->add_option("--format", arguments.formats,
                   "Any of csv (summaries), json (timeline), db (SQLite), perfetto,\n"
                   "stacks (torch_npu's, for flame graphs), and analysis or analysis-db\n"
                   "(only the files of msprof --analyze) (default: csv,json,db)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  command->add_option("--only", arguments.only, "Only these keys; `npuprof tables` lists them")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("KEYS");
  command
      ->add_option("--summary-format", arguments.summary_format,
                   "Write summaries as csv or json (default: csv)")
      ->transform(CLI::IsMember({"csv", "json"}, CLI::ignore_case).description(""))
      ->type_name("FORMAT");
  command
      ->add_option("--names", arguments.names,
                   "Name columns as the current msprof does, or as cann8 does (Block Dim)\n"
                   "(default: $NPUPROF_NAMES, or else current)")
      ->take_last()
      ->type_name("RELEASE");
  CLI::Option* gzip = command->add_flag("--gzip", arguments.gzip, "Write the timeline as .json.gz");
  CLI::Option* force = command->add_flag("--force", arguments.forces, kForceHelp);
  command
      ->add_flag("--keep-earlier", arguments.keeps_earlier,
                 "Write beside earlier results and remove none, as msprof does")
      ->excludes(force);
  add_selection_options(*command, arguments.selection);
  command->add_flag("--pretty", arguments.pretty, "Indent MindSpore's JSON files")
      ->excludes(gzip)
      ->group("Frameworks");
  command
      ->add_flag("--with-msprof-files", arguments.with_msprof_files,
                 "Also write msprof's files, as with data_simplification off")
      ->group("Frameworks");
  add_captures_only(*command, arguments);
  add_worker_options(*command, arguments.workers);
  command->footer(std::string("Examples:\n"
                              "  npuprof export PROF_000001_x\n"
                              "  npuprof export runs/ -o results --only op_summary,op_statistic\n"
                              "  npuprof export PROF_000001_x -o results --format perfetto\n\n") +
                  kExitHelp);
  return command;
}

CLI::App* add_check(CLI::App& app, ExportArguments& arguments, bool& as_json) {
  CLI::App* command = app.add_subcommand(
      "check", "Say which runs and ranks there are, and what is damaged or not recorded");
  command->add_option("PATH", arguments.path, kPathHelp)->required()->type_name("");
  command->add_flag("--json", as_json, "Answer in JSON");
  add_captures_only(*command, arguments);
  return command;
}

}  // namespace npuprof::inline app
