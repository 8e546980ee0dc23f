#include <array>

#include "export/timeline/samples/counters.h"
#include "export/timeline/samples/layers.h"
#include "model/sample_rows.h"
#include "model/script_time.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kMaxUnits = 256;
constexpr std::array<Text, 2> kRates = {"Read(MB/s)", "Write(MB/s)"};

// These times went through a double already, which the script prints in its own way.
int64_t shown_ns(const TimelineDialect& dialect, int64_t time_ns) {
  return dialect.shifts_times ? as_script_prints_ns(static_cast<double>(time_ns)) : time_ns;
}

}  // namespace

Layers hbm_layers(const Profile& profile, const TimelineDialect& dialect) {
  return sample_layers<HbmSample>(profile, dialect, SampleLayer::kHbm, [&](const auto& /*from*/) {
    const std::array names = {NumberedNames(kMaxUnits, "HBM {}/Read"),
                              NumberedNames(kMaxUnits, "HBM {}/Write")};
    return [=](const Turn<HbmSample>& row, EventSink& sink) {
      sink.counter(names[row->is_write][row->stack], kRates[row->is_write],
                   shown_ns(dialect, row->time_ns), Real{row->megabytes_per_second});
    };
  });
}

Layers ddr_layers(const Profile& profile, const TimelineDialect& dialect) {
  const int reads = dialect.samples == SampleStyle::kScript ? 2 : 1;
  return sample_layers<DdrSample>(profile, dialect, SampleLayer::kDdr, [&](const auto& /*from*/) {
    return [=](const Turn<DdrSample>& row, EventSink& sink) {
      for (int repeat = 0; repeat < reads; ++repeat) {
        sink.counter("DDR/Read", kRates[0], row.time_ns, Real{row->megabytes_per_second[0]});
      }
      sink.counter("DDR/Write", kRates[1], row.time_ns, Real{row->megabytes_per_second[1]});
    };
  });
}

Layers last_cache_layers(const Profile& profile, const TimelineDialect& dialect) {
  // The vendor shows a ratio under that name.
  const double percent = dialect.samples == SampleStyle::kPlain ? 100 : 1;
  return sample_layers<LastCacheSample>(
      profile, dialect, SampleLayer::kLastCache, [&](const auto& from) {
        const std::string stem = from.rows().front().is_write ? "LLC {} Write/" : "LLC {} Read/";
        const NumberedNames hits(kMaxUnits, stem + "Hit Rate");
        const NumberedNames rates(kMaxUnits, stem + "Throughput");
        return [=](const Turn<LastCacheSample>& row, EventSink& sink) {
          const int64_t time_ns = shown_ns(dialect, row->time_ns);
          sink.counter(hits[row->slice], "Hit Rate(%)", time_ns, Real{row->hit_ratio * percent});
          sink.counter(rates[row->slice], "Throughput(MB/s)", time_ns,
                       Real{row->megabytes_per_second});
        };
      });
}

Layers qos_layers(const Profile& profile, const TimelineDialect& dialect) {
  const Text unit =
      dialect.samples == SampleStyle::kNative ? Text("value") : Text("bandwidth(MB/s)");
  return sample_layers<QosSample>(
      profile, dialect, SampleLayer::kQos, [&](const Sampled<QosSample>& from) {
        std::vector<Text> names;
        for (const auto* streams : from.device->samples.all<QosStream>()) {
          for (const QosStream& stream : streams->rows) names.push_back(streams->word(stream.name));
        }
        const NumberedNames dies(kMaxUnits, "die {}");
        return [=](const Turn<QosSample>& row, EventSink& sink) {
          thread_local std::vector<Argument> values;
          for (size_t stream = 0; stream < names.size(); ++stream) {
            if (row->die == kWholeChip) {
              sink.counter(names[stream], unit, row.time_ns, row->megabytes_per_second[stream]);
              continue;
            }
            values.clear();
            for (const QosSample& each : row.moment()) {
              values.push_back(
                  {dies[static_cast<uint8_t>(each.die)], each.megabytes_per_second[stream]});
            }
            if (!values.empty()) sink.counters(0, names[stream], row.time_ns, values);
          }
        };
      });
}

}  // namespace npuprof::inline exporting
