#include <array>
#include <set>

#include "export/timeline/part_layers.h"
#include "export/timeline/samples/counters.h"
#include "model/phase_rows.h"

namespace npuprof::inline exporting {
namespace {

// They overlap the tasks in part, so like the device's marks they may need a layer of their own.
template <class Phase, class Emit>
Layers layers_on_streams(const Profile& profile, const TimelineDialect& dialect,
                         const char* own_name, Emit emit) {
  Layers layers;
  for (const auto& from : find_samples<Phase>(profile)) {
    std::set<uint32_t> tracks;
    for (const Phase& phase : from.recorded()) tracks.insert(track_of(profile, phase.stream));
    if (tracks.empty()) continue;
    Layer& layer = layers.emplace_back(make_hardware_layer(profile, *from.device));
    if (dialect.sets_device_marks_apart) layer.name = own_name;
    for (const uint32_t id : tracks) layer.tracks.push_back({id, fmt::format("Stream {}", id)});
    layer.sources.push_back(
        sample_events(from, dialect, [&profile, emit](const Turn<Phase>& phase, EventSink& sink) {
          emit(phase, track_of(profile, phase->stream), sink);
        }));
  }
  return layers;
}

void emit_firmware_copy(const Turn<FirmwareCopy>& copy, uint32_t track, EventSink& sink) {
  const std::array<Argument, 6> arguments = {
      {{"Task Type", Text("other")},
       {"Stream Id", copy->stream},
       {"Task Id", copy->task},
       {"Receive Time", Instant{copy.time_ns - (copy->time_ns - copy->received_ns)}},
       {"Start Time", Instant{copy.time_ns}},
       {"End Time", Instant{copy.time_ns + copy->duration_ns}}}};
  sink.slice({track, FirmwareCopy::kName, copy.time_ns, copy->duration_ns, arguments});
}

}  // namespace

Layers turn_phase_layers(const Profile& profile, const TimelineDialect& dialect) {
  if (find_samples<TurnPhase>(profile).empty()) return {};
  std::vector<NumberedNames> names;
  names.reserve(TurnPhase::kNames.size());
  for (const Text phase : TurnPhase::kNames) {
    names.emplace_back(UINT8_MAX + 1, std::string(phase.view()) + " {}");
  }
  const auto emit = [names](const Turn<TurnPhase>& phase, uint32_t track, EventSink& sink) {
    const std::array<Argument, 2> arguments = {
        {{"Physic Stream Id", phase->stream}, {"Task Id", phase->task}}};
    sink.slice(
        {track, names[phase->phase][phase->turn], phase.time_ns, phase->duration_ns, arguments});
  };
  return layers_on_streams<TurnPhase>(profile, dialect, "Fused Turns", emit);
}

Layers firmware_copy_layers(const Profile& profile, const TimelineDialect& dialect) {
  // The vendor's C++ leaves them out.
  if (dialect.samples == SampleStyle::kNative && !dialect.shows_extras()) return {};
  return layers_on_streams<FirmwareCopy>(profile, dialect, "Firmware Copies", emit_firmware_copy);
}

}  // namespace npuprof::inline exporting
