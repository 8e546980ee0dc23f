#include "collector/channels.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "collector/qos.h"
#include "collector/text.h"
#include "layout/chips.h"

namespace npuprof::collector {
namespace {

constexpr auto kScheduler = ChannelStart::kScheduler;
constexpr auto kPeripheral = ChannelStart::kPeripheral;
constexpr uint32_t kEnabled = 1, kRead = 0, kWrite = 1, kAllMasters = UINT32_MAX;
constexpr uint32_t kUsualPeriodMs = 100;
constexpr uint32_t kSocCountersChannel = 134;

std::vector<uint32_t> events_of(const std::string& group, const Chip& chip) {
  if (group == "MemoryUB" && chip.design == CoreDesign::k310B) {
    return {0x37, 0x38, 0x1a5, 0x1a6, 0x17f, 0x180, 0x191};
  }
  const std::map<std::string, std::vector<uint32_t>> groups = {
      {"", {}},
      {"ArithmeticUtilization", {0x49, 0x4a, 0x4b, 0x4c, 0x4d, 0x4e, 0x4f}},
      {"PipeUtilization", {0x8, 0xa, 0x9, 0xb, 0xc, 0xd, 0x54, 0x55}},
      {"PipeUtilizationExct", {0x416, 0x417, 0x9, 0x302, 0xc, 0x303, 0x54, 0x55}},
      {"PipelineExecuteUtilization", {0x12c, 0x49, 0x4a, 0x9, 0x302, 0xc, 0xd, 0x303}},
      {"ResourceConflictRatio", {0x64, 0x65, 0x66}},
      {"Memory", {0x15, 0x16, 0x31, 0x32, 0xf, 0x10, 0x12, 0x13}},
      {"MemoryL0", {0x1b, 0x1c, 0x21, 0x22, 0x27, 0x28, 0x29, 0x2a}},
      {"MemoryUB", {0x10, 0x13, 0x37, 0x38, 0x3d, 0x3e, 0x43, 0x44}},
      {"L2Cache", {0x500, 0x502, 0x504, 0x506, 0x508, 0x50a}},
      {"MemoryAccess", {0x32, 0x3d, 0x3e, 0x206, 0x20c, 0x50c, 0x50d, 0x50e}},
  };
  return groups.at(group);
}

// Their count, and then eight events of 16 bits.
void append_events(std::vector<uint32_t> events, std::vector<uint32_t>& settings) {
  settings.push_back(events.size());
  events.resize(8);
  for (size_t slot = 0; slot < events.size(); slot += 2) {
    settings.push_back(events[slot] | events[slot + 1] << 16);
  }
}

// A bit for each core, as far as the word has room.
uint32_t core_mask(uint32_t device, Question cores) {
  const int64_t count = std::max<int64_t>(driver().ask(device, cores).value_or(0), 0);
  return count >= 32 ? UINT32_MAX : (uint32_t{1} << count) - 1;
}

// For each kind of core: modes, period, core mask and events.
ChannelPlan plan_counters(const Options& options, uint32_t device, const Chip& chip) {
  constexpr uint32_t kBothKinds = 3, kPerTask = 1, kSampled = 2, kPerBlock = 4, kPerSubtask = 8;
  const uint32_t period = options.samples_cores ? period_ms(options.core_hz) : 0;
  const uint32_t per_task = kPerTask | (options.records_blocks ? kPerBlock : 0);
  const uint32_t modes = (options.samples_cores ? kSampled : per_task) | kPerSubtask;
  std::vector<uint32_t> settings = {kBothKinds};
  for (const bool of_vector_cores : {false, true}) {
    const uint32_t cores = core_mask(device, of_vector_cores ? kVectorCores : kCubeCores);
    settings.insert(settings.end(), {modes, period, cores});
    append_events(counter_group(options, chip, of_vector_cores).events, settings);
  }
  settings.push_back(0);
  return {options.samples_cores ? 54U : 53U, "ffts_profile.data", kScheduler, 0, settings, 128};
}

// The settings are sections that each begin with a type and a length of 16 bits. The first has the
// length of all.
ChannelPlan plan_soc_counters(const Options& options, const Chip& chip) {
  constexpr uint32_t kCacheSection = 1 | 20 << 16, kTranslationSection = 2 | 20 << 16;
  constexpr uint32_t kFaultSection = 4 | 12 << 16, kFaultRegister = 0xE78, kFaultBits = 0x3FFFFFFF;
  constexpr int kFirstDriverWithFaults = 0x07241a;
  std::vector<uint32_t> settings = {0, kCacheSection};
  append_events(l2_cache_events(options), settings);
  settings.push_back(kTranslationSection);
  append_events(translation_events(options, chip), settings);
  if (driver().api_version() >= kFirstDriverWithFaults) {
    settings.insert(settings.end(), {kFaultSection, 1, kFaultRegister, kFaultBits});
  }
  settings.front() = settings.size() * sizeof(uint32_t) << 16;
  return {kSocCountersChannel, "socpmu.data", kScheduler, 0, settings, 80};
}

void plan_tasks(const Options& options, uint32_t device, const Chip& chip,
                std::vector<ChannelPlan>& plans) {
  constexpr uint32_t kCopiesAndCpuTasks = 0x86000001, kFirmwareTasks = 0x81000001;
  const uint32_t tasks = options.level >= 0 ? kEnabled : 0;
  const uint32_t blocks = options.records_blocks ? kEnabled : 0;
  if (tasks == kEnabled || blocks == kEnabled) {
    plans.push_back(
        {50, "stars_soc.data", kScheduler, 0, {tasks, 0, 0, 0, 0, 0, tasks, blocks, 0, 0, 0}, 64});
  }
  if (options.has(PROF_MSPROFTX_MASK | PROF_TRAINING_TRACE_MASK | PROF_TASK_TSFW_MASK)) {
    const uint32_t ms = period_ms(options.device_cpu_hz);
    const uint32_t kinds =
        tasks * kCopiesAndCpuTasks | (options.has(PROF_TASK_TSFW_MASK) ? kFirmwareTasks : 0);
    plans.push_back(
        {44, "ts_track.data", kScheduler, ms, {ms, 0, 0, 0, 0, 0, kEnabled, kinds, kEnabled}, 40});
  }
  if (!options.metrics.empty()) {
    plans.push_back(plan_counters(options, device, chip));
    plans.push_back({132,
                     chip.has(Chip::kVoltageLog) ? "lpmInfoConv.data" : "lpmFreqConv.data",
                     kPeripheral,
                     kUsualPeriodMs,
                     {kUsualPeriodMs, 1}});
  }
}

// The second channel is that of custom operators, which run in a process of their own.
void plan_ai_cpu(const Options& options, const Chip& chip, std::vector<ChannelPlan>& plans) {
  const bool is_asked_for = options.has(PROF_AICPU_TRACE_MASK);
  if (!is_asked_for && !needs_ai_cpu_channel(options, chip)) return;
  for (const uint32_t id : {kAiCpuChannel, kAiCpuChannel + 1}) {
    plans.push_back({.id = id,
                     .stem = "aicpu.data",
                     .kind = kPeripheral,
                     .period_ms = 10,
                     .record_bytes = 256,
                     .is_optional = id != kAiCpuChannel || !is_asked_for,
                     .appears_late = true});
  }
}

// Older drivers have a channel for the L2 cache alone.
void plan_l2_cache(const Options& options, const Chip& chip, const std::set<uint32_t>& offered,
                   std::vector<ChannelPlan>& plans) {
  std::vector<uint32_t> events = l2_cache_events(options);
  if (events.empty()) return;
  if (chip.has(Chip::kTranslationCounters) && offered.contains(kSocCountersChannel)) {
    return plans.push_back(plan_soc_counters(options, chip));
  }
  events.insert(events.begin(), static_cast<uint32_t>(events.size()));
  plans.push_back({47, "l2_cache.data", kScheduler, 0, events});
}

// Each of up to 25 groups has a cube core and two vector cores. Their channels count up from 11,
// and leave out the numbers that were taken before.
void plan_pipe_samples(const Options& options, std::vector<ChannelPlan>& plans) {
  constexpr int kGroups = 25;
  uint32_t id = 11;
  for (int group = 0; group < kGroups; ++group) {
    for (const char* core : {"aic", "aiv0", "aiv1"}) {
      plans.push_back({.id = id,
                       .stem = concat("instr.group_", group, '_', core),
                       .kind = kScheduler,
                       .settings = {options.pipe_sample_cycles, 0},
                       .is_optional = group > 0});
      id = id == 42 ? 55 : id == 84 ? 86 : id + 1;
    }
  }
}

// A switch and a period each for accelerators, the chip's own network, the links between dies and
// those between chips. Three more pairs are for later chips.
void plan_soc_samples(const Options& options, std::vector<ChannelPlan>& plans) {
  constexpr uint32_t kAcceleratorPeriodMs = 20;
  if (options.memory_hz == 0 && options.link_hz == 0) return;
  const uint32_t memory = options.memory_hz > 0 ? kEnabled : 0;
  const uint32_t links = options.link_hz > 0 ? kEnabled : 0;
  const uint32_t link_ms = links * period_ms(options.link_hz);
  std::vector<uint32_t> settings = {memory, memory * kAcceleratorPeriodMs,
                                    memory, memory * period_ms(options.memory_hz),
                                    links,  link_ms,
                                    links,  link_ms};
  settings.resize(14);
  plans.push_back({52, "stars_soc_profile.data", kPeripheral, 0, settings, 64});
}

// The settings are a period, a count, and a byte for each stream.
void plan_qos(const Options& options, uint32_t device, std::vector<ChannelPlan>& plans) {
  const std::vector<uint8_t> ids = find_qos_streams(options, device).ids;
  if (ids.empty()) return;
  std::vector<uint32_t> settings = {period_ms(options.memory_hz),
                                    static_cast<uint32_t>(ids.size())};
  settings.resize(2 + QosStreams::kMax / sizeof(uint32_t));
  std::memcpy(&settings[2], ids.data(), ids.size());
  plans.push_back({133, "qos.data", kPeripheral, kUsualPeriodMs, settings, 64});
}

// Each kind of engine has a channel, and older drivers have one for all.
void plan_media_engines(const Options& options, const std::set<uint32_t>& offered,
                        std::vector<ChannelPlan>& plans) {
  if (options.media_hz == 0) return;
  const uint32_t ms = period_ms(options.media_hz);
  bool has_any = false;
  uint32_t id = 135;
  for (const char* engine : {"venc", "jpege", "vdec", "jpegd", "vpc", "png", "scd"}) {
    if (offered.contains(id)) {
      plans.push_back({id, concat("dvpp.", engine), kPeripheral, ms});
      has_any = true;
    }
    ++id;
  }
  plans.push_back(
      {.id = 6, .stem = "dvpp.data", .kind = kPeripheral, .period_ms = ms, .is_optional = has_any});
}

void plan_samples(const Options& options, const Chip& chip, std::vector<ChannelPlan>& plans) {
  if (options.memory_hz > 0) {
    const uint32_t ms = period_ms(options.memory_hz);
    const bool has_hbm = chip.has(Chip::kHbm);
    const uint32_t uses_host_ticks = driver().host_timer_khz > 0 ? kEnabled : 0;
    plans.push_back({has_hbm ? 1U : 7U,
                     has_hbm ? "hbm.data" : "ddr.data",
                     kPeripheral,
                     ms,
                     {ms, kAllMasters, 2, kRead, kWrite}});
    plans.push_back({8, "llc.data", kPeripheral, ms, {ms, options.counts_cache_writes ? 2U : 1U}});
    plans.push_back({130, "npu_mem.app", kPeripheral, ms, {ms, 0, 0, 0}});
    plans.push_back({131, "npu_mem.data", kPeripheral, ms, {ms, 0, 1, 0}});
    plans.push_back({142, "npu_module_mem.data", kPeripheral, ms, {ms, uses_host_ticks, 0, 0}});
  }
  const auto plain = [&](uint32_t id, const char* stem, uint32_t hertz) {
    if (hertz > 0) plans.push_back({id, stem, kPeripheral, period_ms(hertz)});
  };
  plain(4, "nic.data", options.network_hz);
  plain(129, "roce.data", options.network_hz);
  plain(3, "pcie.data", options.link_hz);
  plain(9, "hccs.data", options.link_hz);
  if (std::vector<uint32_t> settings = scheduler_cpu_events(options); !settings.empty()) {
    const uint32_t ms = period_ms(options.device_cpu_hz);
    settings.insert(settings.begin(), {ms, static_cast<uint32_t>(settings.size())});
    plans.push_back({10, "tscpu.data", kScheduler, ms, settings});
  }
}

}  // namespace

Chip recordable_chip(std::optional<uint32_t> platform) {
  const std::optional<Chip> chip = platform ? find_chip(*platform) : std::nullopt;
  return chip && chip->has_known_channels ? *chip : Chip{};
}

CounterGroup counter_group(const Options& options, const Chip& chip, bool of_vector_cores) {
  std::string name = options.metrics;
  if (name == "PipeUtilization" && chip.design == CoreDesign::k310B)
    name = "PipelineExecuteUtilization";
  if (name == "PipeUtilization" && !of_vector_cores) name = "PipeUtilizationExct";
  return {name, events_of(name, chip)};
}

std::vector<uint32_t> l2_cache_events(const Options& options) {
  if (!options.has(PROF_L2CACHE_MASK)) return {};
  return {0xf6, 0xfb, 0xfc, 0xbf, 0x90, 0x91, 0x9c, 0x9d};
}

std::vector<uint32_t> translation_events(const Options& options, const Chip& chip) {
  if (!options.has(PROF_L2CACHE_MASK) || !chip.has(Chip::kTranslationCounters)) return {};
  return {0x2, 0x8a, 0x8b, 0x8c, 0x8d};
}

// Cycles and instructions.
std::vector<uint32_t> scheduler_cpu_events(const Options& options) {
  if (options.device_cpu_hz == 0) return {};
  return {0x11, 0x8};
}

bool needs_ai_cpu_channel(const Options& options, const Chip& chip) {
  return chip.has(Chip::kDrivenCollectives) && options.level >= 0 && !options.is_subscription;
}

std::vector<ChannelPlan> plan_channels(const Options& options, uint32_t device, const Chip& chip,
                                       const std::set<uint32_t>& offered) {
  std::vector<ChannelPlan> plans;
  plan_tasks(options, device, chip, plans);
  plan_ai_cpu(options, chip, plans);
  plan_l2_cache(options, chip, offered, plans);
  if (options.has(PROF_INSTR_MASK) && chip.has(Chip::kPipeSampleChannels)) {
    plan_pipe_samples(options, plans);
  }
  plan_samples(options, chip, plans);
  plan_soc_samples(options, plans);
  plan_qos(options, device, plans);
  plan_media_engines(options, offered, plans);
  return plans;
}

std::vector<std::string> unmet_wishes(const Options& options, uint32_t device, const Chip& chip) {
  std::vector<std::string> wishes;
  if (options.low_power_hz > 0)
    wishes.emplace_back("low-power samples, which only later chips have,");
  if (options.has(PROF_INSTR_MASK) && !chip.has(Chip::kPipeSampleChannels)) {
    wishes.emplace_back("samples of the cores' pipes, which the 310B lacks,");
  }
  if (options.device_cpu_hz > 0) {
    wishes.emplace_back("samples of the AI CPUs and control CPUs, which need CANN's own agent,");
  }
  if (!options.qos_streams.empty() && (options.memory_hz == 0 || !chip.has(Chip::kQos))) {
    wishes.emplace_back("QoS streams, which need a 910B and sys_hardware_mem_freq,");
  }
  for (const std::string& name : find_qos_streams(options, device).unknown_names) {
    wishes.push_back(concat("the QoS stream ", name, ", which the driver does not know,"));
  }
  return wishes;
}

}  // namespace npuprof::collector
