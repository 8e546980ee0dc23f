#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "export/timeline/layers.h"
#include "layout/names.h"
#include "model/flows.h"

namespace npuprof::inline exporting {
namespace {

class TaskEvents {
 public:
  TaskEvents(const Profile& profile, const TimelineDialect& dialect, const Device& device)
      : profile_(profile),
        rules_(profile, dialect),
        first_task_(device.first_task),
        shift_ns_(shift_ns(dialect, device.session)),
        describes_copies_(dialect.describes_copies) {}

  void emit(size_t begin, size_t end, EventSink& sink) const {
    std::array<Argument, 10> arguments = {{{"Model Id"},
                                           {"Task Type"},
                                           {"Physic Stream Id"},
                                           {"Task Id"},
                                           {"Batch Id"},
                                           {"Subtask Id"},
                                           {"connection_id"}}};
    for (size_t index = begin; index < end; ++index) {
      const auto row = static_cast<Row>(first_task_ + index);
      if (!profile_.tasks.wraps_subtasks(row)) emit_task(row, arguments, sink);
    }
  }

 private:
  void emit_task(Row row, std::span<Argument> arguments, EventSink& sink) const {
    const Tasks& tasks = profile_.tasks;
    const StringPool& text = profile_.strings;
    const Operator* op = profile_.operator_of(row);
    const bool is_copy = describes_copies_ && rules_.is_copy(row);
    const StringId name = shown_name_of(profile_, row);
    const StringId type = is_copy ? tasks.device_type[row] : profile_.kernel_type_of(row);
    const uint32_t model = profile_.model_of(row);
    arguments[0].value = model;
    arguments[1].value = text[type];
    arguments[2].value = tasks.stream[row];
    arguments[3].value = tasks.task[row];
    arguments[4].value = tasks.batch[row];
    arguments[5].value = tasks.context[row];
    arguments[6].value = connection_id(profile_.call_of(row));
    size_t count = 7;
    if (const Copy* copy = is_copy ? find_copy(tasks.launch[row]) : nullptr) {
      const double duration_ns = tasks.exact_duration_ns(row);
      const double rate = duration_ns > 0 ? static_cast<double>(copy->bytes) / duration_ns : 0;
      arguments[count++] = {"size(B)", copy->bytes};
      arguments[count++] = {"bandwidth(GB/s)", Real{rate, 6}};
      arguments[count++] = {"operation", Text(copy_direction_names().find(copy->direction))};
    } else if (op != nullptr && op->grid_dim != StringId::kNotAvailable) {
      arguments[count++] = {"Grid Dim", text[op->grid_dim]};
      arguments[count++] = {"Block Dim", text[op->block_dim]};
    }
    sink.alike_slice(
        {track_of(profile_, tasks.stream[row]), text[name], tasks.start_ns[row] + shift_ns_,
         tasks.duration_ns(row), arguments.first(count), Flows{.incoming = rules_.incoming(row)}},
        {{uint64_t{static_cast<uint32_t>(name)} << 32 | static_cast<uint32_t>(type),
          uint64_t{model} << 32 | count << 16 | tasks.stream[row]},
         3});
  }

  const Copy* find_copy(Row launch) const {
    const auto found = std::partition_point(profile_.copies.begin(), profile_.copies.end(),
                                            [&](const Copy& copy) { return copy.launch < launch; });
    return found != profile_.copies.end() && found->launch == launch ? &*found : nullptr;
  }

  const Profile& profile_;
  FlowRules rules_;
  Row first_task_;
  int64_t shift_ns_;
  bool describes_copies_;
};

std::vector<Track> stream_tracks(const Profile& profile, const Device& device) {
  const Tasks& tasks = profile.tasks;
  std::vector<uint8_t> is_used(1 << 16);
  for (Row row = device.first_task; row < device.end_task; ++row) is_used[tasks.stream[row]] = 1;
  std::set<uint32_t> ids;
  for (uint32_t stream = 0; stream < is_used.size(); ++stream) {
    if (is_used[stream] != 0) ids.insert(track_of(profile, stream));
  }
  std::vector<Track> tracks;
  tracks.reserve(ids.size());
  for (const uint32_t id : ids) tracks.push_back({id, "Stream " + std::to_string(id)});
  return tracks;
}

}  // namespace

Layers task_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const Device& device : profile.devices) {
    if (device.first_task == device.end_task) continue;
    Layer layer = make_hardware_layer(profile, device);
    layer.tracks = stream_tracks(profile, device);
    layer.sources.push_back({device.end_task - device.first_task,
                             std::bind_front(&TaskEvents::emit, std::make_shared<TaskEvents>(
                                                                    profile, dialect, device))});
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
