// What can differ between chips. layout/chips.h has the values for each one. No other code asks
// which chip it is: readers, simulator and collector ask for one of these properties.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "layout/device_records.h"

namespace npuprof::inline layout {

// Which events a core has, and what one count of them stands for.
enum class CoreDesign : uint8_t { kUnknown, k310, k910A, k310P, k910B, k310B, k950 };

// The vendor has a C++ exporter and a Python one, whose files differ in small ways.
enum class Exporter : uint8_t { kNative, kScript };

// Each quantity is the sum of its events.
struct L2CacheEvents {
  static constexpr uint32_t kNone = UINT32_MAX;
  std::array<uint32_t, 2> requests, victims;
  uint32_t hits = kNone;  // On STARS chips the vendor withholds the hit rate.
};

// The model of a chip that the simulator builds. Readers take these values from the capture,
// because the models of one chip differ in them.
struct SimulatedChip {
  std::string_view option;  // The word for `simulate --chip`.
  int64_t core_mhz;
  uint16_t cube_cores, vector_cores;
  // The counter settings, spelled as in sample.json.
  std::string_view cube_group = "PipeUtilization";
  std::string_view cube_events, vector_events, l2_cache_events;
};

struct Chip {
  // The hardware and the logs that only some chips have. They decide what the simulator writes
  // and which channels the collector opens.
  enum Feature : uint32_t {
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
    kSubtasks = 1U << 16,
    kStreamCaptures = 1U << 17,
    kFirmwareCopies = 1U << 18,
    kFirmwareModels = 1U << 19,     // The firmware starts a model itself, unseen by the HWTS.
    kDrivenCollectives = 1U << 20,  // The AI CPU can carry out collectives.
    kPipeSampleChannels = 1U << 21,
    kMemoryAccessCounters = 1U << 22,
  };

  uint32_t platform;  // "platform_version" in info.json.
  std::string_view name;
  std::string_view read_as = {};  // For an unknown chip: the known one whose logs look the same.
  CoreDesign design = CoreDesign::kUnknown;
  Scheduler scheduler = Scheduler::kStars;
  uint32_t features = 0;
  bool has_known_channels = false;         // Only then does the collector record the device.
  bool has_separate_vector_cores = false;  // A kernel runs on cube cores, vector cores, or both.
  bool may_expand_streams = false;
  bool may_report_flips = true;
  bool logs_only_core_tasks = false;  // They have no type, and the AI CPU's are in ts_track.data.
  bool reports_frequency = false;     // In the vendor's timeline, for the whole chip.
  bool numbers_media_units = true;
  double usual_timer_mhz = 50;  // Used when neither info.json nor the driver gives the frequency.
  uint32_t cache_slices = 4;    // Of the last-level cache. The driver may report more.
  uint32_t ddr_bytes_per_count = 16;
  L2CacheEvents l2_cache = {{0xFB, 0xFC}, {0x9C, L2CacheEvents::kNone}};
  uint8_t first_vector_core = 0;  // Samples number the vector cores after the cube cores.
  Exporter device_exporter = Exporter::kScript, exporter = Exporter::kScript;
  SimulatedChip simulated = {};

  bool has(Feature feature) const { return (features & feature) != 0; }
  bool is_known() const { return read_as.empty(); }
  bool has_stars() const { return scheduler >= Scheduler::kStars; }
  bool has_wide_ids() const { return scheduler == Scheduler::kWideStars; }
};

}  // namespace npuprof::inline layout
