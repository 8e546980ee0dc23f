#include <algorithm>
#include <array>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/processor_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kMaxCores = 256;

struct Point {
  int64_t time_ns;
  double percent;
};

// The script rounds times to microseconds, and puts values in quotes.
class CoreEmitter {
 public:
  CoreEmitter(const TimelineDialect& dialect, const Session& session)
      : is_script_(dialect.samples == SampleStyle::kScript), shift_(shift_ns(dialect, session)) {}

  Point point_of(const AiCoreSample& row) const {
    return {row.time_ns + shift_ + (is_script_ ? row.to_whole_micros_ns : 0), row.percent_busy};
  }
  void emit(Text name, Point point, EventSink& sink) const {
    std::array<char, 40> digits{};
    Cell value = Real{point.percent, 6};
    if (is_script_) {
      value = Text({digits.data(),
                    fmt::format_to_n(digits.data(), digits.size(), "{:.6f}", point.percent).out});
    }
    sink.counter(name, "Utilization(%)", point.time_ns, value);
  }

 private:
  bool is_script_;
  int64_t shift_;
};

// The mean of each core's nth sample, at the time of the core that came last in the first round.
std::vector<Point> average(const Sampled<AiCoreSample>& from, const CoreEmitter& emitter) {
  std::array<size_t, kMaxCores> seen{};
  std::vector<uint8_t> cores;
  std::vector<Point> rounds;
  for (const AiCoreSample& row : from.rows()) {
    if (!std::exchange(seen[row.core], 1)) cores.push_back(row.core);
  }
  seen = {};
  for (const AiCoreSample& row : from.rows()) {
    const size_t round = seen[row.core]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].percent += row.percent_busy / static_cast<double>(cores.size());
    if (row.core == cores.back()) rounds[round].time_ns = emitter.point_of(row).time_ns;
  }
  for (const uint8_t core : cores) rounds.resize(std::min(rounds.size(), seen[core]));
  std::erase_if(rounds, [&](const Point& each) { return each.time_ns < from.session->start_ns; });
  return rounds;
}

}  // namespace

Layers cube_core_layers(const Profile& profile, const TimelineDialect& dialect) {
  Layers layers;
  for (const auto& from : find_samples<AiCoreSample>(profile, kCubeTag)) {
    if (from.recorded().empty()) continue;
    const CoreEmitter emitter(dialect, *from.session);
    const NumberedNames names(kMaxCores, "Core {}");
    Layer layer = make_sample_layer(profile, dialect, *from.device, SampleLayer::kAiCores);
    layer.sources.push_back(
        sample_events(from, dialect, [=](const Turn<AiCoreSample>& row, EventSink& sink) {
          emitter.emit(names[row->core], emitter.point_of(row.rows[row.index]), sink);
        }));
    const auto means = std::make_shared<std::vector<Point>>(average(from, emitter));
    layer.sources.push_back({means->size(), [=](size_t begin, size_t end, EventSink& sink) {
                               for (size_t row = begin; row < end; ++row) {
                                 emitter.emit("Average", (*means)[row], sink);
                               }
                             }});
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace npuprof::inline exporting
