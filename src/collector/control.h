// Starts and stops the recording of this process. There is at most one.
#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "collector/failure.h"
#include "collector/late_commands.h"
#include "collector/session.h"

namespace npuprof::collector {

// Only who started a recording stops it.
enum class Owner : uint8_t {
  kNobody,
  kLauncher,
  kInit,
  kAcl,
  kProgram,
  kControlFile,
  kSubscription
};

class Control {
 public:
  // Modules may call back while they are given a command, so it is recursive.
  std::recursive_mutex mutex;
  LateCommands late_commands;

  // All of these need the mutex.
  Owner owner() const { return owner_; }
  Session* session() { return session_.get(); }
  const std::set<uint32_t>& devices() const { return devices_; }
  // The options, with those of `npuprof record` as defaults. Throws if they cannot be used.
  Options complete(JsonObject given) const;
  void start(Owner owner, JsonObject given, bool begins_with_warmup = false);
  void stop(Owner owner);
  void finalize();
  // Ends any recording, without a word to the modules.
  void shut_down();
  void start_awaited();
  void take_over();
  void register_module(uint32_t module, ProfCommandHandle handle);
  // A device is recorded from when the runtime opens it or a program names it.
  void set_device(uint32_t device, bool is_open);
  void watch_control_file(const std::string& path);
  // All subscriptions share one recording, which writes no capture.
  void subscribe(uint32_t model, bool is_graph, uint32_t device, int* descriptor);
  void unsubscribe(uint32_t model);
  // Another tool's command to the modules.
  void pass_on(const MsprofCommandHandle& command);

  // What aclprofInit and the SetConfig calls have said, and how many aclprofStart are not stopped.
  struct {
    bool is_initialised = false;
    JsonObject options;
    uint32_t starts = 0;
    bool is_warming_up = false;
    bool follows_all_devices = false;  // Not only those that aclprofStart named.
  } acl;
  // MsprofInit has asked for a recording of the host's modules, which need no device to start.
  bool is_host_only = false;

  // For a new process, or the child of a fork. These need no mutex.
  static void await_launcher();
  static void reset_after_fork();

 private:
  struct Subscription {
    uint32_t device;
    int descriptor;
    int* given_descriptor;
  };
  using FirstSubscriber = std::pair<uint32_t, Subscribers::Subscriber>;  // With its model.

  void schedule(Owner owner, Options options, int64_t origin_ns);
  void run_later(int64_t due_ns, std::function<void()> action);
  void begin(Options chosen, std::optional<FirstSubscriber> subscriber = std::nullopt);
  void end();
  bool can_start_modules_on(uint32_t device) const;
  bool starts_modules() const;
  void tell_later(Modules modules, bool needs_init);
  void end_subscription(uint32_t model);

  Owner owner_ = Owner::kNobody;
  uint64_t generation_ = 0;  // A timer acts only on the recording that set it.
  std::unique_ptr<Session> session_;
  std::set<uint32_t> devices_;
  std::set<uint32_t> started_devices_;  // Those of them for which the modules have had START.
  std::optional<Options> announced_;    // Modules have had INIT with these, and no FINALIZE.
  std::optional<MsprofCommandHandle> tools_start_;  // For modules that register later.
  std::map<uint32_t, Subscription> subscriptions_;  // By model.
  struct sigaction replaced_action_ {};
  uint64_t watcher_ = 0, watchers_started_ = 0;  // Of the control file. 0 is none.
};

Control& control();

// Runs `work(control())` under the mutex, once late registrants have had their commands.
int32_t controlled(Codes codes, const std::function<void(Control&)>& work) noexcept;
// The same without that wait, for calls that the runtime makes while it boots, and for those that
// send no command.
int32_t controlled_at_once(Codes codes, const std::function<void(Control&)>& work) noexcept;

}  // namespace npuprof::collector
