// The profiling calls of Ascend's driver (ascend_hal.h), which is loaded at run time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace npuprof::collector {

// What halGetDeviceInfo is asked: a module, and a kind of fact.
struct Question {
  int32_t module, fact;
};
inline constexpr Question kEnvironment{0, 0}, kVersion{0, 1}, kDeviceTicks{0, 13},
    kDeviceUptime{0, 14}, kHostTimerKhz{0, 24}, kDeviceTimerKhz{0, 25}, kAiCpus{1, 3},
    kAiCpuMask{1, 8}, kFirstAiCpu{1, 9}, kControlCpus{2, 3}, kCubeCores{4, 3}, kCoreMhz{4, 4},
    kSchedulerCpus{5, 3}, kVectorCores{7, 3};

struct ChannelStart {
  enum Kind : uint32_t { kScheduler, kPeripheral };
  Kind kind;
  uint32_t period_ms, is_real_time;
  const void* settings;
  uint32_t settings_bytes;
};

struct ChannelList {
  struct Item {
    std::array<char, 32> name;
    uint32_t kind, id;
  };
  uint32_t chip, count;
  std::array<Item, 160> items;
};

struct Driver {
  static constexpr int kDataWasLost = 0x916;  // From `stop`.

  std::string absence;  // Why there is none; empty if there is.
  int (*list_channels)(uint32_t device, ChannelList*) = nullptr;
  int (*start)(uint32_t device, uint32_t channel, ChannelStart*) = nullptr;
  int (*read)(uint32_t device, uint32_t channel, char*, uint32_t bytes) = nullptr;
  int (*stop)(uint32_t device, uint32_t channel) = nullptr;
  int (*get_info)(uint32_t device, int32_t module, int32_t fact, int64_t*) = nullptr;
  // These may be null.
  int (*flush)(uint32_t device, uint32_t channel, uint32_t* bytes) = nullptr;
  int (*get_long_info)(uint32_t device, int32_t module, int32_t fact, void*,
                       int32_t* bytes) = nullptr;
  int (*get_api_version)(int*) = nullptr;
  // Only a replay has it. It stands in for the host's clocks and identity.
  const char* (*replay_fact)(const char* name) = nullptr;
  int64_t host_timer_khz = 0;

  bool is_present() const { return absence.empty(); }
  std::optional<int64_t> ask(uint32_t device, Question question) const;
  // The chip's platform_version.
  std::optional<uint32_t> platform(uint32_t device) const;
  // The ids of the channels that the device offers now.
  std::optional<std::set<uint32_t>> channels(uint32_t device) const;
  int api_version() const;  // 0 if the driver is too old to say.
  std::string replayed(const std::string& name, const std::string& otherwise) const;
};

// The first call loads NPUPROF_DRIVER, or else libascend_hal.so, and chooses the clock of ticks().
const Driver& driver();

}  // namespace npuprof::collector
