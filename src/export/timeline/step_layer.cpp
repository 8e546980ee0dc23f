#include <fmt/core.h>

#include <array>
#include <map>
#include <memory>

#include "export/timeline/layers.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kFirstTrack = 70'000;

using Iterations = std::vector<const Iteration*>;

// Every event has a name of its own, so all are made at once.
class StepEvents {
 public:
  StepEvents(const Iterations& iterations, const std::map<uint32_t, uint32_t>& tracks, int64_t pid,
             int64_t shift_ns, bool follows_script)
      : pid_(pid), shift_ns_(shift_ns), follows_script_(follows_script) {
    for (const Iteration* iteration : iterations) {
      track_ = tracks.at(iteration->model);
      add_iteration(*iteration);
    }
    std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) {
      return a.slice.start_ns < b.slice.start_ns;
    });
  }

  size_t size() const { return events_.size(); }

  void emit(size_t begin, size_t end, EventSink& sink) const {
    for (const Event& event : std::span(events_).subspan(begin, end - begin)) {
      Slice slice = event.slice;
      slice.arguments = event.arguments;
      if (event.arrow_phase == 0) {
        sink.slice(slice);
      } else {
        sink.arrow_point(slice, event.arrow_phase, event.arrow_id);
      }
    }
  }

 private:
  struct Event {
    Slice slice;
    std::vector<Argument> arguments;
    char arrow_phase = 0;
    Text arrow_id = "";
  };

  template <class... Values>
  Text text(fmt::format_string<Values...> format, Values&&... values) {
    return texts_[texts_.intern(fmt::format(format, std::forward<Values>(values)...))];
  }

  Text time(std::optional<int64_t> ns) {
    if (!ns) return "N/A";
    return text("{}.{:03}", (*ns + shift_ns_) / 1000, (*ns + shift_ns_) % 1000);
  }

  Event& add(Text name, Text category, int64_t start_ns, int64_t duration_ns,
             std::vector<Argument> arguments) {
    return events_.emplace_back(Event{
        {track_, name, start_ns + shift_ns_, duration_ns, {}, {}, category}, std::move(arguments)});
  }

  void add_iteration(const Iteration& iteration) {
    const int64_t duration_ns = iteration.end_ns - iteration.start_ns;
    const auto add_whole = [&](std::optional<int64_t> forward, std::optional<int64_t> backward) {
      add(text("Iteration {}", iteration.index), "Iteration Time", iteration.start_ns, duration_ns,
          {{"Iteration ID", iteration.index},
           {"FP Start", time(forward)},
           {"BP End", time(backward)},
           {"Iteration End", time(iteration.end_ns)},
           {"Iteration Time(us)", Duration{duration_ns}}});
    };
    if (iteration.passes.empty()) add_whole({}, {});
    for (const ForwardBackward& pass : iteration.passes) {
      add_whole(pass.start_ns, pass.end_ns);
      if (pass.end_ns) add_pass(iteration, pass, *pass.end_ns);
    }
    if (follows_script_) reductions_ = 0;
    const auto moment = [&](int64_t ns) {
      return follows_script_ ? time(ns) : text("{}", ns + shift_ns_);
    };
    for (const auto& [start_ns, end_ns] : iteration.reductions) {
      add(text("Reduce_{}_{}", iteration.index, reductions_), "Reduce", start_ns, end_ns - start_ns,
          {{"Iteration ID", iteration.index},
           {text("Reduce Start {}", reductions_), moment(start_ns)},
           {text("Reduce End {}", reductions_), moment(end_ns)}});
      ++reductions_;
    }
    for (const auto& [start_ns, end_ns] : iteration.fetches) {
      add("GetNext", "GetNext Time", start_ns, end_ns - start_ns,
          {{"GetNext Start", time(start_ns)},
           {"GetNext End", time(end_ns)},
           {"GetNext Time(us)", Duration{end_ns - start_ns}}});
    }
  }

  void add_pass(const Iteration& iteration, const ForwardBackward& pass, int64_t end_ns) {
    const Argument index{"Iteration ID", iteration.index};
    add(text("FP_BP Time {}", iteration.index), "FP_BP Time", pass.start_ns, pass.duration_ns,
        {index,
         {"FP Start", time(pass.start_ns)},
         {"BP End", time(end_ns)},
         {"FP_BP Time(us)", Duration{pass.duration_ns}}});
    add(text("Iteration Refresh {}", iteration.index), "Iteration Refresh", end_ns, pass.refresh_ns,
        {index,
         {"BP End", time(end_ns)},
         {"Iteration End", time(iteration.end_ns)},
         {"Iteration Refresh(us)", Duration{pass.refresh_ns}}});
    const auto add_arrow = [&](char phase, uint32_t number, int64_t ns, const Argument& argument) {
      Event& event = add(text("Data_aug Bound {}", number), "Data_aug Bound", ns, 0, {argument});
      event.arrow_phase = phase;
      event.arrow_id = text("Data_aug Bound {}_{}", pid_, track_);
    };
    add_arrow('t', iteration.index - 1, pass.start_ns, index);
    add_arrow('s', iteration.index,
              end_ns + (follows_script_ ? pass.refresh_ns : pass.lead_in_ns) / 2,
              {"Data_aug Bound(us)", Duration{pass.lead_in_ns}});
  }

  int64_t pid_;
  uint32_t track_ = 0;
  int64_t shift_ns_;
  bool follows_script_;
  size_t reductions_ = 0;
  StringPool texts_;
  std::vector<Event> events_;
};

Iterations shown_iterations(const Device& device, const std::optional<ChosenIterations>& chosen) {
  Iterations shown;
  for (const Iteration& each : device.iterations) {
    if (!chosen || (each.model == chosen->model && each.index >= chosen->first &&
                    each.index <= chosen->last)) {
      shown.push_back(&each);
    }
  }
  return shown;
}

}  // namespace

Layers step_layers(const Profile& profile, const TimelineDialect& dialect) {
  const bool follows_script = dialect.uses_script_steps;
  const bool stands_alone = follows_script && dialect.steps_stand_alone;
  Layers layers;
  for (const Device& device : profile.devices) {
    const Iterations iterations = shown_iterations(device, dialect.chosen);
    if (iterations.empty()) continue;
    Layer layer = stands_alone ? Layer{.name = "Step Trace", .pid = profile.pid}
                               : make_hardware_layer(profile, device);
    std::map<uint32_t, uint32_t> tracks;  // By model.
    for (const Iteration* iteration : iterations) tracks.try_emplace(iteration->model);
    for (auto& [model, track] : tracks) {
      const auto place = static_cast<uint32_t>(layer.tracks.size());
      track = kFirstTrack + (follows_script ? profile.pid + place : model);
      layer.tracks.push_back({track,
                              stands_alone ? fmt::format("Model ID:{}", model)
                                           : fmt::format("Step Trace(Model ID:{})", model),
                              follows_script ? int64_t{kFirstTrack} + model : track});
    }
    const auto events =
        std::make_shared<StepEvents>(iterations, tracks, follows_script ? profile.pid : layer.pid,
                                     shift_ns(dialect, device.session), follows_script);
    layer.sources.push_back({events->size(), std::bind_front(&StepEvents::emit, events)});
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
