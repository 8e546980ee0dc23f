#include "collector/late_commands.h"

#include "collector/own_thread.h"

namespace npuprof::collector {
namespace {

constexpr std::chrono::seconds kLongestWait(2);

// Callbacks call the collector, and must not wait for themselves.
thread_local bool is_delivering;

}  // namespace

void LateCommands::send(Modules modules, std::vector<MsprofCommandHandle> commands) {
  auto deliver = [this, modules = std::move(modules), commands = std::move(commands)] {
    is_delivering = true;
    for (const MsprofCommandHandle& command : commands) send_command(modules, command);
    const std::lock_guard lock(mutex_);
    --under_way_;
    delivered_.notify_all();
  };
  const std::lock_guard lock(mutex_);
  start_own_thread("npuprof-module", std::move(deliver)).detach();
  ++under_way_;
  deadline_ = std::chrono::steady_clock::now() + kLongestWait;
}

bool LateCommands::is_settled() {
  const std::lock_guard lock(mutex_);
  return is_delivering || under_way_ == 0 || std::chrono::steady_clock::now() >= deadline_;
}

void LateCommands::wait() {
  if (is_delivering) return;
  std::unique_lock lock(mutex_);
  const auto deadline = deadline_;
  delivered_.wait_until(lock, deadline, [this] { return under_way_ == 0; });
}

}  // namespace npuprof::collector
