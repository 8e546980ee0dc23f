#include "collector/record/launch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <functional>

#include "base/descriptor.h"
#include "base/error.h"
#include "collector/clock.h"
#include "collector/options.h"

namespace npuprof::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreload = "libnpuprof_preload.so";
constexpr const char* kCollector = "libnpuprof_collector.so";
constexpr std::array kPassedSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

fs::path find_libraries() {
  fs::path folder = fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib";
  if (fs::exists(folder / kPreload)) return folder;
  throw Error(fmt::format("{}: is missing; build or install it with npuprof",
                          (folder / kPreload).native()));
}

void extend(const char* variable, const std::string& item) {
  const char* before = std::getenv(variable);
  const bool is_set = before != nullptr && *before != '\0';
  setenv(variable, (is_set ? fmt::format("{}:{}", before, item) : item).c_str(), 1);
}

void prepare_environment(const fs::path& libraries, const std::string& options) {
  // LD_PRELOAD cannot hold a space.
  const bool needs_search = libraries.native().find(' ') != std::string::npos;
  if (needs_search) extend("LD_LIBRARY_PATH", libraries);
  // As a mere dependency of the first, the collector would come after the program's own libraries,
  // and so after CANN's.
  for (const char* name : {kPreload, kCollector}) {
    extend("LD_PRELOAD", needs_search ? fs::path(name) : libraries / name);
  }
  setenv("MSTX_INJECTION_PATH", (libraries / kCollector).c_str(), 1);
  setenv(collector::kLaunchOptionsVariable, options.c_str(), 1);
  setenv(collector::kLaunchPidVariable, std::to_string(getpid()).c_str(), 1);
  setenv(collector::kLaunchTimeVariable, std::to_string(collector::monotonic_ns()).c_str(), 1);
}

int wait_and_pass_signals(pid_t child, const sigset_t& awaited) {
  for (int status = 0;;) {
    siginfo_t signal{};
    if (sigwaitinfo(&awaited, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD) {
      // The terminal's keys signal the whole group, so the command has had those.
      const bool is_from_keys =
          signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
      if (!is_from_keys) kill(child, signal.si_signo);
    } else if (waitpid(child, &status, WNOHANG) == child) {
      return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
}

// No other thread runs yet, so the child may allocate, and blocked signals stay blocked.
Outcome launch(const std::vector<std::string>& command,
               const std::function<void()>& prepare_child) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("no pipe: " + describe_errno(errno));
  const Descriptor failures(ends[0]);

  sigset_t awaited, before;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (const int signal : kPassedSignals) sigaddset(&awaited, signal);
  (void)std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  const pid_t child = fork();
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    (void)std::signal(SIGXFSZ, SIG_DFL);
    prepare_child();
    execvp(words.front(), words.data());
    const int code = errno;
    [[maybe_unused]] const ssize_t written = write(ends[1], &code, sizeof code);
    _exit(code == ENOENT ? 127 : 126);
  }
  if (child < 0) throw Error("no process can be started: " + describe_errno(errno));
  close(ends[1]);
  int code = 0;
  const bool has_failed = read(failures.number(), &code, sizeof code) > 0;
  const int status = wait_and_pass_signals(child, awaited);
  // A late request for a dump must not end the export.
  for (const int signal : {SIGUSR1, SIGUSR2}) (void)std::signal(signal, SIG_IGN);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return {child, status,
          has_failed ? fmt::format("{}: cannot be run: {}", command.front(), describe_errno(code))
                     : ""};
}

}  // namespace

Outcome launch_with_collector(const std::vector<std::string>& command,
                              const collector::JsonObject& options) {
  const fs::path libraries = find_libraries();
  return launch(command, [&] { prepare_environment(libraries, collector::to_json(options)); });
}

Outcome launch_with_environment(const std::vector<std::string>& command,
                                std::vector<std::string> environment) {
  std::vector<char*> variables(environment.size() + 1);
  for (size_t index = 0; index < environment.size(); ++index) {
    variables[index] = environment[index].data();
  }
  return launch(command, [&] { environ = variables.data(); });
}

}  // namespace npuprof::record
