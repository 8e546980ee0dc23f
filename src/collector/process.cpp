// What happens as the process starts, forks and ends.
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "collector/control.h"
#include "collector/state.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

bool is_launched_process() {
  const char* pid = std::getenv(kLaunchPidVariable);
  return pid != nullptr && to_number<pid_t>(pid) == getpid();
}

[[gnu::constructor]] void on_load() {
  const auto lock = [] { names().mutex().lock(); };
  const auto unlock = [] { names().mutex().unlock(); };
  pthread_atfork(lock, unlock, [] {
    names().mutex().unlock();
    Control::reset_after_fork();
  });
  Control::await_launcher();
  // Its children are recorded only if they use the library, so a shell's commands cost nothing.
  if (is_launched_process()) start_awaited_recording();
}

// The job's modules may be gone by now, so they get no command.
[[gnu::destructor]] void on_exit_of_process() {
  controlled(kMsprofCodes, [](Control& instance) { instance.shut_down(); });
}

}  // namespace
}  // namespace npuprof::collector

void npuprofBeforeExit() {
  using npuprof::collector::requests;
  constexpr timespec kPause{0, 2'000'000};
  constexpr int kMaxPauses = 1000;
  // A child of vfork shares our memory, but not the recording.
  if (requests.writing_process != getpid()) return;
  npuprof::collector::set_state(npuprofCallState, npuprof::collector::kOff);
  requests.exit = true;
  for (int count = 0; count < kMaxPauses && requests.writing_process != 0; ++count) {
    nanosleep(&kPause, nullptr);
  }
}
