#include "read/mindspore/steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "layout/mindspore_records.h"
#include "model/selection.h"

namespace npuprof::mindspore {
namespace {

constexpr Interval kNever{INT64_MAX, INT64_MIN};

void widen(Interval& window, int64_t start_ns, int64_t end_ns) {
  window = {std::min(window.start_ns, start_ns), std::max(window.end_ns, end_ns)};
}

std::optional<uint32_t> step_number(std::string_view name) {
  if (name.find(kStepPrefix) == std::string_view::npos) return std::nullopt;
  return parse_number<uint32_t>(name.substr(name.rfind('#') + 1));
}

IterationRange as_one_range(const FrameworkInput& input) {
  auto parts = input.steps;
  std::sort(parts.begin(), parts.end());
  IterationRange range{parts.front().first, parts.front().second};
  for (const auto& [first, last] : parts) {
    if (first > uint64_t{range.last} + 1) {
      throw InputError(
          say("{}: MindSpore's steps must be consecutive", input.folder.path.string()));
    }
    range.last = std::max(range.last, last);
  }
  return range;
}

// MindSpore counts runs of a graph from the start of the process.
struct GraphRuns {
  uint32_t first = UINT32_MAX, last = 0;

  explicit GraphRuns(const HostActivity& host) {
    for (const Range& range : host.ranges) {
      if (range.is_python_frame) continue;
      first = std::min(first, range.graph_run);
      last = std::max(last, range.graph_run);
    }
  }
  bool is_among(uint32_t run, const IterationRange& chosen) const {
    const int64_t number = int64_t{run} - first + 1;
    return number >= chosen.first && number <= chosen.last;
  }
};

Interval keep_graph_runs(const GraphRuns& runs, const IterationRange& chosen, HostActivity& host) {
  Interval window = kNever;
  for (const Range& range : host.ranges) {
    if (range.is_python_frame || !runs.is_among(range.graph_run, chosen)) continue;
    widen(window, range.start_ns, range.end_ns);
  }
  std::erase_if(host.ranges, [&](const Range& range) {
    return range.is_python_frame ? range.end_ns < window.start_ns || range.start_ns > window.end_ns
                                 : !runs.is_among(range.graph_run, chosen);
  });
  std::erase_if(host.dataset_ranges,
                [&](const DatasetRange& range) { return !runs.is_among(range.graph_run, chosen); });
  return window;
}

void keep_ranges_in(Interval window, HostActivity& host) {
  const auto is_outside = [&](const auto& range) {
    return range.end_ns <= window.start_ns || range.start_ns >= window.end_ns;
  };
  std::erase_if(host.ranges, is_outside);
  std::erase_if(host.dataset_ranges, is_outside);
}

Interval keep_scheduled_steps(const std::vector<Step>& steps, const IterationRange& chosen,
                              HostActivity& host) {
  Interval window = kNever;
  for (const Step& step : steps) {
    const uint32_t number = parse_number<uint32_t>(step.id).value_or(0);
    if (number < chosen.first || number > chosen.last) continue;
    widen(window, step.start_ns, step.end_ns);
  }
  keep_ranges_in(window, host);
  return window;
}

// MindSpore asks msprof for the iterations that belong to no model.
std::optional<Selection> select_iterations(const Profile& profile, IterationRange chosen) {
  bool has_any = false;
  for (const Device& device : profile.devices) {
    for (const Iteration& iteration : device.iterations) {
      has_any = true;
      if (iteration.model == kNoModel) chosen.model = kNoModel;
    }
  }
  return has_any ? std::optional<Selection>(chosen) : std::nullopt;
}

}  // namespace

std::vector<Step> scheduled_steps(const HostActivity& host) {
  std::vector<std::optional<uint32_t>> numbers(host.strings.size());
  for (size_t id = 0; id < numbers.size(); ++id) {
    numbers[id] = step_number(host.strings.view(static_cast<StringId>(id)));
  }
  std::map<uint32_t, Step> by_number;
  for (const Range& range : host.ranges) {
    const auto number = numbers[static_cast<size_t>(range.name)];
    if (!number || !range.is_slice()) continue;
    by_number[*number] = {std::to_string(*number), range.start_ns, range.end_ns, range.start_ns};
  }
  std::vector<Step> steps;
  steps.reserve(by_number.size());
  for (const auto& [number, step] : by_number) steps.push_back(step);
  std::stable_sort(steps.begin(), steps.end(),
                   [](const Step& a, const Step& b) { return a.start_ns < b.start_ns; });
  return steps;
}

void keep_chosen_steps(const FrameworkInput& input, HostActivity& host) {
  if (input.window) {
    // The calls that are left include those that launched the window's tasks, which come earlier.
    Interval window = *input.window;
    if (input.profile != nullptr && input.profile->calls.size() > 0) {
      window.start_ns = std::min(window.start_ns, std::ranges::min(input.profile->calls.start_ns));
    }
    keep_ranges_in(window, host);
  }
  if (input.steps.empty()) return;
  const IterationRange chosen = as_one_range(input);
  const auto refuse = [&](const Phrase& cause) {
    throw InputError(say("{}: {}", input.folder.path.native(), cause));
  };
  const GraphRuns runs(host);
  const std::vector<Step> steps = scheduled_steps(host);
  const bool by_schedule = runs.first >= runs.last && !steps.empty();
  const Interval window =
      by_schedule ? keep_scheduled_steps(steps, chosen, host) : keep_graph_runs(runs, chosen, host);
  const std::optional<Selection> by_marks = by_schedule || input.profile == nullptr
                                                ? std::nullopt
                                                : select_iterations(*input.profile, chosen);
  if (window.start_ns > window.end_ns && !by_marks) {
    if (runs.first > runs.last) throw NoStepMarks();
    refuse(by_schedule
               ? say("has no such step; it has {} to {}", steps.front().id, steps.back().id)
               : say("has no such step; it has 1 to {}", uint64_t{runs.last} - runs.first + 1));
  }
  if (input.profile == nullptr) return;
  const int64_t origin_ns = input.profile->session.start_ns;
  try {
    narrow(*input.profile, by_marks
                               ? *by_marks
                               : TimeRange{window.start_ns - origin_ns, window.end_ns - origin_ns});
  } catch (const InputError& error) {
    refuse(error.message());
  }
}

}  // namespace npuprof::mindspore
