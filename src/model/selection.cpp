#include "model/selection.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <map>

#include "base/error.h"
#include "base/say.h"
#include "model/collective_names.h"

namespace npuprof::inline model {
namespace {

constexpr Interval kNever{INT64_MAX, INT64_MIN};

Interval hull(Interval a, Interval b) {
  return {std::min(a.start_ns, b.start_ns), std::max(a.end_ns, b.end_ns)};
}

Interval window_on_device(const IterationRange& range, const Device& device) {
  const std::vector<IterationSeries> all = list_iterations(device);
  if (all.empty()) return kNever;
  const IterationSeries& main = *std::max_element(all.begin(), all.end(), [](auto& a, auto& b) {
    return std::pair(a.is_of_user_steps && a.count > 1, a.count) <
           std::pair(b.is_of_user_steps && b.count > 1, b.count);
  });
  Interval window = kNever;
  for (const Iteration& each : device.iterations) {
    if (each.model == range.model.value_or(main.model) && each.index >= range.first &&
        each.index <= range.last) {
      window = hull(window, {each.start_ns, each.end_ns});
    }
  }
  return window;
}

[[noreturn]] void refuse_iterations(const IterationRange& range, const Profile& profile) {
  Phrase offers;
  for (const Device& device : profile.devices) {
    for (const IterationSeries& series : list_iterations(device)) {
      const Phrase model = series.model == kNoModel ? Phrase() : say(" of model {}", series.model);
      offers.append(say("{} to {}{} on device {}", series.first, series.last, model, device.id),
                    say(", and "));
    }
  }
  if (offers.empty() && !range.model) throw NoStepMarks();
  throw InputError(offers.empty() ? say("has no step marks; select with --time instead")
                                  : say("has no such iteration; it has {}", offers));
}

// The new number of each row that stays, and kNoRow for the others.
class Renumbering {
 public:
  template <class Keep>
  Renumbering(size_t rows, Keep keep) : numbers_(rows, kNoRow) {
    Row next = 0;
    for (Row row = 0; row < rows; ++row) {
      if (keep(row)) numbers_[row] = next++;
    }
  }
  Row operator()(Row row) const { return row == kNoRow ? kNoRow : numbers_[row]; }

  template <class... Columns>
  void apply(std::tuple<Columns&...> columns) const {
    std::apply([this](auto&... each) { (this->compact(each), ...); }, columns);
  }

 private:
  template <class T>
  void compact(Column<T>& column) const {
    assert(column.empty() || column.size() == numbers_.size());
    size_t kept = 0;
    for (size_t row = 0; row < column.size(); ++row) {
      if (numbers_[row] != kNoRow) column[kept++] = column[row];
    }
    column.resize(kept);
    column.shrink_to_fit();
  }

  Column<Row> numbers_;
};

// With a chosen model, the vendor takes only the tasks that also end in the window. Models may run
// side by side, and the tasks of the others lose what the host said of them.
void narrow_tasks(const std::vector<Interval>& windows, std::optional<uint32_t> model,
                  Profile& profile) {
  const auto is_wanted = [&](uint32_t owner) {
    return model.value_or(kNoModel) == kNoModel || owner == model;
  };
  Tasks& tasks = profile.tasks;
  Communication& all = profile.communication;
  const Renumbering collectives(all.collectives.size(), [&](Row row) {
    const Collective& each = all.collectives[row];
    return windows[each.device].contains(each.start_ns) &&
           is_wanted(all.launches[each.launch].model);
  });
  std::vector<bool> stays(tasks.size());
  for (Row row = 0; row < tasks.size(); ++row) {
    const Interval window = windows[tasks.device[row]];
    stays[row] =
        window.contains(tasks.start_ns[row]) && (!model || tasks.end_ns[row] <= window.end_ns);
    if (!is_wanted(profile.model_of(row))) tasks.launch[row] = tasks.op[row] = kNoRow;
  }
  for (const Transfer& each : all.transfers) {
    if (tasks.launch[each.task] == kNoRow && !is_wanted(kNoModel)) continue;
    stays[each.task] = collectives(each.collective) != kNoRow;
  }
  const Renumbering kept(tasks.size(), [&](Row row) { return stays[row]; });
  kept.apply(tasks.columns());
  collectives.apply(std::tie(all.collectives));
  std::erase_if(all.transfers, [&](const Transfer& each) {
    return !stays[each.task] || collectives(each.collective) == kNoRow;
  });
  for (Transfer& each : all.transfers) {
    each.task = kept(each.task);
    each.collective = collectives(each.collective);
  }
  for (size_t index = 0; index < profile.devices.size(); ++index) {
    const auto [begin, end] = std::equal_range(tasks.device.begin(), tasks.device.end(), index);
    profile.devices[index].first_task = static_cast<Row>(begin - tasks.device.begin());
    profile.devices[index].end_task = static_cast<Row>(end - tasks.device.begin());
  }
}

// Launches keep their rows, which are the database's task ids.
void forget_unrun_launches(Profile& profile) {
  std::vector<bool> has_run(profile.launches.size());
  for (const Row launch : profile.tasks.launch) {
    if (launch != kNoRow) has_run[launch] = true;
  }
  for (Row row = 0; row < has_run.size(); ++row) {
    if (!has_run[row]) profile.launches.op[row] = kNoRow;
  }
  std::erase_if(profile.copies, [&](const Copy& copy) { return !has_run[copy.launch]; });
}

// Keeps the calls that overlap the window and, if asked, those that launched a task that is left.
void narrow_calls(Interval window, bool keeps_launching_calls, Profile& profile) {
  Calls& calls = profile.calls;
  std::vector<bool> has_launched(calls.size());
  for (Row task = 0; keeps_launching_calls && task < profile.tasks.size(); ++task) {
    if (profile.call_of(task) != kNoRow) has_launched[profile.call_of(task)] = true;
  }
  const Renumbering kept(calls.size(), [&](Row row) {
    return has_launched[row] ||
           (calls.start_ns[row] <= window.end_ns && calls.end_ns[row] >= window.start_ns);
  });
  kept.apply(calls.columns());
  for (Row& call : profile.launches.call) call = kept(call);
  for (CollectiveLaunch& launch : profile.communication.launches) launch.call = kept(launch.call);
}

template <class... Series>
void narrow_series(Interval window, Series&... series) {
  (std::erase_if(series, [&](const auto& each) { return !window.contains(each.time_ns); }), ...);
}

// Cache samples have no times, so they are kept by their kernels.
void narrow_cache_samples(const Tasks& tasks, Device& device) {
  absl::flat_hash_set<std::tuple<uint16_t, uint32_t, Row>> kernels;
  for (Row row = device.first_task; !device.l2_cache.empty() && row < device.end_task; ++row) {
    kernels.emplace(tasks.stream[row], tasks.task[row], tasks.op[row]);
  }
  std::erase_if(device.l2_cache, [&](const CacheSample& each) {
    return !kernels.contains(std::tuple(each.stream, uint32_t{each.task}, each.op));
  });
}

void narrow_device(Interval window, const Tasks& tasks, Device& device) {
  narrow_series(window, device.memory.samples, device.memory.modules, device.ai_cpu.kernels,
                device.ai_cpu.queue_events, device.ai_cpu.batch_waits, device.marks);
  device.samples.keep_between(window.start_ns, window.end_ns);
  std::erase_if(device.iterations, [&](const Iteration& each) {
    return each.start_ns >= window.end_ns || each.end_ns <= window.start_ns;
  });
  // A level holds until the next change.
  for (auto* levels : {&device.core_mhz, &device.core_millivolts, &device.bus_millivolts}) {
    const auto later = std::find_if(levels->begin(), levels->end(), [&](const LevelChange& each) {
      return each.time_ns >= window.start_ns;
    });
    if (later != levels->begin()) std::prev(later)->time_ns = window.start_ns;
    narrow_series(window, *levels);
  }
  narrow_cache_samples(tasks, device);
  if (device.session.end_ns && window.end_ns > device.session.start_ns) {
    device.session.end_ns = std::min(*device.session.end_ns, window.end_ns);
  }
}

// The window starts at the end of the iteration before. A capture without a graph keeps all its
// calls.
Interval window_of_calls(Interval iterations, const Profile& profile) {
  Interval window{INT64_MIN, iterations.end_ns};
  bool has_graph = false;
  for (const Device& device : profile.devices) {
    for (const Iteration& each : device.iterations) {
      has_graph |= each.model != kNoModel;
      if (each.end_ns < iterations.start_ns)
        window.start_ns = std::max(window.start_ns, each.end_ns);
    }
  }
  return has_graph ? window : Interval{INT64_MIN, INT64_MAX};
}

void renumber_collectives(Profile& profile) {
  const Column<Collective>& all = profile.communication.collectives;
  for (Row first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && all[end].device == all[first].device) ++end;
    name_collectives(first, end, profile);
  }
}

// Narrows the profile in the way that the vendor's --model-id does.
void narrow_to_model(ChosenIterations chosen, const std::vector<Interval>& windows,
                     Profile& profile) {
  const Interval of_calls = window_of_calls(chosen.window, profile);
  if (chosen.first == 1) chosen.window.start_ns = 0;
  narrow_tasks(windows, chosen.model, profile);
  forget_unrun_launches(profile);
  renumber_collectives(profile);
  narrow_calls(of_calls, false, profile);
  for (size_t index = 0; index < windows.size(); ++index) {
    narrow_series(chosen.window, profile.devices[index].ai_cpu.kernels);
    narrow_cache_samples(profile.tasks, profile.devices[index]);
  }
  profile.dialect.summary.names_models = chosen.model != kNoModel;
  profile.dialect.timeline.chosen = chosen;
}

}  // namespace

std::vector<IterationSeries> list_iterations(const Device& device) {
  std::map<uint32_t, IterationSeries> by_model;
  for (const Iteration& each : device.iterations) {
    const IterationSeries fresh{each.model, each.index, each.index, 0, each.is_user_step};
    IterationSeries& series = by_model.try_emplace(each.model, fresh).first->second;
    series.first = std::min(series.first, each.index);
    series.last = std::max(series.last, each.index);
    ++series.count;
  }
  std::vector<IterationSeries> all;
  all.reserve(by_model.size());
  for (const auto& [model, series] : by_model) all.push_back(series);
  return all;
}

Interval window_of(const Selection& selection, const Profile& profile) {
  if (const auto* time = std::get_if<TimeRange>(&selection)) {
    return {profile.session.start_ns + time->from_ns, profile.session.start_ns + time->to_ns};
  }
  Interval window = kNever;
  for (const Device& device : profile.devices) {
    window = hull(window, window_on_device(std::get<IterationRange>(selection), device));
  }
  return window;
}

void narrow(Profile& profile, const Selection& selection) {
  const Interval host_window = window_of(selection, profile);
  std::vector<Interval> windows(profile.devices.size(), host_window);
  if (const auto* range = std::get_if<IterationRange>(&selection)) {
    if (host_window.start_ns > host_window.end_ns) refuse_iterations(*range, profile);
    for (size_t index = 0; index < windows.size(); ++index) {
      windows[index] = window_on_device(*range, profile.devices[index]);
    }
    if (range->model) {
      return narrow_to_model({*range->model, range->first, range->last, host_window}, windows,
                             profile);
    }
  }
  narrow_tasks(windows, std::nullopt, profile);
  forget_unrun_launches(profile);
  const auto* time = std::get_if<TimeRange>(&selection);
  narrow_calls(
      {host_window.start_ns - (time == nullptr ? 0 : time->host_lead_ns), host_window.end_ns}, true,
      profile);
  narrow_series(host_window, profile.marks, profile.memory.events);
  profile.host_samples.keep_between(host_window.start_ns, host_window.end_ns);
  for (size_t index = 0; index < windows.size(); ++index) {
    narrow_device(windows[index], profile.tasks, profile.devices[index]);
  }
}

}  // namespace npuprof::inline model
