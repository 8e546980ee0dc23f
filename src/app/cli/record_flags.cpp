#include "app/cli/record_flags.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "collector/options.h"

namespace npuprof::inline app {
namespace {

// A flag of msprof's that stands for one of the collector's options.
struct Flag {
  const char* name;
  const char* type;
  const char* help;
  const char* option = nullptr;  // If it is not the name with underscores.
};

constexpr auto kFlags = std::to_array<Flag>({
    {"task-time", "LEVEL", "off, l0, l1 (the default), l2 or l3"},
    {"ascendcl", "on|off", "ACL calls (default: on)"},
    {"runtime-api", "on|off", "The runtime's calls"},
    {"ge-api", "LEVEL", "The graph engine's calls: off, l0 or l1"},
    {"hccl", "on|off", "Collectives"},
    {"aicpu", "on|off", "AI CPU kernels"},
    {"task-memory", "on|off", "The graph engine's allocations"},
    {"l2", "on|off", "L2 cache counters"},
    {"task-block", "all|off", "Each block of a kernel, for the Block Detail layer"},
    {"task-tsfw", "on|off", "The task scheduler's own tasks"},
    {"aicore-shape", "on|off", "Kernels' shapes, also at l0"},
    {"optype", "LIST", "Types of operator to single out, on the chips that can"},
    {"instr-profiling", "on|off", "Samples of each core's pipes"},
    {"instr-profiling-freq", "CYCLES", "Between those samples (default: 1000)"},
    {"aic-metrics", "GROUP", "The cores' counters (default from l1: PipeUtilization)"},
    {"aic-mode", "MODE", "task-based (the default) or sample-based"},
    {"aic-freq", "HZ", "With sample-based (default: 100)"},
    {"llc-profiling", "MODE", "read or write, with --sys-hardware-mem"},
    {"sys-mem-serviceflow", "LIST", "These QoS streams, with --sys-hardware-mem"},
    {"msproftx", "on|off", "Marks and ranges (default: on)"},
    {"mstx-domain-include", "LIST", "Only these domains"},
    {"mstx-domain-exclude", "LIST", "All but these domains"},
    {"host-sys", "LIST",
     "The process's cpu, mem, disk, network, and osrt (calls of the C library)"},
    {"host-sys-usage", "LIST", "The whole host's cpu and mem"},
    {"host-sys-usage-freq", "HZ", "For both (default: 50)"},
    {"storage-limit", "SIZE", "Such as 200MB; the oldest slices are dropped"},
    {"delay", "SECONDS", "Start recording this long after the command"},
    {"duration", "SECONDS", "Stop recording after this long; the command goes on"},
});

constexpr auto kMsprofOnlyFlags = std::to_array<Flag>({
    {"model-execution", "on|off", "The graph engine's models, in older releases of CANN"},
    {"npu-events", "LIST", "Chosen counters of the L2 cache and of address translation"},
    {"sys-profiling", "on|off", "CPU and memory use of the device's own system"},
    {"sys-sampling-freq", "HZ", "Its samples in a second (default: 10)"},
    {"sys-pid-profiling", "on|off", "The same for each of its processes"},
    {"sys-pid-sampling-freq", "HZ", "Its samples in a second (default: 10)"},
});

// msprof knows --sys-devices, but ignores it when it runs a command.
constexpr auto kOwnFlags = std::to_array<Flag>({
    {"sys-devices", "LIST", "These devices (default: those that the job opens)", "devices"},
    {"flight", "SECONDS", "Keep only the last seconds, in memory, and write them on SIGUSR2",
     "flight_seconds"},
    {"flight-signal", "NAME", "USR1, USR2 or none"},
    {"slow-step-ms", "MS", "With --flight: also write them after a step that took longer"},
});

// msprof has a switch and a rate for each, where the collector has only the rate.
struct SampledFlag {
  const char* name;
  const char* rate;
  const char* usual_hz;
  const char* help;
};

constexpr auto kSampledFlags = std::to_array<SampledFlag>({
    {"sys-hardware-mem", "sys-hardware-mem-freq", "50",
     "Device memory, its bandwidth and the last-level cache"},
    {"sys-io-profiling", "sys-io-sampling-freq", "100", "NIC and RoCE ports"},
    {"sys-interconnection-profiling", "sys-interconnection-freq", "50", "PCIe and HCCS"},
    {"dvpp-profiling", "dvpp-freq", "50", "Media engines"},
    {"sys-cpu-profiling", "sys-cpu-freq", "50", "The device's CPUs"},
    {"sys-lp", "sys-lp-freq", "100", "Low-power samples, on the chips that have them"},
});

std::string with_underscores(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

}  // namespace

void add_record_flags(CLI::App& command, RecordFlags& flags) {
  const auto add = [&](const std::string& name, const char* type, const std::string& help) {
    const auto keep = [&flags, name](const std::string& value) { flags[name] = value; };
    return command.add_option_function<std::string>("--" + name, keep, help)->type_name(type);
  };
  const auto on_or_off = CLI::IsMember({"on", "off"}).description("");
  for (const Flag& flag : kFlags) add(flag.name, flag.type, flag.help);
  add("ai-core", "on|off", "The cores' counters")->check(on_or_off);
  for (const SampledFlag& flag : kSampledFlags) {
    add(flag.name, "on|off", flag.help)->check(on_or_off);
    add(flag.rate, "HZ", fmt::format("Its samples in a second (default: {})", flag.usual_hz));
  }
  for (const Flag& flag : kMsprofOnlyFlags) {
    add(flag.name, flag.type, flag.help)->group("Only where msprof collects");
  }
  for (const Flag& flag : kOwnFlags) {
    add(flag.name, flag.type, flag.help)->group("Only with npuprof's collector");
  }
}

std::vector<std::string> words_for_msprof(const RecordFlags& flags,
                                          const std::filesystem::path& output) {
  for (const Flag& flag : kOwnFlags) {
    if (!flags.contains(flag.name)) continue;
    throw UsageError(
        fmt::format("--{}: CANN's msprof, which collects here, has no such option for a command; "
                    "add --collector npuprof",
                    flag.name));
  }
  std::vector<std::string> words = {"--output=" + std::filesystem::absolute(output).native()};
  if (!flags.contains("msproftx")) words.emplace_back("--msproftx=on");
  for (const auto& [name, value] : flags) words.push_back(fmt::format("--{}={}", name, value));
  return words;
}

collector::JsonObject options_for_collector(const RecordFlags& flags,
                                            const std::filesystem::path& output) {
  for (const Flag& flag : kMsprofOnlyFlags) {
    if (!flags.contains(flag.name)) continue;
    throw UsageError(fmt::format("--{}: is allowed only where CANN's msprof collects", flag.name));
  }
  const auto value = [&](const char* name, const char* usual) {
    const auto found = flags.find(name);
    return found == flags.end() ? std::string(usual) : found->second;
  };
  collector::JsonObject options = {{"output", {std::filesystem::absolute(output)}},
                                   {"msproftx", {"on"}}};
  const auto pass_on = [&](const Flag& flag) {
    if (!flags.contains(flag.name)) return;
    options[flag.option != nullptr ? flag.option : with_underscores(flag.name)].text =
        value(flag.name, "");
  };
  std::for_each(kFlags.begin(), kFlags.end(), pass_on);
  std::for_each(kOwnFlags.begin(), kOwnFlags.end(), pass_on);
  for (const SampledFlag& flag : kSampledFlags) {
    if (value(flag.name, "off") == "on") {
      options[with_underscores(flag.rate)].text = value(flag.rate, flag.usual_hz);
    } else if (flags.contains(flag.rate)) {
      throw UsageError(fmt::format("--{}: is allowed only with --{}=on", flag.rate, flag.name));
    }
  }
  if (value("ai-core", "on") == "off" &&
      !options.try_emplace("aic_metrics", collector::JsonValue{"none"}).second) {
    throw UsageError("--aic-metrics: is allowed only with --ai-core=on");
  }
  if (value("ai-core", "off") == "on")
    options.try_emplace("aic_metrics", collector::JsonValue{"PipeUtilization"});
  collector::read_options(options);
  return options;
}

}  // namespace npuprof::inline app
