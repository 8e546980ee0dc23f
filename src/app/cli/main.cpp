#include <fmt/core.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "app/cli/answer_options.h"
#include "app/cli/archives.h"
#include "app/cli/command_line.h"
#include "app/cli/record_command.h"
#include "app/cli/terminal.h"
#include "app/cli/view_command.h"
#include "app/cli/workers.h"
#include "base/control_group.h"
#include "base/error.h"
#include "base/threads.h"
#include "base/timings.h"

namespace npuprof::inline app {
namespace {

constexpr int kMaxThreads = 1024;

struct ThreadArguments {
  int jobs = 0;
  bool prints_timings = false;
  int sharing_tasks = 1;  // How many of Dask's tasks run on this machine at once.

  int count() const { return jobs > 0 ? jobs : std::max(1, usable_cores() / sharing_tasks); }
};

void add_threads_option(CLI::App& command, ThreadArguments& threads) {
  command
      .add_option("-j,--jobs", threads.jobs,
                  "Threads to use (default: all cores, within the CPU quota)")
      ->check(CLI::Range(1, kMaxThreads).description(""))
      ->type_name("N");
  command.add_flag("--timings", threads.prints_timings,
                   "Print each pass's wall and processor time to standard error");
  command.add_option("--sharing-tasks", threads.sharing_tasks)
      ->check(CLI::PositiveNumber)
      ->group("");
}

// Each file and each rank needs the few megabytes that the one before has freed. If they go back to
// the system in between, up to an eighth of the time goes to page faults.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

// The launcher of a wheel or a bundle hides LD_PRELOAD from our loader. A recorded job needs it.
void restore_preloads() {
  constexpr const char* kHidden = "NPUPROF_HIDDEN_LD_PRELOAD";
  if (const char* preloads = std::getenv(kHidden)) setenv("LD_PRELOAD", preloads, 1);
  unsetenv(kHidden);
}

ExitStatus run(int argc, char** argv) {
  CLI::App app("A profiler for Huawei Ascend NPUs: reads raw captures with no vendor software.",
               "npuprof");
  app.set_version_flag("--version", "npuprof " NPUPROF_VERSION);
  app.require_subcommand(0, 1);
  app.footer(std::string("`npuprof COMMAND --help` explains a command.\n") + kExitHelp);

  ThreadArguments threads;
  bool as_json = false;
  ExportArguments arguments;
  CLI::App* exporting = add_export(app, arguments);
  add_threads_option(*exporting, threads);
  CLI::App* checking = add_check(app, arguments, as_json);
  add_threads_option(*checking, threads);
  CLI::App* listing = app.add_subcommand("tables", "List all that can be exported");
  listing->add_flag("--json", as_json, "Answer in JSON, with the columns")->type_name("");
  AnswerArguments question;
  std::vector<AnswerCommand> answering;
  simulate::Job job;
  CLI::App* simulating = nullptr;
  // Declaring the other commands' options would add a twentieth to the export of a small capture.
  if (argc < 2 || argv[1] != exporting->get_name()) {
    answering = add_answer_commands(app, question);
    for (const AnswerCommand& command : answering) add_threads_option(*command.options, threads);
    simulating = add_simulate(app, arguments.path, job);
    add_record_command(app);
    add_view_command(app);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kDone;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-')
      throw UsageError(fmt::format("there is no command \"{}\"; see --help", argv[1]));
    throw UsageError(std::string(error.what()) + "; see --help");
  }

  require_folder_for_workers(arguments.workers, arguments.path);
  require_folder_for_workers(question.workers, question.path);
  for (const WorkerArguments* workers : {&arguments.workers, &question.workers}) {
    if (workers->needs_dask()) hand_over_to_dask(*workers, argc, argv);
  }
  keep_freed_memory();
  GivenArchives archives;
  if (threads.prints_timings) start_timings();
  const ExitStatus status = ThreadPool(threads.count()).run([&] {
    if (exporting->parsed()) return run_export(arguments);
    if (checking->parsed()) {
      return run_check(archives.open(arguments.path), arguments.captures_only, as_json);
    }
    if (listing->parsed()) return run_tables(as_json);
    if (simulating != nullptr && simulating->parsed()) return run_simulate(arguments.path, job);
    question.path = archives.open(question.path);
    question.other_path = archives.open(question.other_path);
    for (const AnswerCommand& command : answering) {
      if (command.options->parsed()) return command.run(question);
    }
    throw UsageError("give a command, such as export or report; see --help");
  });
  if (threads.prints_timings) fmt::print(stderr, "{}", describe_timings());
  return archives.final_status(status);
}

ExitStatus run_and_report(int argc, char** argv) {
  try {
    const ExitStatus status = run(argc, argv);
    if (std::fflush(stdout) != 0) {
      throw Error("standard output cannot be written: " + describe_errno(errno));
    }
    return status;
  } catch (const UsageError& error) {
    tell("error", error.what());
    return ExitStatus::kWrongUsage;
  } catch (const std::bad_alloc&) {
    tell("error", "out of memory; an export needs about as much as the capture's size");
  } catch (const std::exception& error) {
    tell("error", error.what());
  }
  return ExitStatus::kFailed;
}

}  // namespace
}  // namespace npuprof::inline app

// Debian's cpp-httplib sets up OpenSSL as soon as it is loaded, which costs every command 2 ms and
// 2 MiB. The viewer speaks plain HTTP on the loopback address, so this definition takes that call.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int OPENSSL_init_ssl(uint64_t /*options*/,
                                                               const void* /*settings*/) {
  return 1;
}

int main(int argc, char** argv) {
  // A limit on file size then fails the write, as a full disk does, instead of killing us.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  npuprof::restore_preloads();
  npuprof::configure_threads();
  return static_cast<int>(npuprof::run_and_report(argc, argv));
}
