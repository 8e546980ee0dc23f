#include "app/cli/view_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "app/answers/memory_budget.h"
#include "app/cli/archives.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "app/server/http.h"
#include "base/control_group.h"
#include "base/error.h"
#include "base/threads.h"

namespace npuprof::inline app {
namespace {

struct ViewArguments {
  std::vector<std::filesystem::path> paths;
  uint16_t port = 0;
  uint64_t budget_bytes = default_budget_bytes();
  bool has_no_browser = false;
  std::string language;
};

// Without a display, xdg-open would start a text browser in our terminal.
void open_browser(const std::string& url) {
  if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) return;
  const std::string command = fmt::format("setsid xdg-open '{}' </dev/null >/dev/null 2>&1", url);
  std::thread opener = try_start_thread([command] {
    if (std::system(command.c_str()) != 0) tell("note", "no browser could be opened");
  });
  opener.joinable() ? opener.detach() : tell("note", "no browser could be opened");
}

void run_view(const ViewArguments& arguments) {
  if (!server::has_page()) {
    throw Error(
        "this build has no viewer: its page needs Node.js and npm. Install them, and build or "
        "install npuprof again");
  }
  GivenArchives archives;
  std::vector<Run> jobs;
  for (const std::filesystem::path& path : arguments.paths) {
    Inputs found = find_inputs(archives.open(path));
    tell_left_out(found);
    for (Run& run : found.runs) {
      if (arguments.paths.size() > 1) run.name = run.name == "." ? path : path / run.name;
    }
    std::ranges::move(found.runs, std::back_inserter(jobs));
  }
  ThreadPool pool(usable_cores(), server::kConnectionThreads + 1);
  server::RankCache cache(std::move(jobs), arguments.budget_bytes, pool);
  // Nothing is being written, so there is no reason to wait for a load or a query.
  for (const int signal : {SIGINT, SIGTERM}) (void)std::signal(signal, [](int) { _exit(0); });
  server::serve(cache, pool, arguments.port, [&](std::string url, int port) {
    if (!arguments.language.empty()) url += "&lang=" + arguments.language;
    fmt::print("{}\n", url);
    (void)std::fflush(stdout);
    if (std::getenv("SSH_CONNECTION") != nullptr) {
      tell("note", fmt::format("on your own machine, run `ssh -N -L {0}:127.0.0.1:{0} THIS_HOST`, "
                               "then open the address there",
                               port));
    } else if (!arguments.has_no_browser) {
      open_browser(url);
    }
    cache.open(0, "");
  });
}

}  // namespace

void add_view_command(CLI::App& app) {
  const auto arguments = std::make_shared<ViewArguments>();
  CLI::App* command = app.add_subcommand("view", "Show the timeline and the answers in a browser");
  command
      ->add_option("PATH", arguments->paths,
                   "A raw capture, an export, or a folder above several; give two to compare them")
      ->required()
      ->type_name("");
  command->add_option("--port", arguments->port, "Listen on this port (default: a free one)")
      ->type_name("N");
  command
      ->add_option("--memory", arguments->budget_bytes,
                   "The budget for open ranks, such as 8G (default: half the memory)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  command
      ->add_option("--lang", arguments->language, "en, or zh for Chinese (default: the browser's)")
      ->transform(CLI::IsMember({"en", "zh"}, CLI::ignore_case).description(""))
      ->type_name("WORD");
  command->add_flag("--no-browser", arguments->has_no_browser, "Only print the address");
  command->footer(
      "It listens on 127.0.0.1 until Ctrl-C. Whoever has the address can read the captures.\n\n"
      "Examples:\n"
      "  npuprof view runs/today\n"
      "  npuprof view runs/yesterday runs/today --port 8700 --no-browser");
  command->callback([arguments] { run_view(*arguments); });
}

}  // namespace npuprof::inline app
