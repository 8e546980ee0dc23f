#include "collector/runtime.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "collector/text.h"

namespace npuprof::collector {
namespace {

// Null if no runtime is loaded.
template <class Function>
Function* find_in_runtime(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  // Python loads the runtime with its symbols kept local.
  void* runtime = address == nullptr ? dlopen("libruntime.so", RTLD_NOW | RTLD_NOLOAD) : nullptr;
  return reinterpret_cast<Function*>(runtime == nullptr ? address : dlsym(runtime, name));
}

}  // namespace

bool mark_stream(uint64_t index, uint16_t tag, void* stream) {
  using Trace = int32_t(uint64_t index, uint64_t model, uint16_t tag, void* stream);
  static std::atomic<Trace*> known;
  Trace* trace = known;
  if (trace == nullptr) known = trace = find_in_runtime<Trace>("rtProfilerTraceEx");
  return trace != nullptr && trace(index, UINT32_MAX, tag, stream) == 0;
}

std::optional<uint32_t> drivers_device(uint32_t programs_device) {
  // The runtime reads the variable once, as it boots, so only it knows the value that counts.
  using Map = int32_t(int32_t programs_device, int32_t * drivers_device);
  if (Map* map = find_in_runtime<Map>("rtGetVisibleDeviceIdByLogicDeviceId")) {
    int32_t device = 0;
    if (map(static_cast<int32_t>(programs_device), &device) != 0) return std::nullopt;
    return device;
  }
  const char* variable = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  if (variable == nullptr) return programs_device;
  const std::vector<std::string> visible = parts_of(variable, ",");
  if (programs_device >= visible.size()) return std::nullopt;
  return to_number<uint32_t>(visible[programs_device]);
}

}  // namespace npuprof::collector
