#include <array>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/processor_rows.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr double kMegabytesPerLine = kCacheLineBytes / kMegabyte;

// As in the vendor's timeline, the interval is the one that follows, and for the last the first.
double interval_seconds(const Turn<CacheTrafficSample>& row) {
  if (row.rows.size() < 2) return 0;
  const size_t from = row.index + 1 < row.rows.size() ? row.index : 0;
  const int64_t micros = (row.rows[from + 1].time_ns - row.rows[from].time_ns + 500) / 1000;
  return static_cast<double>(micros) / 1e6;
}

void emit_traffic(const Turn<CacheTrafficSample>& row, EventSink& sink) {
  constexpr std::array<Text, 2> kNames = {"LLC/Read", "LLC/Write"};
  const double seconds = interval_seconds(row);
  for (const size_t way : {0, 1}) {
    const auto [lines, hits] = row->directions[way];
    const std::array<Argument, 3> values = {{
        {"BandWidth(MB/s)", Real{ratio(lines * kMegabytesPerLine, seconds), 6}},
        {"Hit Rate(%)", Real{ratio(hits, lines) * 100, 6}},
        {"Hit BandWidth(MB/s)", Real{ratio(hits * kMegabytesPerLine, seconds), 6}},
    }};
    sink.counters(0, kNames[way], row.time_ns, values);
  }
}

Layers share_layers(const Profile& profile, const TimelineDialect& dialect, SampleLayer place,
                    std::string_view kind) {
  const auto make_emit = [](const auto& /*from*/) {
    return [names = NumberedNames(CacheShareSample().lines.size(), "Core {}")](
               const Turn<CacheShareSample>& row, EventSink& sink) {
      for (size_t cpu = 0; cpu < row->cpus; ++cpu) {
        sink.counter(names[cpu], "Capacity(MB)", row.time_ns,
                     Real{row->lines[cpu] * kMegabytesPerLine, 6});
      }
    };
  };
  return sample_layers<CacheShareSample>(profile, dialect, place, make_emit, kind);
}

}  // namespace

Layers cache_traffic_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<CacheTrafficSample>(profile, dialect, SampleLayer::kCacheTraffic,
                                           [](const auto& /*from*/) { return emit_traffic; });
}

Layers ai_cpu_cache_layers(const Profile& profile, const TimelineDialect& dialect) {
  return share_layers(profile, dialect, SampleLayer::kAiCpuCache, kAiCpuTag);
}

Layers control_cpu_cache_layers(const Profile& profile, const TimelineDialect& dialect) {
  return share_layers(profile, dialect, SampleLayer::kControlCpuCache, kControlCpuTag);
}

}  // namespace npuprof::inline exporting
