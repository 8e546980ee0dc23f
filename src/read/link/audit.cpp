#include "read/link/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/say.h"
#include "base/strings.h"
#include "read/decode/sources.h"
#include "read/link/tasks.h"

namespace npuprof::inline read {
namespace {

bool is_absent(const Health& health, std::string_view folder, std::string_view stem) {
  const SourceSummary* source = health.find(folder, stem);
  return source == nullptr || (source->records == 0 && !source->is_damaged);
}

void expect_source(Health& health, std::string_view folder, std::string_view stem,
                   const Phrase& evidence, Phrase effect) {
  if (!is_absent(health, folder, stem)) return;
  health.add_loss(fmt::format("{}/data/*{}*", folder, stem),
                  say("is missing or empty, though {}", evidence), std::move(effect));
}

bool ran_core_kernels(const DeviceRuns& device) {
  for (size_t row = 0; row < device.runs.size(); ++row) {
    if (device.runs[row].context == kNoContext && device.types[row] == kCoreEntry) return true;
  }
  return false;
}

void note_kernels_without_runs(const DeviceFolder& folder, const Device& device,
                               const DeviceLaunches& launches, Profile& profile) {
  std::vector<bool> has_run(profile.launches.size());
  for (Row row = device.first_task; row < device.end_task; ++row) {
    if (profile.tasks.launch[row] != kNoRow) has_run[profile.tasks.launch[row]] = true;
  }
  const auto count =
      std::count_if(launches.keys.begin(), launches.keys.end(), [&](const LaunchKey& key) {
        return !has_run[key.launch] && profile.launches.op[key.launch] != kNoRow;
      });
  if (count == 0) return;
  profile.health.add_note(
      folder.name, say("has no run of {}", how_many(count, "{} launched kernels")),
      say("they are not in op_summary; they may have run outside the recording"));
}

// Sound records whose ids or times join nothing. Damage that is known has been told already.
void note_kernels_that_lack_records(const Capture& capture, const DeviceFolder& folder,
                                    const Device& device, const DeviceRuns& runs,
                                    Profile& profile) {
  const Tasks& tasks = profile.tasks;
  Health& health = profile.health;
  const std::string_view stem = capture.chip.has_stars() ? kCountersStem : kCoreCountersStem;
  const bool expects_counters = capture.options.counts_per_task &&
                                !is_absent(health, folder.name, stem) &&
                                !health.is_damaged(folder.name, stem);
  size_t unnamed = 0, uncounted = 0;
  for (Row row = device.first_task; row < device.end_task; ++row) {
    const bool lacks_operator = tasks.op[row] == kNoRow;
    if (!lacks_operator && !(expects_counters && tasks.counters[row] == kNoRow)) continue;
    if (tasks.wraps_subtasks(row)) continue;
    const Row run = row - device.first_task;
    const std::string_view core = core_type_of(runs.runs[run], runs.types[run], runs.scheduler);
    if (core.empty() || core == "AI_CPU") continue;
    ++(lacks_operator ? unnamed : uncounted);
  }
  if (unnamed > 0) {
    health.add_note(
        folder.name, say("has {} without a launch or an operator", how_many(unnamed, "{} kernels")),
        say("they are in task_time and the timeline, but not in op_summary; they may have "
            "been launched, or captured in a graph, before the recording"));
  }
  if (uncounted > 0) {
    health.add_note(fmt::format("{}/data/*{}*", folder.name, stem),
                    say("has no usable record of {}", how_many(uncounted, "{} kernels")),
                    say("they have no counters"));
  }
}

}  // namespace

std::string_view task_log_stem(const Chip& chip) {
  if (chip.has_stars()) return kTaskLogStem;
  return chip.scheduler == Scheduler::kHwts ? kHwtsLogStem : kSchedulerTrackStem;
}

bool launches_were_lost(const Health& health) {
  return is_absent(health, kHostFolder, kTaskTrackStem) ||
         health.is_damaged(kHostFolder, kTaskTrackStem);
}

void audit_device(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                  const DeviceLaunches& launches, Profile& profile) {
  const DeviceFolder& folder = capture.devices[device_index];
  const RecordingOptions& options = capture.options;
  Health& health = profile.health;
  const Chip& chip = capture.chip;
  if (!chip.is_known() && !folder.files.empty()) {
    health.add_loss(folder.name,
                    say("is from an unknown chip (platform_version {})", chip.platform),
                    say("it is read as an {}; counters are exported as raw events, and "
                        "ddr, llc_read_write and l2_cache are left out",
                        chip.read_as));
  }
  if (!launches.keys.empty() && options.records_task_times) {
    expect_source(health, folder.name, task_log_stem(chip),
                  say("the host launched tasks on this device"),
                  say("the device's tasks are lost"));
  }
  if (ran_core_kernels(runs)) {
    if (options.counts_per_task) {
      expect_source(health, folder.name, chip.has_stars() ? kCountersStem : kCoreCountersStem,
                    say("counters were asked for and kernels ran"), say("no task has counters"));
    }
    if (!options.l2_cache_events.empty() && chip.is_known() &&
        profile.devices[device_index].l2_cache.empty()) {
      expect_source(health, folder.name, chip.has_wide_ids() ? kSocCountersStem : kL2CacheStem,
                    say("it was asked for and kernels ran"), say("there is no l2_cache table"));
    }
  }
  // A driver without this channel records nothing, so its absence is no proof of damage.
  if (chip.reports_frequency && folder.recording_settings.text("ai_core_lpm") == "on" &&
      !folder.files.contains("lpmInfoConv.data") && !folder.files.contains("lpmFreqConv.data")) {
    health.add_note(folder.name + "/data/lpm*", say("is absent, though it was asked for"),
                    say("the cores are taken to run at their nominal frequency"));
  }
  // The rest is what the edges of a part look like too.
  if (!folder.wanted.is_all()) return;
  if (runs.unpaired_logs > 0) {
    health.add_note(
        folder.name,
        say("has {} with only a start or only an end", how_many(runs.unpaired_logs, "{} tasks")),
        say("they are not exported"));
  }
  const SourceSummary* logs = health.find(folder.name, task_log_stem(chip));
  if (!runs.runs.empty() || (logs != nullptr && logs->records > 0)) {
    note_kernels_without_runs(folder, profile.devices[device_index], launches, profile);
  }
  note_kernels_that_lack_records(capture, folder, profile.devices[device_index], runs, profile);
}

void audit_host(const Capture& capture, const LaunchIndex& index, size_t unknown_names,
                Profile& profile) {
  Health& health = profile.health;
  const auto is_blank = [](const SourceSummary& each) {
    return each.bytes == 0 && !each.is_damaged;
  };
  if (std::ranges::all_of(health.sources, is_blank)) {
    health.add_loss("*/data",
                    say("is missing or empty, as after an export that cleared the raw data"),
                    say("there are no kernels, runtime calls or collectives"));
  }
  if (!capture.has_host_folder) {
    health.add_loss(std::string(kHostFolder), say("is missing"),
                    say("there are no API calls, and tasks are exported without operator names"));
    return;
  }
  std::set<uint32_t> missing_devices;
  for (const auto& [id, launches] : index.devices) {
    if (!launches.keys.empty()) missing_devices.insert(id);
  }
  for (const DeviceFolder& device : capture.devices) missing_devices.erase(device.id);
  for (const uint32_t id : missing_devices) {
    health.add_loss(fmt::format("device_{}", id),
                    say("is missing, though the host launched tasks on it"),
                    say("the device's tasks are lost"));
  }
  if (profile.tasks.size() > 0) {
    expect_source(health, kHostFolder, kTaskTrackStem, say("a device ran tasks"),
                  say("tasks are exported without their operators and calls"));
  }
  if (capture.options.records_acl_calls && is_absent(health, kHostFolder, kApiStem)) {
    if (!profile.operators.empty() || !is_absent(health, kHostFolder, kNodeBasicsStem)) {
      expect_source(health, kHostFolder, kApiStem, say("kernels were launched"),
                    say("there are no API calls, and operators are named after their kernels"));
    } else if (!is_absent(health, kHostFolder, kTaskTrackStem)) {
      health.add_note(fmt::format("{}/data/*{}*", kHostFolder, kApiStem),
                      say("is missing or empty, though tasks were launched"),
                      say("there are no API calls"));
    }
  }
  if (profile.calls.size() + profile.launches.size() > 0) {
    expect_source(health, kHostFolder, kTypeNamesStem, say("records refer to it"),
                  say("APIs and uncommon task types are exported as numbers"));
  }
  if (index.lacks_node_basics) {
    expect_source(health, kHostFolder, kNodeBasicsStem,
                  say("operators were launched above level 0"),
                  say("operators are exported by name alone"));
  }
  if (unknown_names > 0 && !health.is_damaged(kHostFolder, kNamesStem)) {
    const bool is_gone = is_absent(health, kHostFolder, kNamesStem);
    health.add_loss(
        fmt::format("{}/data/*{}*", kHostFolder, kNamesStem),
        say(is_gone ? to_say("is missing or empty, and with it {} that records refer to")
                    : to_say("lacks {} that records refer to"),
            how_many(unknown_names, "{} names")),
        say("those names are exported as numbers"));
  }
}

}  // namespace npuprof::inline read
