#include "simulate/chip_model.h"

#include <array>

namespace npuprof::simulate {
namespace {

constexpr std::string_view kPipes = "PipeUtilization";
constexpr std::string_view kPipeEvents = "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55";
constexpr std::string_view kWidePipeEvents = "0x501,0x301,0x1,0x701,0x202,0x203,0x34,0x35,0x714";
constexpr std::string_view kStarsL2Events = "0xF6,0xFB,0xFC,0xBF,0x90,0x91,0x9C,0x9D";

constexpr ChipModel k910B = {
    "910b",
    5,
    Scheduler::kStars,
    1800,
    24,
    48,
    25,
    2,
    kHbm | kPcie | kHccs | kNic | kRoce | kMediaEngines | kQos | kDieLinks | kSchedulerCpu |
        kNetworkDevice | kModuleMemory | kFrequencyLog | kVoltageLog | kTranslationCounters |
        kSeparateCores | kSubtasks | kStreamCaptures | kFirmwareCopies | kDrivenCollectives,
    "PipeUtilizationExct",
    "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55",
    kPipeEvents,
    kStarsL2Events};

// Its captures say that they are from a 910B.
constexpr ChipModel kA3 = [] {
  ChipModel chip = k910B;
  chip.name = "a3";
  chip.core_mhz = 1850;
  return chip;
}();

constexpr auto kChips = std::to_array<ChipModel>({
    k910B,
    kA3,
    {"310", 0, Scheduler::kFirmware, 680, 2, 0, 0, 1,
     kDdr | kNic | kMediaEngines | kSchedulerCpu | kNetworkDevice | kFirmwareCopies, kPipes,
     kPipeEvents, "", ""},
    {"310b", 7, Scheduler::kStars, 1224, 1, 1, 1, 1,
     kDdr | kNic | kMediaEngines | kSchedulerCpu | kNetworkDevice | kModuleMemory | kFrequencyLog,
     kPipes, kPipeEvents, kPipeEvents, kStarsL2Events},
    {"310p", 4, Scheduler::kHwts, 1080, 8, 7, 8, 4,
     kHbm | kDdr | kPcie | kHccs | kSchedulerCpu | kNetworkDevice | kModuleMemory |
         kStreamCaptures | kFirmwareCopies | kFirmwareModels | kDrivenCollectives,
     kPipes, kPipeEvents, kPipeEvents, "0x78,0x79,0x6a,0x71"},
    {"910a", 1, Scheduler::kHwts, 1000, 32, 0, 0, 4,
     kHbm | kDdr | kPcie | kHccs | kNic | kRoce | kMediaEngines | kSchedulerCpu | kNetworkDevice |
         kModuleMemory | kFirmwareCopies,
     kPipes, kPipeEvents, "", "0x59,0x5b,0x5c"},
    {"950", 15, Scheduler::kWideStars, 1650, 32, 64, 36, 4,
     kHbm | kPcie | kHccs | kUnifiedBus | kMediaEngines | kQos | kDieLinks | kModuleMemory |
         kFrequencyLog | kTranslationCounters | kSeparateCores | kStreamCaptures |
         kDrivenCollectives,
     kPipes, kWidePipeEvents, kWidePipeEvents, "0x00,0x81,0x82,0x83,0x74,0x75"},
});

}  // namespace

std::span<const ChipModel> chip_models() { return kChips; }

}  // namespace npuprof::simulate
