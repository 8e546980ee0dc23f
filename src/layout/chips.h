// The table of chips, for readers, simulator and collector alike. A new chip whose records have
// known layouts needs only an entry here. It is all in a header, because the collector links none
// of the other libraries.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "layout/chip.h"

namespace npuprof::inline layout {
namespace chips {

using enum Chip::Feature;

inline constexpr std::string_view kPipeEvents = "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55";
inline constexpr std::string_view kWidePipeEvents =
    "0x501,0x301,0x1,0x701,0x202,0x203,0x34,0x35,0x714";
inline constexpr std::string_view kStarsL2Events = "0xF6,0xFB,0xFC,0xBF,0x90,0x91,0x9C,0x9D";

inline constexpr Chip k910B = {
    .platform = 5,
    .name = "Ascend910B",
    .design = CoreDesign::k910B,
    .features = kHbm | kPcie | kHccs | kNic | kRoce | kMediaEngines | kQos | kDieLinks |
                kSchedulerCpu | kNetworkDevice | kModuleMemory | kFrequencyLog | kVoltageLog |
                kTranslationCounters | kSubtasks | kStreamCaptures | kFirmwareCopies |
                kDrivenCollectives | kPipeSampleChannels | kMemoryAccessCounters,
    .has_known_channels = true,
    .has_separate_vector_cores = true,
    .may_expand_streams = true,
    .reports_frequency = true,
    .cache_slices = 2,
    .first_vector_core = 25,
    .device_exporter = Exporter::kNative,
    .exporter = Exporter::kNative,
    .simulated = {.option = "910b",
                  .core_mhz = 1800,
                  .cube_cores = 24,
                  .vector_cores = 48,
                  .cube_group = "PipeUtilizationExct",
                  .cube_events = "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55",
                  .vector_events = kPipeEvents,
                  .l2_cache_events = kStarsL2Events}};

// The captures of Atlas A3 say that they are from a 910B, so only the simulator tells them apart.
inline constexpr Chip kA3 = [] {
  Chip chip = k910B;
  chip.simulated.option = "a3";
  chip.simulated.core_mhz = 1850;
  return chip;
}();

inline constexpr Chip k950 = {.platform = 15,
                              .name = "Ascend950",
                              .design = CoreDesign::k950,
                              .scheduler = Scheduler::kWideStars,
                              .features = kHbm | kPcie | kHccs | kUnifiedBus | kMediaEngines |
                                          kQos | kDieLinks | kModuleMemory | kFrequencyLog |
                                          kTranslationCounters | kStreamCaptures |
                                          kDrivenCollectives,
                              .has_separate_vector_cores = true,
                              .l2_cache = {{0x00, L2CacheEvents::kNone}, {0x74, 0x75}},
                              .first_vector_core = 36,
                              .exporter = Exporter::kNative,
                              .simulated = {.option = "950",
                                            .core_mhz = 1650,
                                            .cube_cores = 32,
                                            .vector_cores = 64,
                                            .cube_events = kWidePipeEvents,
                                            .vector_events = kWidePipeEvents,
                                            .l2_cache_events = "0x00,0x81,0x82,0x83,0x74,0x75"}};

inline constexpr Chip k910A = {
    .platform = 1,
    .name = "Ascend910A",
    .design = CoreDesign::k910A,
    .scheduler = Scheduler::kHwts,
    .features = kHbm | kDdr | kPcie | kHccs | kNic | kRoce | kMediaEngines | kSchedulerCpu |
                kNetworkDevice | kModuleMemory | kFirmwareCopies,
    .logs_only_core_tasks = true,
    .ddr_bytes_per_count = 32,
    .l2_cache = {{0x59, L2CacheEvents::kNone}, {0x5C, L2CacheEvents::kNone}, 0x5B},
    .simulated = {.option = "910a",
                  .core_mhz = 1000,
                  .cube_cores = 32,
                  .vector_cores = 0,
                  .cube_events = kPipeEvents,
                  .l2_cache_events = "0x59,0x5b,0x5c"}};

inline constexpr Chip k310P = {.platform = 4,
                               .name = "Ascend310P",
                               .design = CoreDesign::k310P,
                               .scheduler = Scheduler::kHwts,
                               .features = kHbm | kDdr | kPcie | kHccs | kSchedulerCpu |
                                           kNetworkDevice | kModuleMemory | kStreamCaptures |
                                           kFirmwareCopies | kFirmwareModels | kDrivenCollectives,
                               .reports_frequency = true,
                               .numbers_media_units = false,
                               .ddr_bytes_per_count = 32,
                               .l2_cache = {{0x78, 0x79}, {0x71, L2CacheEvents::kNone}, 0x6A},
                               .first_vector_core = 8,
                               .simulated = {.option = "310p",
                                             .core_mhz = 1080,
                                             .cube_cores = 8,
                                             .vector_cores = 7,
                                             .cube_events = kPipeEvents,
                                             .vector_events = kPipeEvents,
                                             .l2_cache_events = "0x78,0x79,0x6a,0x71"}};

inline constexpr Chip k310B = {.platform = 7,
                               .name = "Ascend310B",
                               .design = CoreDesign::k310B,
                               .features = kDdr | kNic | kMediaEngines | kSchedulerCpu |
                                           kNetworkDevice | kModuleMemory | kFrequencyLog,
                               .has_known_channels = true,
                               .reports_frequency = true,
                               .usual_timer_mhz = 48,
                               .cache_slices = 1,
                               .first_vector_core = 1,
                               .simulated = {.option = "310b",
                                             .core_mhz = 1224,
                                             .cube_cores = 1,
                                             .vector_cores = 1,
                                             .cube_events = kPipeEvents,
                                             .vector_events = kPipeEvents,
                                             .l2_cache_events = kStarsL2Events}};

inline constexpr Chip k310 = {
    .platform = 0,
    .name = "Ascend310",
    .design = CoreDesign::k310,
    .scheduler = Scheduler::kFirmware,
    .features = kDdr | kNic | kMediaEngines | kSchedulerCpu | kNetworkDevice | kFirmwareCopies,
    .may_report_flips = false,
    .numbers_media_units = false,
    .simulated = {.option = "310",
                  .core_mhz = 680,
                  .cube_cores = 2,
                  .vector_cores = 0,
                  .cube_events = kPipeEvents}};

// The first is the simulator's default.
inline constexpr std::array kAll = {k910B, kA3, k950, k910A, k310P, k310B, k310};

// No capture names its model or records the memory's bandwidth. Cores and clock settle both for
// these alone. With 20 cores at 1500 MHz, for example, there are models with 0.8 and 1.6 TiB/s.
struct Model {
  uint32_t cube_cores, vector_cores;
  double core_mhz, gigabytes_per_s;
};
inline constexpr double kTebibyteInGigabytes = 1099.511627776;
inline constexpr auto kSettledModels = std::to_array<Model>(
    {{24, 48, 1800, 1.6 * kTebibyteInGigabytes}, {20, 40, 1800, 1.6 * kTebibyteInGigabytes}});

// An export shows only the product of cores and clock, and that to a few digits.
inline const Model* find_model(double cube_mhz) {
  constexpr double kTolerance = 0.005;
  for (const Model& model : kSettledModels) {
    const double ratio = cube_mhz / (model.cube_cores * model.core_mhz);
    if (ratio > 1 - kTolerance && ratio < 1 + kTolerance) return &model;
  }
  return nullptr;
}

}  // namespace chips

inline std::optional<Chip> find_chip(uint32_t platform) {
  for (const Chip& chip : chips::kAll) {
    if (chip.platform == platform) return chip;
  }
  return std::nullopt;
}

}  // namespace npuprof::inline layout
