#include "collector/metadata.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "collector/channels.h"
#include "collector/files.h"
#include "collector/qos.h"
#include "collector/text.h"
#include "layout/chips.h"
#include "layout/metadata_text.h"

namespace npuprof::collector {
namespace {

constexpr uint32_t kHostAsDevice = 64;
constexpr int64_t kNanosecondKhz = 1'000'000;

template <class Number>
Number replayed(const std::string& name, Number own) {
  return to_number<Number>(driver().replayed(name, "")).value_or(own);
}

Moment read_moment(const std::string& name) {
  const Moment own = now();
  return {replayed(name + "/wall_ns", own.wall_ns),
          replayed(name + "/monotonic_ns", own.monotonic_ns), replayed(name + "/ticks", own.ticks)};
}

std::string first_line(const std::string& path) {
  const std::string text = read_file(path);
  return text.substr(0, text.find('\n'));
}

JsonValue json_list(const std::vector<std::string>& items) {
  return {concat('[', join(items, ","), ']'), false};
}

// The vendor holds a frequency in single precision, and times follow from its digits.
std::string megahertz(int64_t khz) {
  const double mhz = static_cast<float>(khz) / 1000;
  return concat(Decimal{static_cast<uint64_t>(std::llround(mhz * 1e6)), 6});
}

// Exporters leave out a card without a speed, so a virtual one gets a nominal speed.
JsonValue network_cards() {
  constexpr int64_t kNominalMegabits = 10'000;
  std::vector<std::string> cards;
  for (const std::string& line : parts_of(read_file("/proc/net/dev"), "\n")) {
    if (line.find(':') == std::string::npos) continue;
    const std::string name = join(parts_of(line.substr(0, line.rfind(':')), " "), "");
    const int64_t speed =
        to_number<int64_t>(first_line(concat("/sys/class/net/", name, "/speed"))).value_or(0);
    if (speed <= 0 && name == "lo") continue;
    cards.push_back(to_json(
        {{"netCardName", {name}}, {"speed", json_number(speed > 0 ? speed : kNominalMegabits)}}));
  }
  return json_list(cards);
}

std::string cores_of(uint32_t device) {
  const auto ask = [&](Question question) { return driver().ask(device, question).value_or(0); };
  const auto cpus = [](int64_t first, int64_t count) {
    std::vector<int64_t> numbers(std::clamp<int64_t>(count, 0, 64));
    std::iota(numbers.begin(), numbers.end(), first);
    return JsonValue{join(numbers, ",")};
  };
  return to_json({{"id", json_number(device)},
                  {"env_type", json_number(ask(kEnvironment))},
                  {"hwts_frequency", {megahertz(device_timer_khz(device))}},
                  {"aic_frequency", {concat(ask(kCoreMhz))}},
                  {"aiv_frequency", {concat(ask(kCoreMhz))}},
                  {"ai_core_id", json_number(0)},
                  {"ai_core_num", json_number(ask(kCubeCores))},
                  {"aiv_num", json_number(ask(kVectorCores))},
                  {"ai_cpu", cpus(ask(kFirstAiCpu), ask(kAiCpus))},
                  {"ai_cpu_core_id", json_number(ask(kFirstAiCpu))},
                  {"ai_cpu_core_num", json_number(ask(kAiCpus))},
                  {"aicpu_occupy_bitmap", json_number(ask(kAiCpuMask))},
                  {"ctrl_cpu", cpus(0, ask(kControlCpus))},
                  {"ctrl_cpu_core_num", json_number(ask(kControlCpus))},
                  {"ts_cpu_core_num", json_number(ask(kSchedulerCpus))}});
}

std::string machine_info(const Options& options, std::optional<uint32_t> device,
                         uint32_t platform) {
  const Driver& hal = driver();
  utsname system{};
  uname(&system);
  struct sysinfo memory {};
  sysinfo(&memory);
  const std::string cpu = to_json(
      {{"Id", json_number(0)},
       {"Name", {system.machine}},
       {"Type", {""}},
       {"Frequency", {megahertz(hal.host_timer_khz > 0 ? hal.host_timer_khz : kNanosecondKhz)}},
       {"Logical_CPU_Count", {concat(get_nprocs())}}});
  return to_json({
      {"version", {"1.0"}},
      {"jobInfo", {options.job_id.empty() ? "NA" : options.job_id}},
      {"platform_version", {concat(platform)}},
      {"drvVersion", json_number(hal.api_version())},
      {"hostname", {hal.replayed("hostname", system.nodename)}},
      {"pid", {hal.replayed("pid", concat(getpid()))}},
      {"pid_name", {hal.replayed("pid_name", first_line("/proc/self/comm"))}},
      {"rank_id", json_number(options.rank)},
      {"devices", {device ? concat(*device) : ""}},
      {"OS", {concat(system.sysname, '-', system.release)}},
      {"hwtype", {system.machine}},
      {"upTime", {first_line("/proc/uptime")}},
      {"cpuCores", json_number(1)},
      {"cpuNums", json_number(get_nprocs())},
      {"sysClockFreq", json_number(sysconf(_SC_CLK_TCK))},
      {"memoryTotal", json_number(uint64_t{memory.totalram} * memory.mem_unit / 1024)},
      {"netCard", network_cards()},
      {"CPU", json_list({cpu})},
      {"DeviceInfo", device ? json_list({cores_of(*device)}) : json_list({})},
  });
}

JsonValue on_or_off(bool is_on) { return {is_on ? "on" : "off"}; }

JsonValue hexadecimal(const std::vector<uint32_t>& events) {
  std::vector<std::string> words;
  words.reserve(events.size());
  for (const uint32_t event : events) {
    std::array<char, 8> digits{};
    words.push_back("0x" + std::string(digits.data(),
                                       std::to_chars(digits.begin(), digits.end(), event, 16).ptr));
  }
  return {join(words, ",")};
}

std::string recording_options(const Options& options, std::optional<uint32_t> device,
                              const Chip& chip) {
  const std::string number = concat(device.value_or(kHostAsDevice));
  const std::string cache = options.counts_cache_writes ? "write" : "read";
  JsonObject json = {
      {"devices", {number}},
      {"job_id", {number}},
      {"app", {first_line("/proc/self/comm")}},
      {"result_dir", {options.output}},
      {"profiling_options", {to_json(options.given)}},
      {"hostProfiling", {device ? "false" : "true", false}},
      {"prof_level", {options.level < 0 ? "off" : concat("level", options.level)}},
      {"acl", on_or_off(options.has(PROF_ACL_API_MASK))},
      {"msproftx", on_or_off(options.has(PROF_MSPROFTX_MASK))},
      {"stars_acsq_task", on_or_off(options.level >= 0)},
      {"ts_keypoint", on_or_off(true)},
      {"l2CacheTaskProfiling", on_or_off(options.has(PROF_L2CACHE_MASK))},
      {"l2CacheTaskProfilingEvents", hexadecimal(l2_cache_events(options))},
      {"aicore_sampling_interval", json_number(period_ms(options.core_hz))},
      {"aiv_sampling_interval", json_number(period_ms(options.core_hz))},
      {"hardware_mem", on_or_off(options.memory_hz > 0)},
      {"llc_profiling", {cache}},
      {"llc_profiling_events", {cache}},
      {"llc_interval", json_number(period_ms(options.memory_hz))},
      {"hbm_profiling_events", {"read,write"}},
      {"ddr_profiling_events", {"read,write"}},
      {"host_disk_freq", json_number(options.host_hz)},
      {"taskBlock", on_or_off(options.records_blocks)},
      {"taskTsfw", on_or_off(options.has(PROF_TASK_TSFW_MASK))},
      {"instrProfiling", on_or_off(options.has(PROF_INSTR_MASK))},
      {"instrProfilingFreq", json_number(options.pipe_sample_cycles)},
      {"ts_cpu_profiling_events", hexadecimal(scheduler_cpu_events(options))},
      {"cpu_sampling_interval", json_number(period_ms(options.device_cpu_hz))},
      {"qosEvents", {device ? join(find_qos_streams(options, *device).names, ",") : ""}},
  };
  if (const std::vector<uint32_t> events = translation_events(options, chip); !events.empty()) {
    json["npuEvents"].text = concat("HA:", hexadecimal(l2_cache_events(options)).text,
                                    ";SMMU:", hexadecimal(events).text, ";SMMU_DFX:");
  }
  for (const char* source : {"cpu", "mem", "disk", "network", "osrt"}) {
    json[concat("host_", source, "_profiling")] = on_or_off(options.host.contains(source));
  }
  for (const std::string cores : {"ai_core", "aiv"}) {
    const CounterGroup group = counter_group(options, chip, cores == "aiv");
    json[cores + "_profiling"] = on_or_off(!group.name.empty());
    json[cores + "_profiling_mode"].text =
        group.name.empty() ? "" : (options.samples_cores ? "sample-based" : "task-based");
    json[cores + "_metrics"].text = group.name;
    json[cores + "_profiling_events"] = hexadecimal(group.events);
  }
  return to_json(json);
}

void read_timers(std::optional<uint32_t> device, Folder& folder) {
  const auto ask = [&](Question question) { return driver().ask(*device, question).value_or(0); };
  const int64_t device_ns = device ? ask(kDeviceUptime) : 0;
  const Moment host = read_moment(folder.name + "/sync");
  uint64_t delay_ticks = 0;
  if (device) {
    // The device is taken to have read its timer halfway through the call.
    const uint64_t before = ticks();
    const auto device_ticks = static_cast<uint64_t>(ask(kDeviceTicks));
    delay_ticks = replayed(folder.name + "/sync/delay_ticks", (ticks() - before) / 2);
    folder.files["dev_start.log" + folder.suffix] = timer_text(device_ns, device_ticks);
  }
  folder.files["host_start.log" + folder.suffix] =
      host_timer_text(device, host.monotonic_ns, host.ticks, delay_ticks);
}

}  // namespace

Folder describe_folder(const Options& options, std::optional<uint32_t> device) {
  // Exporters refuse a capture that names no chip.
  const uint32_t platform = driver().platform(device.value_or(0)).value_or(chips::k910B.platform);
  Folder folder{device ? concat("device_", *device) : "host", device ? concat('.', *device) : ""};
  folder.files["info.json" + folder.suffix] = machine_info(options, device, platform);
  folder.files["sample.json"] = recording_options(options, device, recordable_chip(platform));
  folder.start = read_moment(folder.name + "/start");
  read_timers(device, folder);
  return folder;
}

Moment end_of(const Folder& folder) { return read_moment(folder.name + "/end"); }

int64_t device_timer_khz(uint32_t device) {
  const int64_t khz = driver().ask(device, kDeviceTimerKhz).value_or(0);
  if (khz > 0) return khz;
  return static_cast<int64_t>(recordable_chip(driver().platform(device)).usual_timer_mhz * 1000);
}

}  // namespace npuprof::collector
