#include "collector/driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "collector/clock.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

template <class Function>
bool bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

Driver load_driver() {
  const char* chosen = std::getenv("NPUPROF_DRIVER");
  const char* name = chosen != nullptr && *chosen != '\0' ? chosen : "libascend_hal.so";
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {.absence = dlerror()};
  Driver loaded;
  if (!bind(library, "prof_drv_get_channels", loaded.list_channels) ||
      !bind(library, "prof_drv_start", loaded.start) ||
      !bind(library, "prof_channel_read", loaded.read) ||
      !bind(library, "prof_stop", loaded.stop) ||
      !bind(library, "halGetDeviceInfo", loaded.get_info)) {
    return {.absence = concat(name, " lacks the profiling calls")};
  }
  bind(library, "halProfDataFlush", loaded.flush);
  bind(library, "halGetDeviceInfoByBuff", loaded.get_long_info);
  bind(library, "halGetAPIVersion", loaded.get_api_version);
  bind(library, "npuprofReplayFact", loaded.replay_fact);
  loaded.host_timer_khz = std::max<int64_t>(loaded.ask(0, kHostTimerKhz).value_or(0), 0);
  ticks_are_cycles = loaded.host_timer_khz > 0;
  return loaded;
}

}  // namespace

std::optional<int64_t> Driver::ask(uint32_t device, Question question) const {
  int64_t value = 0;
  if (!is_present() || get_info(device, question.module, question.fact, &value) != 0) return {};
  return value;
}

std::optional<uint32_t> Driver::platform(uint32_t device) const {
  const auto version = ask(device, kVersion);
  return version ? std::optional<uint32_t>(*version >> 8 & 0xFF) : std::nullopt;
}

std::optional<std::set<uint32_t>> Driver::channels(uint32_t device) const {
  const auto list = std::make_unique<ChannelList>();
  if (!is_present() || list_channels(device, list.get()) != 0) return std::nullopt;
  std::set<uint32_t> ids;
  for (size_t index = 0; index < std::min<size_t>(list->count, list->items.size()); ++index) {
    ids.insert(list->items[index].id);
  }
  return ids;
}

int Driver::api_version() const {
  int version = 0;
  if (get_api_version != nullptr) get_api_version(&version);
  return version;
}

std::string Driver::replayed(const std::string& name, const std::string& otherwise) const {
  const char* fact = replay_fact == nullptr ? nullptr : replay_fact(name.c_str());
  return fact == nullptr ? otherwise : fact;
}

const Driver& driver() {
  static const Driver& instance = *new Driver(load_driver());
  return instance;
}

}  // namespace npuprof::collector
