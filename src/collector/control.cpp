#include "collector/control.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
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

}  // namespace

Control& control() {
  Control* known = current;
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<Control>();
  return current.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

int32_t controlled(Codes codes, const std::function<void(Control&)>& work) noexcept {
  return guarded(codes, [&] {
    Control& instance = control();
    const std::lock_guard lock(instance.mutex);
    work(instance);
  });
}

void start_awaited_recording() noexcept {
  controlled(kMsprofCodes, [](Control& instance) { instance.start_awaited(); });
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

void Control::start(Owner owner, JsonObject given) {
  Options options = complete(std::move(given));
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
  schedule(Owner::kLauncher, read_options(launcher_options()),
           to_number<int64_t>(launch == nullptr ? "" : launch).value_or(monotonic_ns()));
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
    for (;;) {
      std::this_thread::sleep_for(
          std::chrono::nanoseconds(std::min(due_ns - monotonic_ns(), kTimerSliceNs)));
      const std::lock_guard lock(mutex);
      if (generation != generation_) return;
      if (monotonic_ns() >= due_ns) return action();
    }
  };
  start_own_thread("npuprof-timer", wait_and_act).detach();
}

void Control::begin(Options chosen, std::optional<FirstSubscriber> subscriber) {
  session_ = std::make_unique<Session>(std::move(chosen), subscriber.has_value());
  if (subscriber) session_->subscribe(subscriber->first, subscriber->second);
  const Options options = session_->options();
  static std::atomic<bool> has_told;
  if (!driver().is_present() && owner_ != Owner::kLauncher && !has_told.exchange(true)) {
    tell("note", "found no NPU driver, so only the host is recorded");
  }
  devices_ = options.devices.empty() ? open_devices() : options.devices;
  for (const uint32_t device : devices_) session_->open_device(device);
  if (options.flight_signal != 0) {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { requests.dump = true; };
    action.sa_flags = SA_RESTART;
    sigaction(options.flight_signal, &action, &replaced_action_);
  }
  choose_domains(options);
  set_states(kOn, on_if(options.has(PROF_MSPROFTX_MASK)), on_if(options.host.contains("osrt")));
  tools_start_.reset();
  const auto modules = callbacks();
  if (!std::exchange(announced_, options)) {
    send_command(modules, PROF_COMMANDHANDLE_TYPE_INIT, options, {});
  }
  send_command(modules, PROF_COMMANDHANDLE_TYPE_START, options, devices_);
}

void Control::end() {
  if (!session_) return;
  const Options options = session_->options();
  // Modules report what they have kept back as they stop.
  send_command(callbacks(), PROF_COMMANDHANDLE_TYPE_STOP, options, std::exchange(devices_, {}));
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
  if (owner_ != Owner::kNobody || !announced_) return;
  send_command(callbacks(), PROF_COMMANDHANDLE_TYPE_FINALIZE, *std::exchange(announced_, {}), {});
}

void Control::shut_down() {
  ++generation_;
  owner_ = Owner::kNobody;
  watcher_ = 0;
  subscriptions_.clear();
  set_states(kOff, kOff, kOff);
  session_.reset();
}

void Control::register_module(uint32_t module, ProfCommandHandle handle) {
  start_awaited();
  if (!add_callback(module, handle)) return;
  if (tools_start_) return send_command({{module, handle}}, MsprofCommandHandle(*tools_start_));
  if (!announced_) return;
  const Options options = *announced_;
  send_command({{module, handle}}, PROF_COMMANDHANDLE_TYPE_INIT, options, {});
  if (session_) send_command({{module, handle}}, PROF_COMMANDHANDLE_TYPE_START, options, devices_);
}

void Control::set_device(uint32_t device, bool is_open) {
  if (!session_ || devices_.contains(device) == is_open) return;
  const Options options = session_->options();
  if (is_open) {
    devices_.insert(device);
    session_->open_device(device);
    send_command(callbacks(), PROF_COMMANDHANDLE_TYPE_START, options, {device});
  } else {
    devices_.erase(device);
    send_command(callbacks(), PROF_COMMANDHANDLE_TYPE_STOP, options, {device});
    if (session_) session_->close_device(device);
  }
}

void Control::subscribe(uint32_t model, uint32_t device, int* descriptor) {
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
  const Subscribers::Subscriber subscriber{*descriptor, device_timer_khz(device)};
  if (owner_ == Owner::kNobody) {
    Options options = read_options(
        {{"ascendcl", {"off"}}, {"aic_metrics", {"none"}}, {"devices", {concat(device)}}});
    options.switches |= PROF_OP_DETAIL_MASK;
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
    for (std::string seen;; std::this_thread::sleep_for(kControlFilePause)) {
      const std::string text = read_file(path);
      const std::lock_guard lock(mutex);
      if (watcher_ != own) return;
      if (std::exchange(seen, text) == text) continue;
      stop(Owner::kControlFile);
      if (text.empty()) continue;
      guarded(kMsprofCodes, [&] { start(Owner::kControlFile, parse_options(path, text)); });
    }
  };
  start_own_thread("npuprof-watch", watch).detach();
}

}  // namespace npuprof::collector
