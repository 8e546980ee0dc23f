#include "export/timeline/part_layers.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <set>

#include "export/timeline/samples/counters.h"
#include "layout/names.h"
#include "model/core_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr uint32_t kSubtaskSortIndex = 13;
constexpr std::array kBlockTracks = {"AIC Earliest", "AIC Latest", "AIV Earliest", "AIV Latest"};

uint32_t block_track(const Block& block, bool is_latest) {
  return 1 + (block.on_vector ? 2 : 0) + (is_latest ? 1 : 0);
}

class BlockEmitter {
 public:
  BlockEmitter(const Profile& profile, const TimelineDialect& dialect, const Sampled<Block>& from)
      : truncates_(dialect.samples == SampleStyle::kNative) {
    for (const Block& block : from.recorded()) {
      if (!block.is_earliest && !block.is_latest) continue;
      uses_kind_[block.on_vector] = true;
      const auto [entry, is_new] = names_->by_kernel.try_emplace({block.stream, block.op});
      if (!is_new) continue;
      const StringId op = block.op == kNoRow ? StringId::kEmpty : profile.operators[block.op].name;
      StringPool& pool = names_->pool;
      entry->second =
          pool[pool.intern(fmt::format("Stream {} {}", block.stream, profile.strings.view(op)))];
    }
  }

  std::vector<Track> tracks() const {
    std::vector<Track> tracks;
    for (uint32_t index = 0; index < kBlockTracks.size(); ++index) {
      if (uses_kind_[index / 2]) tracks.push_back({index + 1, kBlockTracks[index]});
    }
    return tracks;
  }

  void operator()(const Turn<Block>& block, EventSink& sink) const {
    if (!block->is_earliest && !block->is_latest) return;
    const std::array<Argument, 5> arguments = {{{"Physic Stream Id", block->stream},
                                                {"Task Id", block->task},
                                                {"Batch Id", 0},
                                                {"Subtask Id", block->context},
                                                {"Core Id", block->core}}};
    // The vendor's C++ cuts durations off to whole microseconds.
    const int64_t duration_ns = block->duration_ns - (truncates_ ? block->duration_ns % 1000 : 0);
    const Text name = names_->by_kernel.at({block->stream, block->op});
    for (const bool is_latest : {false, true}) {
      if (!(is_latest ? block->is_latest : block->is_earliest)) continue;
      sink.slice({block_track(*block, is_latest), name, block.time_ns, duration_ns, arguments});
    }
  }

 private:
  struct Names {
    StringPool pool;
    absl::flat_hash_map<std::pair<uint16_t, Row>, Text> by_kernel;
  };

  bool truncates_;
  std::array<bool, 2> uses_kind_{};
  std::shared_ptr<Names> names_ = std::make_shared<Names>();
};

void emit_fusion_part(const Turn<FusionPart>& part, EventSink& sink) {
  constexpr std::array<Text, 5> kNames = {"Fusion UNKNOWN", "Fusion CPU", "Fusion AICPU",
                                          "Fusion AICORE", "Fusion CCU"};
  const std::array<Argument, 6> arguments = {
      {{"Task Id", part->task},
       {"Acc Id", part->accelerator},
       {"Task Type", Text(wide_entry_names().find(part->entry_type))},
       {"Fusion Task Type", part->kind_name()},
       {"Mission Id", part->mission},
       {"Ccu Die Id", part->ccu_die()}}};
  sink.slice({0, kNames[part->name_index()], part.time_ns, part->duration_ns,
              std::span(arguments).first(part->is_of_ccu() ? 6 : 4)});
}

void emit_subtask(const Profile& profile, Row row, int64_t shift_ns, EventSink& sink) {
  const Tasks& tasks = profile.tasks;
  const Operator* op = profile.operator_of(row);
  const bool is_named = op != nullptr && op->name != StringId::kNotAvailable;
  const std::array<Argument, 4> arguments = {{{"Physic Stream Id", tasks.stream[row]},
                                              {"Task Id", tasks.task[row]},
                                              {"Batch Id", tasks.batch[row]},
                                              {"Subtask Id", tasks.context[row]}}};
  sink.slice({static_cast<uint32_t>(tasks.device_type[row]),
              profile.strings[is_named ? op->name : tasks.device_type[row]],
              tasks.start_ns[row] + shift_ns, tasks.duration_ns(row), arguments});
}

}  // namespace

// A track for each type of subtask.
Layers subtask_layers(const Profile& profile, const TimelineDialect& dialect) {
  const Tasks& tasks = profile.tasks;
  Layers layers;
  for (const Device& device : profile.devices) {
    const auto rows =
        std::make_shared<Column<Row>>(select_rows(device.first_task, device.end_task, [&](Row row) {
          return tasks.context[row] != kNoContext;
        }));
    if (rows->empty()) continue;
    Layer& layer =
        layers.emplace_back(make_layer(profile, &device, "Subtask Time", kSubtaskSortIndex));
    std::set<StringId> types;
    for (const Row row : *rows) types.insert(tasks.device_type[row]);
    for (const StringId type : types) {
      layer.tracks.push_back(
          {static_cast<uint32_t>(type), fmt::format("Stream {}", profile.strings.view(type))});
    }
    layer.sources.push_back(
        {rows->size(), [&profile, rows, shift = shift_ns(dialect, device.session)](
                           size_t begin, size_t end, EventSink& sink) {
           for (size_t index = begin; index < end; ++index)
             emit_subtask(profile, (*rows)[index], shift, sink);
         }});
  }
  return layers;
}

Layers block_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  if (!dialect.shows_blocks && !dialect.shows_extras()) return layers;
  for (const auto& from : find_samples<Block>(profile)) {
    const BlockEmitter emitter(profile, dialect, from);
    Layer layer = make_sample_layer(profile, dialect, *from.device, SampleLayer::kBlocks);
    layer.tracks = emitter.tracks();
    layer.tracks_have_order = false;
    layer.sources.push_back(sample_events(from, dialect, emitter));
    if (!layer.tracks.empty()) layers.push_back(std::move(layer));
  }
  return layers;
}

Layers fusion_part_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers = sample_layers<FusionPart>(profile, dialect, SampleLayer::kFusionParts,
                                            [](const auto& /*from*/) { return emit_fusion_part; });
  for (Layer& layer : layers) layer.tracks = {{0, "Fusion Task"}};
  return layers;
}

}  // namespace npuprof::inline exporting
