// Where a device's time went in each step. Both frameworks add up what the timeline's overlap
// analysis shows, each by its own rules. The profile may be null.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/profile.h"
#include "model/table.h"
#include "read/framework/steps.h"

namespace npuprof::inline exporting {

struct StepTime {
  uint32_t device = 0;
  std::string step;
  int64_t computing_ns = 0, communication_ns = 0, exposed_ns = 0, free_ns = 0;
  int64_t stage_ns = 0, bubble_ns = 0;
  int64_t exposed_less_bubble_ns = 0;
  int64_t preparing_ns = 0;  // From the step's start on the host to its first work on the device.
};

// An interval counts whole where it starts. The bubble is the time in receives, and the stage is
// all the rest. A step without intervals has no row.
std::vector<StepTime> split_steps_as_torch(const Profile* profile, std::span<const Step> steps);

// Idle time is cut at the ends of a step. The stage spans the collectives alone, and the bubble is
// the time in sends and receives. It is of the first device, and empty without an overlap layer.
std::vector<StepTime> split_steps_as_mindspore(const Profile* profile, std::span<const Step> steps);

// step_trace_time, which starts with the device.
Table step_time_table(std::vector<StepTime> times);

}  // namespace npuprof::inline exporting
