#include "app/cli/record_command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/missing_kernels.h"
#include "app/cli/record_flags.h"
#include "app/cli/terminal.h"
#include "base/control_group.h"
#include "base/error.h"
#include "base/threads.h"
#include "collector/files.h"
#include "collector/record/launch.h"
#include "collector/record/leftovers.h"
#include "collector/record/msprof.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

struct RecordArguments {
  fs::path output;
  std::vector<std::string> command;
  RecordFlags flags;
  std::string collector;  // Empty for msprof where there is one, and otherwise ours.
  bool skips_export = false;
};

// How the command ended, and what to tell the user if it left no capture.
struct RecordedRun {
  record::Outcome outcome;
  std::string why_no_capture;
};

std::set<fs::path> folders_in(const fs::path& folder) {
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("PROF_") || name.ends_with("_ascend_pt") || name.ends_with("_ascend_ms")) {
      folders.insert(entry.path());
    }
  }
  return folders;
}

RecordedRun record_with_collector(const RecordArguments& arguments,
                                  const collector::JsonObject& options,
                                  const std::set<fs::path>& earlier) {
  const record::Outcome outcome = record::launch_with_collector(arguments.command, options);
  if (outcome.failure.empty()) record::remove_leftovers(arguments.output, outcome.process, earlier);
  return {outcome,
          "the command ended before --delay, was a flight recording without a dump, chose its own "
          "output folder, or is statically linked or setuid"};
}

RecordedRun record_with_msprof(const RecordArguments& arguments, const fs::path& program,
                               const std::vector<std::string>& words) {
  std::optional<record::MsprofRun> msprof;
  try {
    msprof.emplace(program, words);
  } catch (const Error& error) {
    throw Error(fmt::format("{}; --collector npuprof records without it", error.what()));
  }
  for (const std::string& warning : msprof->warnings()) tell("warning", "msprof: " + warning);
  const record::Outcome outcome =
      record::launch_with_environment(arguments.command, msprof->environment());
  const std::vector<std::string> errors = msprof->finish();
  return {outcome,
          "msprof records only a process that opens an NPU, and only after --delay; --collector "
          "npuprof also records a process without an NPU" +
              (errors.empty() ? "" : fmt::format(" (msprof said: {})", errors.front()))};
}

// Gives the worst status.
int export_new_folders(const RecordArguments& arguments, const std::vector<fs::path>& folders) {
  int status = 0;
  for (const fs::path& folder : folders) {
    // A program's own handler may have done it.
    if (arguments.skips_export || fs::exists(folder / "ASCEND_PROFILER_OUTPUT")) continue;
    try {
      const ExitStatus result = run_export({.path = folder, .with_msprof_files = true});
      if (status == 0) status = static_cast<int>(result);
    } catch (const Error& error) {
      tell("error", error.what());
      status = static_cast<int>(ExitStatus::kFailed);
    }
  }
  const auto level = arguments.flags.find("task-time");
  if (level != arguments.flags.end() && level->second == "off") return status;
  for (const std::string& line : explain_missing_kernels(folders)) {
    tell("warning", line);
    if (status == 0) status = static_cast<int>(ExitStatus::kLostData);
  }
  return status;
}

int run_record(const RecordArguments& arguments) {
  const std::optional<fs::path> msprof =
      arguments.collector == "npuprof" ? std::nullopt : record::find_msprof();
  if (!msprof && arguments.collector == "msprof") {
    throw UsageError("--collector msprof: CANN's msprof is not on PATH; run its set_env.sh first");
  }
  // Wrong flags are refused before any folder is made.
  std::vector<std::string> words;
  collector::JsonObject options;
  if (msprof) {
    words = words_for_msprof(arguments.flags, arguments.output);
  } else {
    options = options_for_collector(arguments.flags, arguments.output);
  }
  collector::require_writable(arguments.output);
  const std::set<fs::path> earlier = folders_in(arguments.output);
  const auto [outcome, why_no_capture] = msprof
                                             ? record_with_msprof(arguments, *msprof, words)
                                             : record_with_collector(arguments, options, earlier);
  if (!outcome.failure.empty()) {
    tell("error", outcome.failure);
    return outcome.status;
  }
  std::vector<fs::path> folders;
  for (const fs::path& folder : folders_in(arguments.output)) {
    if (!earlier.contains(folder)) folders.push_back(folder);
  }
  if (folders.empty()) {
    tell("note",
         fmt::format("{} has no new capture: {}", arguments.output.native(), why_no_capture));
  }
  const int export_status =
      ThreadPool(usable_cores()).run([&] { return export_new_folders(arguments, folders); });
  return outcome.status != 0 ? outcome.status : export_status;
}

}  // namespace

void add_record_command(CLI::App& app) {
  const auto arguments = std::make_shared<RecordArguments>();
  CLI::App* command =
      app.add_subcommand("record", "Run a command, record it, and export the capture");
  command->add_option("COMMAND", arguments->command, "The program and its arguments, after --")
      ->required()
      ->type_name("");
  command->add_option("-o,--output", arguments->output, "The folder for captures")
      ->required()
      ->check([](const std::string& folder) { return folder.empty() ? "is empty" : ""; })
      ->type_name("DIR");
  command->add_flag("--no-export", arguments->skips_export, "Leave the raw capture only");
  command
      ->add_option("--collector", arguments->collector,
                   "msprof (CANN's; the default where it is on PATH) or npuprof")
      ->check(CLI::IsMember({"msprof", "npuprof"}).description(""))
      ->type_name("NAME");
  add_record_flags(*command, arguments->flags);
  command->positionals_at_end();
  command->footer(
      "Example:\n  npuprof record -o run --host-sys=cpu,mem -- python train.py\n\n"
      "Exit status: the command's; if that is 0, the export's, or 3 if a device was\n"
      "recorded but no kernel.");
  command->callback([arguments] { std::exit(run_record(*arguments)); });
}

}  // namespace npuprof::inline app
