// Reads all events of a timeline into layers, with no regard to what they mean.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "read/import/kept_layers.h"
#include "read/import/rows.h"
#include "read/import/timeline_processes.h"

namespace npuprof::inline read {
namespace {

class LayerReader {
 public:
  void add(const TraceEvent& event) {
    if (event.phase == "M") return metadata_.add(event);
    const std::optional<int64_t> time_ns = microseconds_to_ns(event.time);
    if (!time_ns) return;
    const uint64_t process = id_number(event.process);
    const auto track = static_cast<uint32_t>(id_number(event.thread));
    KeptLayers::Events& layer = layers_[process];
    if (event.phase == "s" || event.phase == "f") {
      // The vendor gives each arrow a name of its own, made of its category and its id.
      const Text category = layers_.word(event.category);
      const Text name =
          event.name.starts_with(event.category) ? category : layers_.word(event.name);
      return layer.arrow_ends.push_back({name, category, static_cast<int64_t>(id_number(event.id)),
                                         event.phase == "s", track, *time_ns});
    }
    const std::optional<int64_t> duration_ns = microseconds_to_ns(event.duration);
    Column<KeptLayers::Event>* events = nullptr;
    if (event.phase == "X" && duration_ns) events = &layer.slices;
    if (event.phase == "i" || event.phase == "I") events = &layer.moments;
    if (event.phase == "C") events = &layer.readings;
    if (events == nullptr) return;
    if (layer.head.name.empty()) layer.head.name = valid_utf8(event.process);
    if (events != &layer.readings) note_track(event, metadata_.processes[process], track);
    layers_.add({*time_ns, *time_ns + duration_ns.value_or(0), track, layers_.id(event.name),
                 layers_.id(event.category)},
                arguments_of(event), *events);
  }

  std::vector<Layer> finish(uint32_t device, std::optional<Interval> window) && {
    std::optional<uint64_t> python;
    for (auto& [process, events] : layers_.all()) {
      TimelineProcess& known = metadata_.processes[process];
      for (auto& [track, name] : known.thread_names) {
        if (!name.empty()) continue;
        name = (known.name == "Ascend Hardware" ? "Stream " : "Thread ") + std::to_string(track);
      }
      describe(process, device, events);
      shift(events);
      if (events.head.name == "Python") python = process;
    }
    if (python) set_python_calls_apart(*python);
    return std::move(layers_).finish(window);
  }

 private:
  static void note_track(const TraceEvent& event, TimelineProcess& process, uint32_t track) {
    // A track with a number and no name gets one at the end, when its layer's name is known.
    const auto [name, is_new] = process.thread_names.try_emplace(track);
    if (is_new && !parse_number<int64_t>(event.thread)) name->second = valid_utf8(event.thread);
  }

  std::span<const Argument> arguments_of(const TraceEvent& event) {
    arguments_.clear();
    for (const auto& [key, text] : std::span(event.arguments).first(event.argument_count)) {
      Cell value;
      if (const auto integer = parse_number<int64_t>(text)) {
        value = *integer;
      } else if (const auto real = parse_number<double>(text);
                 real && std::abs(*real) < kLargestExactReal) {
        value = Real{*real, decimals_in(text)};
      } else {
        value = layers_.word(text);
      }
      arguments_.push_back({layers_.word(key), value});
    }
    return arguments_;
  }

  void describe(uint64_t process, uint32_t default_device, KeptLayers::Events& events) {
    const TimelineProcess& known = metadata_.processes[process];
    Layer& layer = events.head;
    if (!known.name.empty()) layer.name = known.name;
    layer.pid = static_cast<int64_t>(process % INT64_MAX);
    layer.sort_index = known.sort_index.value_or(0);
    layer.label = known.label;
    const auto has_category = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(events.slices, [&](const KeptLayers::Event& slice) {
        return std::ranges::find(words, layers_.view(slice.category)) != words.end();
      });
    };
    // The viewer tells the host's layers by their label, which not every writer gives.
    if (layer.label.empty() && has_category({"kernel", "Kernel"})) layer.label = "GPU";
    if (layer.label.empty() &&
        (layer.name == "CANN" || has_category({"cpu_op", "Operator", "Runtime", "cuda_runtime"}))) {
      layer.label = "CPU";
    }
    if (layer.label == "NPU" || layer.label == "GPU") {
      layer.label += fmt::format(" {}", metadata_.device_of(process).value_or(default_device));
    }
    for (const auto& [id, name] : known.thread_names) {
      const auto order = known.thread_order.find(id);
      layer.tracks.push_back({id, name, order == known.thread_order.end() ? id : order->second});
    }
  }

  void shift(KeptLayers::Events& events) const {
    for (auto* some : {&events.slices, &events.moments, &events.readings}) {
      for (KeptLayers::Event& event : *some) {
        event.start_ns += metadata_.base_ns;
        event.end_ns += metadata_.base_ns;
      }
    }
    for (ArrowEnd& end : events.arrow_ends) end.time_ns += metadata_.base_ns;
  }

  // Python calls get a layer of their own, as for raw data. Functions do not nest with operators,
  // so one track could not hold both.
  void set_python_calls_apart(uint64_t python) {
    constexpr uint64_t kNoSuchProcess = UINT64_MAX;
    KeptLayers::Events& operators = layers_[python];
    KeptLayers::Events& calls = layers_[kNoSuchProcess];
    calls.head = operators.head;
    calls.head.name = "Python calls";
    calls.head.pid = 0;
    const auto is_call = [function = layers_.id("python_function")](const KeptLayers::Event& each) {
      return each.category == function;
    };
    std::ranges::copy_if(operators.slices, std::back_inserter(calls.slices), is_call);
    std::erase_if(operators.slices, is_call);
  }

  // A time since 1970 has more digits than a double, so it stays a text.
  static constexpr double kLargestExactReal = 1e12;

  TimelineMetadata metadata_;
  KeptLayers layers_;
  std::vector<Argument> arguments_;
};

}  // namespace

TimelineLayers read_timeline_layers(const ExportFiles::Paths& slices, uint32_t device,
                                    std::optional<Interval> window) {
  LayerReader reader;
  Phrase fault = visit_timeline(slices, [&](const TraceEvent& each) { reader.add(each); });
  return {std::move(reader).finish(device, window), std::move(fault)};
}

}  // namespace npuprof::inline read
