#include "collector/control.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "collector/domains.h"
#include "collector/files.h"
#include "collector/modules.h"
#include "collector/state.h"
#include "collector/text.h"

uint32_t npuprofMarkState;
uint32_t npuprofCallState;

namespace npuprof::collector {

uint32_t report_state;

namespace {

constexpr int64_t kTimerSliceNs = 100'000'000;
constexpr std::chrono::milliseconds kControlFilePause(200);

std::atomic<Control*> current;
// Children of a program that has taken over leave it at that.
std::atomic<bool> was_taken_over;

JsonObject launcher_options() {
  const char* text = std::getenv(kLaunchOptionsVariable);
  return text == nullptr ? JsonObject() : parse_options(kLaunchOptionsVariable, text);
}

void set_states(Reporting reports, Reporting marks, Reporting calls) {
  set_state(report_state, reports);
  set_state(npuprofMarkState, marks);
  set_state(npuprofCallState, calls);
}

Reporting on_if(bool is_on) { return is_on ? kOn : kOff; }

// Counts how often this thread has taken the mutex of the control.
struct NestedCall {
  static inline thread_local int depth = 0;
  NestedCall() { ++depth; }
  NestedCall(const NestedCall&) = delete;
  NestedCall& operator=(const NestedCall&) = delete;
  ~NestedCall() { --depth; }
};

}  // namespace

Control& control() {
  Control* known = current;
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<Control>();
  return current.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

int32_t controlled_at_once(Codes codes, const std::function<void(Control&)>& work) noexcept {
  return guarded(codes, [&] {
    Control& instance = control();
    const std::lock_guard lock(instance.mutex);
    const NestedCall nested;
    work(instance);
  });
}

int32_t controlled(Codes codes, const std::function<void(Control&)>& work) noexcept {
  // A thread that holds the mutex must not wait, as the late callback may need it.
  if (NestedCall::depth > 0) return controlled_at_once(codes, work);
  return guarded(codes, [&] {
    Control& instance = control();
    std::unique_lock lock(instance.mutex);
    while (!instance.late_commands.is_settled()) {
      lock.unlock();
      instance.late_commands.wait();
      lock.lock();
    }
    const NestedCall nested;
    work(instance);
  });
}

void start_awaited_recording() noexcept {
  if (read_state(report_state) != kAwaited) return;
  controlled_at_once(kMsprofCodes, [](Control& instance) { instance.start_awaited(); });
}

void Control::await_launcher() {
  const bool is_awaited = std::getenv(kLaunchOptionsVariable) != nullptr && !was_taken_over;
  set_states(is_awaited ? kAwaited : kOff, is_awaited ? kAwaited : kOff, kOff);
}

// The parent's threads are gone and may have held anything, so its objects are left as they are.
void Control::reset_after_fork() {
  static std::atomic<Control*> abandoned;  // Keeps it reachable for leak checkers.
  abandoned = current.exchange(nullptr);
  requests.writing_process = requests.slow_step_ns = 0;
  reset_buffers_after_fork();
  await_launcher();
}

Options Control::complete(JsonObject given) const {
  JsonObject defaults = launcher_options();
  for (const char* name :
       {"delay", "duration", "flight_seconds", "flight_signal", "slow_step_ms"}) {
    defaults.erase(name);
  }
  // The two lists exclude each other, and mean nothing without marks.
  const auto marks = given.find("msproftx");
  if (given.contains("mstx_domain_include") || given.contains("mstx_domain_exclude") ||
      (marks != given.end() && marks->second.text == "off")) {
    defaults.erase("mstx_domain_include");
    defaults.erase("mstx_domain_exclude");
  }
  given.merge(defaults);
  Options options = read_options(std::move(given));
  if (options.host.contains("osrt") && dlsym(RTLD_DEFAULT, "npuprofIsPreloaded") == nullptr) {
    throw UsageError(
        "host_sys: osrt is allowed only under `npuprof record`, or with libnpuprof_preload.so in "
        "LD_PRELOAD");
  }
  return options;
}

void Control::start(Owner owner, JsonObject given, bool begins_with_warmup) {
  Options options = complete(std::move(given));
  options.begins_with_warmup = begins_with_warmup;
  take_over();
  if (owner_ != Owner::kNobody) throw Error("a recording is already under way in this process");
  schedule(owner, std::move(options), monotonic_ns());
}

void Control::start_awaited() {
  if (read_state(report_state) != kAwaited) return;
  // Other threads wait for the mutex meanwhile, so none of their reports is lost.
  struct NoLongerAwaited {
    ~NoLongerAwaited() {
      if (read_state(report_state) == kAwaited) set_states(kOff, kOff, kOff);
    }
  } const afterwards;
  if (owner_ != Owner::kNobody) return;
  const char* launch = std::getenv(kLaunchTimeVariable);
  // The job has not asked for this recording, so its call must not fail with it.
  guarded(kMsprofCodes, [&] {
    schedule(Owner::kLauncher, read_options(launcher_options()),
             to_number<int64_t>(launch == nullptr ? "" : launch).value_or(monotonic_ns()));
  });
}

void Control::take_over() {
  was_taken_over = true;
  if (read_state(report_state) == kAwaited) set_states(kOff, kOff, kOff);
  stop(Owner::kLauncher);
}

void Control::schedule(Owner owner, Options options, int64_t origin_ns) {
  // The job may change its directory.
  options.output = std::filesystem::absolute(options.output).lexically_normal();
  require_length("output", options.output, sizeof(MsprofCommandHandleParams::path) - 1);
  require_writable(options.output);
  const int64_t begin_ns = origin_ns + options.delay_ns;
  const int64_t end_ns = options.duration_ns == 0 ? INT64_MAX : begin_ns + options.duration_ns;
  if (end_ns <= monotonic_ns() && owner == Owner::kLauncher) return;
  const auto begin_and_time = [this, end_ns, options = std::move(options)] {
    begin(options);
    if (end_ns != INT64_MAX) run_later(end_ns, [this] { end(); });
  };
  owner_ = owner;
  try {
    if (begin_ns > monotonic_ns()) return run_later(begin_ns, begin_and_time);
    begin_and_time();
  } catch (...) {
    stop(owner);
    throw;
  }
}

void Control::run_later(int64_t due_ns, std::function<void()> action) {
  const auto wait_and_act = [this, due_ns, action = std::move(action), generation = generation_] {
    for (bool is_done = false; !is_done;) {
      std::this_thread::sleep_for(
          std::chrono::nanoseconds(std::min(due_ns - monotonic_ns(), kTimerSliceNs)));
      controlled(kMsprofCodes, [&](Control& /*this one*/) {
        is_done = generation != generation_ || monotonic_ns() >= due_ns;
        if (is_done && generation == generation_) action();
      });
    }
  };
  start_own_thread("npuprof-timer", wait_and_act).detach();
}

void Control::begin(Options chosen, std::optional<FirstSubscriber> subscriber) {
  session_ = std::make_unique<Session>(std::move(chosen));
  if (subscriber) session_->subscribe(subscriber->first, subscriber->second);
  const Options options = session_->options();
  static std::atomic<bool> has_told;
  if (!driver().is_present() && owner_ != Owner::kLauncher && !has_told.exchange(true)) {
    tell("note", "found no NPU driver, so only the host is recorded");
  }
  devices_ = options.devices.empty() ? open_devices() : options.devices;
  for (const uint32_t device : devices_) {
    session_->open_device(device);
    if (can_start_modules_on(device)) started_devices_.insert(device);
  }
  if (options.flight_signal != 0) {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { requests.dump = true; };
    action.sa_flags = SA_RESTART;
    sigaction(options.flight_signal, &action, &replaced_action_);
  }
  choose_domains(options);
  choose_operator_types(options.operator_types);
  set_states(kOn, on_if(options.has(PROF_MSPROFTX_MASK)), on_if(options.host.contains("osrt")));
  tools_start_.reset();
  const auto modules = callbacks();
  const bool needs_init = !std::exchange(announced_, options);
  // The launcher's recording begins inside any call at all, also one from a runtime that is
  // booting.
  if (owner_ == Owner::kLauncher) return tell_later(modules, needs_init);
  if (needs_init) send_command(modules, make_command(PROF_COMMANDHANDLE_TYPE_INIT, options));
  if (!starts_modules()) return;
  send_command(modules, make_command(PROF_COMMANDHANDLE_TYPE_START, options, started_devices_));
}

// The runtime passes a START on to the device, which it must have opened before. A subscription's
// device has a model loaded.
bool Control::can_start_modules_on(uint32_t device) const {
  return !driver().is_present() || owner_ == Owner::kSubscription ||
         open_devices().contains(device);
}

// As in CANN, there is no START or STOP without a device, unless only the host is recorded.
bool Control::starts_modules() const {
  return session_ && (!started_devices_.empty() || is_host_only || !driver().is_present());
}

void Control::tell_later(Modules modules, bool needs_init) {
  std::vector<MsprofCommandHandle> commands;
  if (tools_start_) {
    commands.push_back(*tools_start_);
  } else if (announced_) {
    if (needs_init) commands.push_back(make_command(PROF_COMMANDHANDLE_TYPE_INIT, *announced_));
    if (starts_modules()) {
      commands.push_back(
          make_command(PROF_COMMANDHANDLE_TYPE_START, *announced_, started_devices_));
    }
  }
  if (modules.empty() || commands.empty()) return;
  late_commands.send(std::move(modules), std::move(commands));
  // Handlers run in reverse order, so this one comes before the module's objects are destroyed.
  (void)std::atexit([] { control().late_commands.wait(); });
}

void Control::end() {
  if (!session_) return;
  const Options options = session_->options();
  // Modules report what they have kept back as they stop.
  const bool has_started_modules = starts_modules();
  const std::set<uint32_t> started = std::exchange(started_devices_, {});
  devices_.clear();
  if (has_started_modules) {
    send_command(callbacks(), make_command(PROF_COMMANDHANDLE_TYPE_STOP, options, started));
  }
  choose_operator_types({});
  set_states(kOff, kOff, kOff);
  session_.reset();
  // A late signal must not kill the job, so ours stays in place of the default.
  if (options.flight_signal != 0 && replaced_action_.sa_handler != SIG_DFL) {
    sigaction(options.flight_signal, &replaced_action_, nullptr);
  }
}

void Control::stop(Owner owner) {
  if (owner_ != owner) return;
  owner_ = Owner::kNobody;
  ++generation_;
  end();
}

void Control::finalize() {
  stop(Owner::kInit);
  stop(Owner::kControlFile);
  watcher_ = 0;
  is_host_only = false;
  if (owner_ != Owner::kNobody || !announced_) return;
  send_command(callbacks(),
               make_command(PROF_COMMANDHANDLE_TYPE_FINALIZE, *std::exchange(announced_, {})));
}

void Control::shut_down() {
  ++generation_;
  owner_ = Owner::kNobody;
  watcher_ = 0;
  subscriptions_.clear();
  started_devices_.clear();
  set_states(kOff, kOff, kOff);
  session_.reset();
}

void Control::register_module(uint32_t module, ProfCommandHandle handle) {
  start_awaited();
  if (!add_callback(module, handle)) return;
  // The runtime gives up its boot if registering fails, which a lack of threads must not cause.
  guarded(kMsprofCodes, [&] { tell_later({{module, handle}}, true); });
}

void Control::set_device(uint32_t device, bool is_open) {
  if (!session_) return;
  const Options options = session_->options();
  if (is_open) {
    devices_.insert(device);
    session_->open_device(device);
    if (!can_start_modules_on(device) || !started_devices_.insert(device).second) return;
    send_command(callbacks(), make_command(PROF_COMMANDHANDLE_TYPE_START, options, {device}));
  } else {
    devices_.erase(device);
    if (started_devices_.erase(device) > 0) {
      send_command(callbacks(), make_command(PROF_COMMANDHANDLE_TYPE_STOP, options, {device}));
    }
    if (session_) session_->close_device(device);
  }
}

void Control::subscribe(uint32_t model, bool is_graph, uint32_t device, int* descriptor) {
  if (acl.is_initialised) {
    throw Refusal(ACL_ERROR_PROF_API_CONFLICT, "a subscription must come after aclprofFinalize");
  }
  if (subscriptions_.contains(model)) {
    throw Refusal(ACL_ERROR_PROF_REPEAT_SUBSCRIBE, concat("model ", model, " has a subscription"));
  }
  if (!driver().is_present()) {
    throw Error(concat("a subscription needs the NPU's driver (", driver().absence, ')'));
  }
  take_over();
  if (owner_ != Owner::kNobody && owner_ != Owner::kSubscription) {
    throw Refusal(ACL_ERROR_PROF_ALREADY_RUN, "a recording is already under way in this process");
  }
  const Subscribers::Subscriber subscriber{*descriptor, device_timer_khz(device), is_graph};
  if (owner_ == Owner::kNobody) {
    Options options = read_options(
        {{"ascendcl", {"off"}}, {"aic_metrics", {"none"}}, {"devices", {concat(device)}}});
    options.is_subscription = true;
    owner_ = Owner::kSubscription;
    try {
      begin(std::move(options), std::pair(model, subscriber));
    } catch (...) {
      stop(Owner::kSubscription);
      throw;
    }
  } else {
    session_->subscribe(model, subscriber);
    set_device(device, true);
  }
  subscriptions_[model] = {device, *descriptor, descriptor};
  if (session_ && session_->has_device(device)) return;
  end_subscription(model);
  throw Error(concat("device ", device, " cannot be recorded"));
}

void Control::end_subscription(uint32_t model) {
  const uint32_t device = subscriptions_.extract(model).mapped().device;
  if (subscriptions_.empty()) return stop(Owner::kSubscription);
  const auto shares_device = [&](const auto& other) { return other.second.device == device; };
  if (std::any_of(subscriptions_.begin(), subscriptions_.end(), shares_device)) {
    session_->flush_device(device);
  } else {
    set_device(device, false);
  }
  session_->unsubscribe(model);
}

void Control::unsubscribe(uint32_t model) {
  if (!subscriptions_.contains(model)) {
    throw Refusal(ACL_ERROR_INVALID_MODEL_ID, concat("model ", model, " has no subscription"));
  }
  const Subscription ended = subscriptions_.at(model);
  end_subscription(model);
  for (const auto& [other_model, other] : subscriptions_) {
    if (other.descriptor == ended.descriptor) return;
  }
  // Programs count on this: their reader ends with the pipe.
  close(ended.descriptor);
  *ended.given_descriptor = -1;
}

void Control::pass_on(const MsprofCommandHandle& command) {
  start_awaited();
  if (session_) throw Error("a tool's command would change the recording that is under way");
  tools_start_.reset();
  if (command.type == PROF_COMMANDHANDLE_TYPE_START) tools_start_ = command;
  send_command(callbacks(), command);
}

void Control::watch_control_file(const std::string& path) {
  if (watcher_ != 0) return;
  watcher_ = ++watchers_started_;
  const auto watch = [this, own = watcher_, path = std::filesystem::absolute(path).string()] {
    std::string seen;
    for (bool is_wanted = true; is_wanted; std::this_thread::sleep_for(kControlFilePause)) {
      const std::string text = read_file(path);
      controlled(kMsprofCodes, [&](Control& /*this one*/) {
        is_wanted = watcher_ == own;
        if (!is_wanted || std::exchange(seen, text) == text) return;
        stop(Owner::kControlFile);
        if (!text.empty()) start(Owner::kControlFile, parse_options(path, text));
      });
    }
  };
  start_own_thread("npuprof-watch", watch).detach();
}

}  // namespace npuprof::collector
