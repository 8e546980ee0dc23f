// Narrows a profile to an interval of time. What starts in that interval stays, whole, and so do
// the host calls that overlap it or that launched its tasks.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <variant>
#include <vector>

#include "model/profile.h"

namespace npuprof::inline model {

// Both ends are included.
struct IterationRange {
  uint32_t first, last;
  // The default is the steps that the program marked, or else the model with the most iterations.
  std::optional<uint32_t> model;
};

// Both times count from the start of recording.
struct TimeRange {
  int64_t from_ns, to_ns;
  // The host's calls are kept from this much earlier, as a step begins there before its kernels.
  int64_t host_lead_ns = 0;
};

using Selection = std::variant<IterationRange, TimeRange>;

// Steps were asked for, and the raw data marks none. The caller may still infer them.
struct NoStepMarks : std::exception {};

// The window spans all devices. It ends before it starts if the profile lacks the iterations.
Interval window_of(const Selection& selection, const Profile& profile);

// Throws an InputError that says what the profile has, if it lacks the iterations; or
// NoStepMarks, if it has none and the selection names no model.
void narrow(Profile& profile, const Selection& selection);

// One model's iterations on one device.
struct IterationSeries {
  uint32_t model, first, last;
  size_t count;
  bool is_of_user_steps;
};

std::vector<IterationSeries> list_iterations(const Device& device);

}  // namespace npuprof::inline model
