// The vendor chooses between its two exporters (see Exporter) for each of three stages. All the
// differences between their files that we follow are named here.
#pragma once

#include <cstdint>
#include <optional>

#include "layout/chip.h"
#include "model/graphs.h"

namespace npuprof::inline model {

// The vendor leaves the export of chosen iterations to its script, on any chip.
enum class Extent : uint8_t { kWhole, kIterations };

// With those, its summaries of samples and marks stay whole, and only the timeline is cut.
struct ChosenIterations {
  uint32_t model, first, last;
  Interval window;
};

struct DeviceDialect {
  bool clock_in_float_seconds = false;
  bool drops_overflowed_counters = false;
  bool matches_counters_outside_task = false;
  bool rounds_core_time = false;
  bool core_time_follows_power_info = false;
  bool uses_script_metrics = false;
};

struct SummaryDialect {
  bool shifts_times = false;  // See Session::script_shift_ns.
  bool counts_calls_before_start = false;
  bool sums_exact_call_times = false;
  bool call_statistics_belong_to_device = false;
  bool omits_graph_subtasks = false;
  bool names_models = false;  // Only when one model's iterations are exported.
  bool orders_tasks_by_device = false;
  bool idle_cube_has_no_utilization = false;
  bool uses_script_memory_tables = false;
  bool uses_script_graph_tables = false;
  bool omits_subtask_columns = false;  // These three follow from the chip.
  bool groups_task_times = false;
  bool averages_pcie = false;  // Otherwise the last sample stands for all.
};

enum class FlowStyle : uint8_t {
  kPerCall,     // All tasks of a call share its arrow, and a node call has one even without tasks.
  kFromLaunch,  // Each task has its own, which starts at the launch itself, inside the call.
  kPerTask,     // Each task has its own, which starts at the call.
};

enum class SampleStyle : uint8_t {
  kNative,
  kScript,  // Numbers the layers in turn, and names a few values otherwise.
  kPlain,   // One track for each quantity, in the unit that its name gives.
};

struct TimelineDialect {
  bool shifts_times = false;
  bool omits_calls_begun_before_start = false;
  FlowStyle flows = FlowStyle::kPerCall;
  bool uses_script_steps = false;
  bool uses_script_collectives = false;
  bool steps_stand_alone = false;  // In their own file, when iterations are chosen.
  std::optional<ChosenIterations> chosen = {};
  bool describes_copies = false;
  bool repeats_frequency = false;
  bool fills_counters_every_ms = false;
  bool shows_voltage = false;
  bool overlap_truncates_durations = false;
  bool overlap_needs_computing = false;
  bool overlap_tracks_have_order = false;
  uint32_t overlap_sort_index = 0;
  bool binds_starts_of_mark_flows = false;
  bool sets_device_marks_apart = false;
  SampleStyle samples = SampleStyle::kNative;
  bool shows_frequency = true;  // These three follow from the chip.
  bool shows_blocks = false;
  bool joins_logical_streams = true;
  bool is_asked_for = false;  // The user named the key.

  // Whether to show what the vendor's timeline lacks.
  bool shows_extras() const { return is_asked_for || samples == SampleStyle::kPlain; }
};

struct Dialect {
  DeviceDialect device;
  SummaryDialect summary;
  TimelineDialect timeline;
};

constexpr Dialect make_dialect(Exporter device, Exporter summary, Exporter timeline) {
  Dialect dialect;
  if (device == Exporter::kScript) {
    dialect.device = {.clock_in_float_seconds = true,
                      .drops_overflowed_counters = true,
                      .matches_counters_outside_task = true,
                      .rounds_core_time = true,
                      .core_time_follows_power_info = true,
                      .uses_script_metrics = true};
  }
  if (summary == Exporter::kScript) {
    dialect.summary = {.shifts_times = true,
                       .counts_calls_before_start = true,
                       .sums_exact_call_times = true,
                       .call_statistics_belong_to_device = true,
                       .omits_graph_subtasks = true,
                       .orders_tasks_by_device = true,
                       .idle_cube_has_no_utilization = true,
                       .uses_script_memory_tables = true,
                       .uses_script_graph_tables = true};
  }
  if (timeline == Exporter::kScript) {
    dialect.timeline = {.shifts_times = true,
                        .omits_calls_begun_before_start = true,
                        .flows = FlowStyle::kFromLaunch,
                        .uses_script_steps = true,
                        .uses_script_collectives = true,
                        .fills_counters_every_ms = true,
                        .shows_voltage = true,
                        .overlap_needs_computing = true,
                        .overlap_sort_index = 20,
                        .binds_starts_of_mark_flows = true,
                        .samples = SampleStyle::kScript};
  } else {
    dialect.timeline = {.describes_copies = true,
                        .repeats_frequency = true,
                        .overlap_truncates_durations = true,
                        .overlap_tracks_have_order = true,
                        .overlap_sort_index = 31};
  }
  return dialect;
}

// For formats that the vendor does not have: everything, once, at its true time.
inline constexpr TimelineDialect kOwnTimeline = {.flows = FlowStyle::kPerTask,
                                                 .describes_copies = true,
                                                 .shows_voltage = true,
                                                 .overlap_tracks_have_order = true,
                                                 .overlap_sort_index = 31,
                                                 .sets_device_marks_apart = true,
                                                 .samples = SampleStyle::kPlain};

}  // namespace npuprof::inline model
