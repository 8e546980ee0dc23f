// The Msprof calls that start and stop, and npuprof's own.
#include <cstring>

#include "collector/control.h"
#include "collector/modules.h"
#include "collector/runtime.h"
#include "collector/state.h"
#include "collector/text.h"
#include "collector/tool.h"

namespace npuprof::collector {
namespace {

constexpr const char* kUsualControlFile = "npuprof_dynamic.json";

// For text that a call returns.
thread_local std::array<char, 4096> returned_text;

char* keep_for_caller(std::string_view text) {
  returned_text[text.copy(returned_text.data(), returned_text.size() - 1)] = '\0';
  return returned_text.data();
}

template <size_t Bytes>
std::string_view text_in(std::string_view name, const char (&field)[Bytes]) {
  const std::string_view text(field, strnlen(field, Bytes));
  require_length(name, text, Bytes - 1);
  return text;
}

template <class Data>
const Data& data_of(const void* data, uint32_t length, std::string_view type) {
  if (data == nullptr || length != sizeof(Data)) {
    throw UsageError(concat("the data must be an ", type, " of ", sizeof(Data), " bytes"));
  }
  return *static_cast<const Data*>(data);
}

JsonObject options_of_engine(const MsprofGeOptions& engine) {
  JsonObject options = parse_options("options", text_in("options", engine.options));
  const std::string_view job = text_in("jobId", engine.jobId);
  if (!job.empty()) options["job_id"].text = job;
  return options;
}

JsonObject options_of_acl_json(const void* data, uint32_t length) {
  if (data == nullptr) throw UsageError("acl.json: the data is null");
  const auto* text = static_cast<const char*>(data);
  JsonObject options = parse_options("acl.json", {text, strnlen(text, length)});
  const auto entry = options.extract("switch");
  const std::string value = entry.empty() ? "off" : entry.mapped().text;
  if (value == "off") throw Refusal(MSPROF_ERROR_ACL_JSON_OFF, "acl.json: switch is off");
  if (value != "on") throw UsageError("switch: must be on or off");
  return options;
}

JsonObject options_of_config(const MsprofConfig& config) {
  JsonObject options = options_of_switches(config.profSwitch, config.metrics);
  if (config.devNums > MSPROF_MAX_DEV_NUM) throw UsageError("devNums: must be at most 64");
  options["devices"].text =
      join(std::vector(config.devIdList, config.devIdList + config.devNums), ",");
  if (config.storageLimit != 0) options["storage_limit"].text = concat(config.storageLimit, "MB");
  if (config.dumpPath[0] != '\0') options["output"].text = text_in("dumpPath", config.dumpPath);
  if (config.sampleConfig[0] != '\0') {
    options.merge(parse_options("sampleConfig", text_in("sampleConfig", config.sampleConfig)));
  }
  return options;
}

void initialise(Control& control, uint32_t data_type, const void* data, uint32_t length) {
  if (data_type == MSPROF_CTRL_INIT_DYNA || data_type == MSPROF_CTRL_INIT_ACL_ENV) {
    control.start_awaited();
    const char* mode = std::getenv("PROFILING_MODE");
    const char* file = std::getenv("NPUPROF_DYNAMIC_FILE");
    if (mode == nullptr || std::string_view(mode) != "dynamic") return;
    return control.watch_control_file(file == nullptr ? kUsualControlFile : file);
  }
  JsonObject options;
  if (data_type == MSPROF_CTRL_INIT_GE_OPTIONS) {
    options = options_of_engine(data_of<MsprofGeOptions>(data, length, "MsprofGeOptions"));
  } else if (data_type == MSPROF_CTRL_INIT_ACL_JSON) {
    options = options_of_acl_json(data, length);
  } else if (data_type == MSPROF_CTRL_INIT_PURE_CPU) {
    options = options_of_config(data_of<MsprofConfig>(data, length, "MsprofConfig"));
  } else {
    throw UsageError(
        concat("MsprofInit: type ", data_type, " is not allowed; give 0, 1, 2, 5 or 255"));
  }
  // The runtime and the graph engine both initialise, and the first decides.
  if (control.owner() == Owner::kInit) return (void)control.complete(options);
  control.is_host_only = data_type == MSPROF_CTRL_INIT_PURE_CPU;
  control.start(Owner::kInit, options);
}

void require_device(uint32_t device) {
  if (device < MSPROF_MAX_DEV_NUM) return;
  throw Error(concat("device ", device, " is not allowed; give 0 to 63"));
}

Session& running(Control& control) {
  control.start_awaited();
  if (control.session() == nullptr)
    throw Refusal(MSPROF_ERROR_UNINITIALIZE, "nothing is being recorded");
  return *control.session();
}

JsonObject options_of_text(const char* text) {
  return parse_options("options", text == nullptr ? "{}" : text);
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

int32_t MsprofInit(uint32_t data_type, void* data, uint32_t length) {
  return controlled(kMsprofCodes,
                    [&](Control& control) { initialise(control, data_type, data, length); });
}

int32_t MsprofFinalize() {
  return controlled(kMsprofCodes, [](Control& control) { control.finalize(); });
}

int32_t MsprofStart(uint32_t /*data_type*/, const void* data, uint32_t length) {
  return controlled(kMsprofCodes, [&](Control& control) {
    JsonObject options = options_of_config(data_of<MsprofConfig>(data, length, "MsprofConfig"));
    options.insert(control.acl.options.begin(), control.acl.options.end());
    control.start(Owner::kProgram, options);
  });
}

int32_t MsprofStop(uint32_t /*data_type*/, const void* /*data*/, uint32_t /*length*/) {
  return npuprofStop();
}

int32_t MsprofRegisterCallback(uint32_t module, ProfCommandHandle handle) {
  return controlled_at_once(kMsprofCodes, [&](Control& control) {
    if (handle == nullptr) throw npuprof::Error("MsprofRegisterCallback: the callback is null");
    control.register_module(module, handle);
  });
}

int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open) {
  // The runtime sets this bit for a server without NPUs.
  constexpr uint32_t kNoDevice = 0x80000000;
  if ((device & kNoDevice) != 0) return MSPROF_ERROR_NONE;
  // The modules must have had INIT before the START that follows.
  start_awaited_recording();
  return controlled(kMsprofCodes, [&](Control& control) {
    require_device(device);
    set_device_open(device, is_open);
    tell_tool_of_device(chip, device, is_open);
    if (control.session() == nullptr) return;
    const auto& chosen = control.session()->options().devices;
    if (chosen.empty() || chosen.contains(device) || control.devices().contains(device) ||
        control.acl.follows_all_devices) {
      control.set_device(device, is_open);
    }
  });
}

int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t model, uint32_t device) {
  return guarded(kMsprofCodes, [&] {
    require_device(device);
    set_device_of_model(model, device);
  });
}

int32_t MsprofUnsetDeviceIdByGeModelIdx(uint32_t model, uint32_t device) {
  return guarded(kMsprofCodes, [&] {
    if (device_of_model(model) == device) set_device_of_model(model, std::nullopt);
  });
}

int32_t npuprofDeviceOfModel(uint32_t model) {
  const auto device = device_of_model(model);
  return device ? static_cast<int32_t>(*device) : -1;
}

char* MsprofGetPath() {
  keep_for_caller("");
  controlled_at_once(kMsprofCodes, [](Control& control) {
    if (control.session() != nullptr) keep_for_caller(control.session()->path());
  });
  return returned_text.data();
}

int32_t profSetStepInfo(uint64_t index, uint16_t tag, void* stream) {
  if (!is_on(report_state)) return MSPROF_ERROR_UNINITIALIZE;
  return mark_stream(index, tag, stream) ? MSPROF_ERROR_NONE : MSPROF_ERROR;
}

const char* npuprofLastError() { return last_error(); }

int32_t npuprofStart(const char* options) {
  return controlled(kMsprofCodes, [&](Control& control) {
    control.start(Owner::kProgram, options_of_text(options));
  });
}

int32_t npuprofStop() {
  return controlled(kMsprofCodes, [](Control& control) {
    if (control.owner() != Owner::kProgram) {
      throw Refusal(MSPROF_ERROR_UNINITIALIZE, "the program has started no recording");
    }
    control.stop(Owner::kProgram);
  });
}

int32_t npuprofCheckOptions(const char* options) {
  return controlled(kMsprofCodes,
                    [&](Control& control) { control.complete(options_of_text(options)); });
}

int32_t npuprofTakeOver() {
  return controlled(kMsprofCodes, [](Control& control) { control.take_over(); });
}

int32_t npuprofFlush() {
  return controlled(kMsprofCodes, [](Control& control) { running(control).flush(); });
}

uint64_t npuprofLostEvents() {
  return requests.lost_events + events_without_room + oversized_events;
}

const char* npuprofDump() {
  const int32_t code =
      controlled(kMsprofCodes, [](Control& control) { keep_for_caller(running(control).dump()); });
  return code == MSPROF_ERROR_NONE ? returned_text.data() : nullptr;
}

void npuprofStep() {
  if (!is_on(report_state) || requests.slow_step_ns == 0) return;
  const int64_t ns = monotonic_ns();
  const int64_t begin_ns = requests.step_begin_ns.exchange(ns);
  if (begin_ns != 0 && ns - begin_ns > requests.slow_step_ns) requests.slow_step = true;
}
