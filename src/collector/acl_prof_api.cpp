// The aclprof calls that start and stop a recording, and mark its steps.
#include <npuprof/collector.h>

#include <algorithm>
#include <span>
#include <utility>

#include "collector/channels.h"
#include "collector/control.h"
#include "collector/files.h"
#include "collector/runtime.h"
#include "collector/text.h"
#include "layout/device_records.h"

// NOLINTBEGIN(readability-identifier-naming)
struct aclprofConfig {
  npuprof::collector::JsonObject options;
  std::set<uint32_t> devices;
};

// MindSpore writes its step's number into this, where the vendor's has it.
struct aclprofStepInfo {
  uint64_t unused = 0;
  uint64_t index = 0;  // 0 between steps.
};
// NOLINTEND(readability-identifier-naming)

namespace npuprof::collector {
namespace {

void require(bool is_met, int32_t code, const char* message) {
  if (!is_met) throw Refusal(code, message);
}

void require_initialised(const Control& control) {
  require(control.acl.is_initialised, ACL_ERROR_PROF_NOT_RUN, "aclprofInit must come first");
}

const char* option_of(uint32_t type) {
  switch (type) {
    case ACL_PROF_STORAGE_LIMIT:
      return "storage_limit";
    case ACL_PROF_SYS_HARDWARE_MEM_FREQ:
      return "sys_hardware_mem_freq";
    case ACL_PROF_LLC_MODE:
      return "llc_profiling";
    case ACL_PROF_SYS_IO_FREQ:
      return "sys_io_sampling_freq";
    case ACL_PROF_SYS_INTERCONNECTION_FREQ:
      return "sys_interconnection_freq";
    case ACL_PROF_DVPP_FREQ:
      return "dvpp_freq";
    case ACL_PROF_HOST_SYS:
      return "host_sys";
    case ACL_PROF_HOST_SYS_USAGE:
      return "host_sys_usage";
    case ACL_PROF_HOST_SYS_USAGE_FREQ:
      return "host_sys_usage_freq";
    case ACL_PROF_LOW_POWER_FREQ:
      return "sys_lp_freq";
    case ACL_PROF_SYS_MEM_SERVICEFLOW:
      return "sys_mem_serviceflow";
    case ACL_PROF_SYS_CPU_FREQ:
      return "sys_cpu_freq";
    case ACL_PROF_OPTYPE:
      return "optype";
    case ACL_PROF_PATH:
      return "output";
    default:
      throw Refusal(ACL_ERROR_INVALID_PARAM,
                    concat("configType: ", type, " is not allowed; give 1, 3 to 14, or 16"));
  }
}

void set_option(Control& control, uint32_t type, const char* value, size_t length) {
  const std::string name = option_of(type);
  require(value != nullptr && length > 0, ACL_ERROR_INVALID_PARAM, "a value must not be empty");
  const JsonValue text{std::string(value, strnlen(value, length))};
  // The cache's mode may be set before the rate that it needs.
  JsonObject trial = {{name, text}, {"sys_hardware_mem_freq", {"1"}}};
  try {
    control.complete(trial);
  } catch (const UsageError& error) {
    throw Refusal(ACL_ERROR_INVALID_PARAM, error.what());
  }
  control.acl.options[name] = text;
}

std::set<uint32_t> drivers_devices(std::span<const uint32_t> programs_devices) {
  std::set<uint32_t> devices;
  for (const uint32_t each : programs_devices) {
    const std::optional<uint32_t> device = drivers_device(each);
    if (!device) {
      throw UsageError(concat("deviceIdList: the program sees no device ", each,
                              "; see ASCEND_RT_VISIBLE_DEVICES"));
    }
    devices.insert(*device);
  }
  return devices;
}

void start_with(Control& control, const aclprofConfig& config, bool begins_with_warmup) {
  JsonObject options = config.options;
  options.insert(control.acl.options.begin(), control.acl.options.end());
  control.start(Owner::kAcl, options, begins_with_warmup);
}

// torch_npu asks for these before it records attributes, shapes at level 0, or memory accesses.
aclError list_features(bool with_chips_own, size_t* count, void** features) {
  static NpuprofFeature known[] = {
      {nullptr, "ATTR", nullptr, "1", "2", "all", "all", "operators' attributes"},
      {nullptr, "AICORE_SHAPE", nullptr, "1", "1", "all", "all", "shapes at level 0"},
      {nullptr, "MemoryAccess", nullptr, "1", "2", "all", "all", "counters of memory accesses"}};
  return guarded(kAclCodes, [&] {
    require(count != nullptr && features != nullptr && *features == nullptr,
            ACL_ERROR_INVALID_PARAM, "give a pointer to a count, and a pointer to a null pointer");
    const bool counts_accesses =
        with_chips_own && recordable_chip(driver().platform(drivers_device(0).value_or(0)))
                              .has(Chip::kMemoryAccessCounters);
    *count = std::size(known) - (counts_accesses ? 0 : 1);
    *features = known;
  });
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

aclError aclprofGetSupportedFeatures(size_t* count, void** features) {
  return list_features(false, count, features);
}

aclError aclprofGetSupportedFeaturesV2(size_t* count, void** features) {
  return list_features(true, count, features);
}

aclError aclprofInit(const char* folder, size_t length) {
  return controlled(kAclCodes, [&](Control& control) {
    require(!control.acl.is_initialised, ACL_ERROR_REPEAT_INITIALIZE,
            "aclprofInit was called before");
    require(control.owner() != Owner::kSubscription, ACL_ERROR_PROF_API_CONFLICT,
            "aclprofInit is allowed only without subscriptions");
    require(control.owner() == Owner::kNobody || control.owner() == Owner::kLauncher,
            ACL_ERROR_PROF_ALREADY_RUN, "a recording is already under way in this process");
    set_option(control, ACL_PROF_PATH, folder, length);
    try {
      require_writable(control.acl.options["output"].text);
    } catch (const npuprof::UsageError& error) {
      throw Refusal(ACL_ERROR_INVALID_FILE, error.what());
    }
    control.take_over();
    control.acl.is_initialised = true;
  });
}

aclError aclprofFinalize() {
  return controlled(kAclCodes, [](Control& control) {
    require_initialised(control);
    control.stop(Owner::kAcl);
    control.acl = {};
  });
}

aclError aclprofSetConfig(aclprofConfigType type, const char* value, size_t length) {
  return controlled(kAclCodes, [&](Control& control) { set_option(control, type, value, length); });
}

int32_t MsprofSetConfig(uint32_t type, const char* value, size_t length) {
  const int32_t code =
      controlled(kMsprofCodes, [&](Control& control) { set_option(control, type, value, length); });
  return code == ACL_ERROR_INVALID_PARAM ? MSPROF_ERROR_CONFIG_INVALID : code;
}

aclprofConfig* aclprofCreateConfig(uint32_t* devices, uint32_t count, aclprofAicoreMetrics metrics,
                                   const aclprofAicoreEvents* events, uint64_t switches) {
  aclprofConfig* config = nullptr;
  guarded(kAclCodes, [&] {
    require(events == nullptr, ACL_ERROR_INVALID_PARAM, "aicoreEvents: must be null");
    require(count <= MSPROF_MAX_DEV_NUM && (devices != nullptr || count == 0),
            ACL_ERROR_INVALID_PARAM, "deviceIdList: must be a list of at most 64 devices");
    aclprofConfig made{options_of_switches(switches, metrics), drivers_devices({devices, count})};
    made.options["devices"].text = join(made.devices, ",");
    read_options(made.options);
    config = new aclprofConfig(std::move(made));
  });
  return config;
}

aclError aclprofDestroyConfig(const aclprofConfig* config) {
  return guarded(kAclCodes, [&] {
    require(config != nullptr, ACL_ERROR_INVALID_PARAM, "the configuration is null");
    delete config;
  });
}

aclError aclprofWarmup(const aclprofConfig* config) {
  return controlled(kAclCodes, [&](Control& control) {
    require(config != nullptr, ACL_ERROR_INVALID_PARAM, "the configuration is null");
    require_initialised(control);
    require(control.acl.starts == 0 && !control.acl.is_warming_up, ACL_ERROR_PROF_API_CONFLICT,
            "aclprofWarmup is allowed only once, before aclprofStart");
    start_with(control, *config, true);
    control.acl.is_warming_up = true;
  });
}

aclError aclprofStart(const aclprofConfig* config) {
  return controlled(kAclCodes, [&](Control& control) {
    require(config != nullptr, ACL_ERROR_INVALID_PARAM, "the configuration is null");
    require_initialised(control);
    if (std::exchange(control.acl.is_warming_up, false) && control.session() != nullptr) {
      for (const uint32_t device : config->devices) control.set_device(device, true);
      control.session()->end_warmup();
    } else if (control.acl.starts == 0) {
      start_with(control, *config, false);
    } else {
      const auto is_new = [&](uint32_t device) { return !control.devices().contains(device); };
      require(!config->devices.empty() &&
                  std::all_of(config->devices.begin(), config->devices.end(), is_new),
              ACL_ERROR_PROF_ALREADY_RUN, "a further aclprofStart may only add devices");
      for (const uint32_t device : config->devices) control.set_device(device, true);
    }
    ++control.acl.starts;
  });
}

aclError aclprofStop(const aclprofConfig* config) {
  return controlled(kAclCodes, [&](Control& control) {
    require(config != nullptr, ACL_ERROR_INVALID_PARAM, "the configuration is null");
    if (std::exchange(control.acl.is_warming_up, false)) return control.stop(Owner::kAcl);
    require(control.acl.starts > 0, ACL_ERROR_PROF_NOT_RUN, "aclprofStart must come first");
    if (--control.acl.starts == 0) return control.stop(Owner::kAcl);
    for (const uint32_t device : config->devices) control.set_device(device, false);
  });
}

aclError aclprofRegisterDeviceCallback() {
  return controlled(kAclCodes, [](Control& control) { control.acl.follows_all_devices = true; });
}

aclprofStepInfo* aclprofCreateStepInfo() { return new (std::nothrow) aclprofStepInfo; }

void aclprofDestroyStepInfo(aclprofStepInfo* step) { delete step; }

aclError aclprofGetStepTimestamp(aclprofStepInfo* step, aclprofStepTag tag, aclrtStream stream) {
  static std::atomic<uint64_t> steps;
  // MindSpore gives the device's own tags, which lie outside the enumeration.
  auto number = npuprof::load<uint32_t>(reinterpret_cast<const std::byte*>(&tag));
  return guarded(kAclCodes, [&] {
    require(step != nullptr, ACL_ERROR_INVALID_PARAM, "the step's information is null");
    uint64_t index = step->index;
    if (number != npuprof::kStepStartTag && number != npuprof::kStepEndTag) {
      require(number == (index == 0 ? ACL_STEP_START : ACL_STEP_END), ACL_ERROR_INVALID_PARAM,
              "a step needs ACL_STEP_START and ACL_STEP_END in turn");
      index = index == 0 ? step->index = ++steps : std::exchange(step->index, 0);
      number += npuprof::kStepStartTag;
    }
    if (number == npuprof::kStepEndTag) npuprofStep();
    require(profSetStepInfo(index, number, stream) != MSPROF_ERROR, ACL_ERROR_PROFILING_FAILURE,
            "no runtime has put the step's mark on the stream");
  });
}
