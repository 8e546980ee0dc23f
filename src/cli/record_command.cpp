#include "cli/record_command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/cpu_quota.h"
#include "base/error.h"
#include "base/threads.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "collector/files.h"
#include "collector/options.h"
#include "record/launch.h"
#include "record/leftovers.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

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
    {"aic-metrics", "GROUP", "The cores' counters (default from l1: PipeUtilization)"},
    {"aic-mode", "MODE", "task-based (the default) or sample-based"},
    {"aic-freq", "HZ", "With sample-based (default: 100)"},
    {"llc-profiling", "MODE", "read or write, with --sys-hardware-mem"},
    {"msproftx", "on|off", "Marks and ranges (default: on)"},
    {"mstx-domain-include", "LIST", "Only these domains"},
    {"mstx-domain-exclude", "LIST", "All but these domains"},
    {"host-sys", "LIST",
     "The process's cpu, mem, disk, network, and osrt (calls of the C library)"},
    {"host-sys-usage", "LIST", "The whole host's cpu and mem"},
    {"host-sys-usage-freq", "HZ", "For both (default: 50)"},
    {"sys-devices", "LIST", "These devices (default: those that the job opens)", "devices"},
    {"storage-limit", "SIZE", "Such as 200MB; the oldest slices are dropped"},
    {"delay", "SECONDS", "Start recording this long after the command"},
    {"duration", "SECONDS", "Stop recording after this long; the command goes on"},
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
});

struct RecordArguments {
  fs::path output;
  std::vector<std::string> command;
  std::map<std::string, std::string> flags;  // Those that were given.
  bool skips_export = false;
};

std::string with_underscores(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

collector::JsonObject choose_options(const RecordArguments& arguments) {
  const auto value = [&](const char* name, const char* usual) {
    const auto found = arguments.flags.find(name);
    return found == arguments.flags.end() ? std::string(usual) : found->second;
  };
  collector::JsonObject options = {{"output", {fs::absolute(arguments.output)}},
                                   {"msproftx", {"on"}}};
  for (const Flag& flag : kFlags) {
    if (!arguments.flags.contains(flag.name)) continue;
    options[flag.option != nullptr ? flag.option : with_underscores(flag.name)].text =
        value(flag.name, "");
  }
  for (const SampledFlag& flag : kSampledFlags) {
    if (value(flag.name, "off") == "on") {
      options[with_underscores(flag.rate)].text = value(flag.rate, flag.usual_hz);
    } else if (arguments.flags.contains(flag.rate)) {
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

std::set<fs::path> folders_in(const fs::path& folder) {
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("PROF_") || name.ends_with("_ascend_pt") || name.ends_with("_ascend_ms")) {
      folders.insert(entry.path());
    }
  }
  return folders;
}

// Gives the worst status.
int export_new_folders(const RecordArguments& arguments, const std::set<fs::path>& earlier) {
  int status = 0;
  size_t count = 0;
  for (const fs::path& folder : folders_in(arguments.output)) {
    if (earlier.contains(folder)) continue;
    ++count;
    // A program's own handler may have done it.
    if (arguments.skips_export || fs::exists(folder / "ASCEND_PROFILER_OUTPUT")) continue;
    try {
      const ExitStatus result = run_export({.path = folder, .with_msprof_files = true});
      if (status == 0) status = static_cast<int>(result);
    } catch (const Error& error) {
      tell("error", error.what());
      status = static_cast<int>(ExitStatus::kFailed);
    }
  }
  if (count == 0) {
    tell("note",
         fmt::format(
             "{} has no new capture: the command ended before --delay, was asked for no dump, "
             "chose a folder of its own, or is static or setuid",
             arguments.output.native()));
  }
  return status;
}

int run_record(const RecordArguments& arguments) {
  const collector::JsonObject options = choose_options(arguments);
  collector::require_writable(arguments.output);
  const std::set<fs::path> earlier = folders_in(arguments.output);
  const record::Outcome outcome = record::launch(arguments.command, options);
  if (!outcome.failure.empty()) {
    tell("error", outcome.failure);
    return outcome.status;
  }
  record::remove_leftovers(arguments.output, outcome.process, earlier);
  const int export_status =
      ThreadPool(usable_cores()).run([&] { return export_new_folders(arguments, earlier); });
  return outcome.status != 0 ? outcome.status : export_status;
}

}  // namespace

void add_record_command(CLI::App& app) {
  const auto arguments = std::make_shared<RecordArguments>();
  CLI::App* command =
      app.add_subcommand("record", "Run a command, record it, and export the capture");
  command->add_option("COMMAND", arguments->command, "The program and its arguments, after --")
      ->required()
      ->type_name("");
  command->add_option("-o,--output", arguments->output, "The folder for captures")
      ->required()
      ->check([](const std::string& folder) { return folder.empty() ? "is empty" : ""; })
      ->type_name("DIR");
  command->add_flag("--no-export", arguments->skips_export, "Leave the raw capture only");
  const auto add = [&](const std::string& name, const char* type, const std::string& help) {
    const auto keep = [arguments, name](const std::string& value) {
      arguments->flags[name] = value;
    };
    return command->add_option_function<std::string>("--" + name, keep, help)->type_name(type);
  };
  const auto on_or_off = CLI::IsMember({"on", "off"}).description("");
  for (const Flag& flag : kFlags) add(flag.name, flag.type, flag.help);
  add("ai-core", "on|off", "The cores' counters")->check(on_or_off);
  for (const SampledFlag& flag : kSampledFlags) {
    add(flag.name, "on|off", flag.help)->check(on_or_off);
    add(flag.rate, "HZ", fmt::format("(default: {})", flag.usual_hz));
  }
  command->positionals_at_end();
  command->footer(
      "Example:\n  npuprof record -o run --host-sys=cpu,mem -- python train.py\n\n"
      "Exit status: the command's; if that is 0, the export's.");
  command->callback([arguments] { std::exit(run_record(*arguments)); });
}

}  // namespace npuprof
