// The chips that can be simulated, and what each records.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "format/device_records.h"

namespace npuprof::simulate {

// What only some chips have.
enum Part : uint32_t {
  kHbm = 1U << 0,
  kDdr = 1U << 1,
  kPcie = 1U << 2,
  kHccs = 1U << 3,
  kNic = 1U << 4,
  kRoce = 1U << 5,
  kUnifiedBus = 1U << 6,
  kMediaEngines = 1U << 7,
  kQos = 1U << 8,
  kDieLinks = 1U << 9,
  kSchedulerCpu = 1U << 10,
  kNetworkDevice = 1U << 11,
  kModuleMemory = 1U << 12,
  kFrequencyLog = 1U << 13,
  kVoltageLog = 1U << 14,
  kTranslationCounters = 1U << 15,
  kSeparateCores = 1U << 16,  // A kernel runs on cube cores, vector cores, or both.
  kSubtasks = 1U << 17,
  kStreamCaptures = 1U << 18,
  kFirmwareCopies = 1U << 19,
  kFirmwareModels = 1U << 20,  // The firmware starts a model itself, unseen by the HWTS.
  kDrivenCollectives = 1U << 21,
};

struct ChipModel {
  std::string_view name;
  uint32_t platform;
  Scheduler scheduler;
  int64_t core_mhz;
  uint16_t cube_cores, vector_cores;
  uint8_t first_vector_core;  // In samples.
  uint32_t cache_slices;
  uint32_t parts;
  std::string_view cube_group, cube_events, vector_events, l2_cache_events;

  bool has(Part part) const { return (parts & part) != 0; }
  bool has_wide_ids() const { return scheduler == Scheduler::kWideStars; }
  bool has_stars() const { return scheduler == Scheduler::kStars || has_wide_ids(); }
};

// The first is the default.
std::span<const ChipModel> chip_models();

}  // namespace npuprof::simulate
