#include "collector/modules.h"

#include <algorithm>
#include <map>

#include "collector/channels.h"
#include "collector/failure.h"
#include "collector/names.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

struct Known {
  Modules callbacks;
  std::set<uint32_t> open_devices;
  std::map<uint32_t, uint32_t> devices_of_models;
  Words operator_types;
};

Known& known() {
  static Known& instance = *new Known;
  return instance;
}

// No module knows the bit that asks for shapes at level 0. Those that report shapes get level 1.
uint64_t switches_for(uint32_t module, uint64_t switches) {
  constexpr uint64_t kShapesOfTasks = PROF_AICORE_SHAPE_MASK | PROF_TASK_TIME_MASK;
  const bool reports_shapes = module == kEngineModule || module == kHelperModule;
  if (reports_shapes && (switches & kShapesOfTasks) == kShapesOfTasks) {
    switches |= PROF_TASK_TIME_L1_MASK;
  }
  return switches & ~PROF_AICORE_SHAPE_MASK;
}

}  // namespace

bool add_callback(uint32_t module, ProfCommandHandle handle) {
  const std::lock_guard lock(names().mutex());
  auto& all = known().callbacks;
  if (std::count(all.begin(), all.end(), std::pair(module, handle)) > 0) return false;
  all.emplace_back(module, handle);
  return true;
}

Modules callbacks() {
  const std::lock_guard lock(names().mutex());
  return known().callbacks;
}

void set_device_open(uint32_t device, bool is_open) {
  const std::lock_guard lock(names().mutex());
  known().open_devices.erase(device);
  if (is_open) known().open_devices.insert(device);
}

std::set<uint32_t> open_devices() {
  const std::lock_guard lock(names().mutex());
  return known().open_devices;
}

void set_device_of_model(uint32_t model, std::optional<uint32_t> device) {
  const std::lock_guard lock(names().mutex());
  known().devices_of_models.erase(model);
  if (device) known().devices_of_models[model] = *device;
}

std::optional<uint32_t> device_of_model(uint32_t model) {
  const std::lock_guard lock(names().mutex());
  const auto found = known().devices_of_models.find(model);
  return found == known().devices_of_models.end() ? std::nullopt : std::optional(found->second);
}

void choose_operator_types(const Words& types) {
  const std::lock_guard lock(names().mutex());
  known().operator_types = types;
}

bool is_chosen_operator_type(std::string_view type) {
  const std::lock_guard lock(names().mutex());
  return known().operator_types.contains(type);
}

// The graph engine calls ACL, which calls the runtime, so the lowest starts first and stops last.
void send_command(Modules modules, const MsprofCommandHandle& command) {
  std::array layers = {kRuntimeModule, kAclModule, kEngineModule};
  if (command.type == PROF_COMMANDHANDLE_TYPE_STOP ||
      command.type == PROF_COMMANDHANDLE_TYPE_FINALIZE) {
    std::reverse(layers.begin(), layers.end());
  }
  const auto turn = [&](uint32_t module) {
    return std::find(layers.begin(), layers.end(), module);
  };
  std::stable_sort(modules.begin(), modules.end(),
                   [&](const auto& a, const auto& b) { return turn(a.first) < turn(b.first); });
  for (const auto& [module, handle] : modules) {
    MsprofCommandHandle own = command;
    own.profSwitch = switches_for(module, command.profSwitch);
    if (const int32_t code = handle(PROF_CTRL_SWITCH, &own, sizeof own); code != 0) {
      tell("warning", concat("a module answered command ", command.type, " with error ", code));
    }
  }
}

MsprofCommandHandle make_command(MsprofCommandHandleType type, const Options& options,
                                 const std::set<uint32_t>& devices) {
  constexpr uint64_t kUseAiCpuChannel = uint64_t{1} << 48;
  MsprofCommandHandle command{};
  command.profSwitch = options.switches;
  const auto platform = devices.empty() ? std::nullopt : driver().platform(*devices.begin());
  if (needs_ai_cpu_channel(options, recordable_chip(platform))) {
    command.profSwitchHi = kUseAiCpuChannel;
  }
  for (const uint32_t device : devices) command.devIdList[command.devNums++] = device;
  command.modelId = UINT32_MAX;
  command.type = type;
  MsprofCommandHandleParams& params = command.params;
  params.storageLimit = options.storage_limit_bytes >> 20;
  params.pathLen = options.output.copy(params.path, sizeof params.path - 1);
  params.profDataLen = to_json(options.given).copy(params.profData, kLongestOptions);
  return command;
}

}  // namespace npuprof::collector
