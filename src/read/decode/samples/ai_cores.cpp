// The AI cores' counters, when they are read at intervals instead of for each task.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "layout/sample_records.h"
#include "layout/wide_records.h"
#include "model/processor_rows.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {
namespace {

// The metrics of tasks, less the times. The vendor's names, order and factors differ a little.
void adapt(const Chip& chip, const CounterSetup& setup, std::vector<Metric>& metrics) {
  std::erase_if(metrics, [](const Metric& each) {
    return each.formula == Metric::Formula::kBusyTime || each.formula == Metric::Formula::kCycles;
  });
  for (Metric& metric : metrics) {
    std::string& heading = metric.heading;
    const size_t unit = std::min(heading.find('('), heading.size());
    heading = absl::AsciiStrToLower(heading.substr(0, unit)) + heading.substr(unit);
    if (heading.starts_with("ub_write_bw_vector")) {
      for (Metric::Term& term : metric.terms) term.weight /= 2;
    }
    metric.is_in_summary =
        !metric.is_time() && (chip.has_separate_vector_cores || !heading.starts_with("l2_"));
  }
  std::stable_partition(metrics.begin(), metrics.end(), [&](const Metric& each) {
    return !each.heading.starts_with("main_mem") &&
           !(chip.has_wide_ids() && each.heading.starts_with("fixpipe"));
  });
  if (setup.group != "MemoryUB") return;
  // The three-digit events are the 310B's.
  for (const auto& [name, events] :
       {std::pair("ub_read_bw_mte(GB/s)", std::array{0x3DU, 0x1A5U}),
        std::pair("ub_write_bw_mte(GB/s)", std::array{0x3EU, 0x1A6U})}) {
    metrics.push_back(
        {.heading = name, .is_in_summary = false, .formula = Metric::Formula::kBandwidth});
    const auto slot =
        std::find_first_of(setup.events.begin(), setup.events.end(), events.begin(), events.end());
    if (slot == setup.events.end()) continue;
    metrics.back().terms.push_back({static_cast<size_t>(slot - setup.events.begin()), 128});
  }
}

void add_metrics(Sampling& sampling, std::string_view tag, const CounterSetup& setup) {
  StringPool unused;
  std::vector<Metric> metrics =
      make_metrics(setup, CoreKind::kCombined, sampling.capture.chip.design, false, unused);
  adapt(sampling.capture.chip, setup, metrics);
  auto& series = sampling.samples.add<AiCoreMetric>(tag);
  for (Metric& metric : metrics) {
    std::string name = metric.is_time() ? "total_time" : metric.heading;
    double scale = metric.is_time() ? 1e6 : 1;
    if (metric.formula == Metric::Formula::kBandwidth) {
      name.resize(name.find('('));
      scale = 1 << 30;
    }
    series.rows.push_back({std::move(metric), series.add_word(name), scale});
  }
}

void measure_use(double mhz, Column<AiCoreSample>& rows) {
  sort_by_time(rows);
  std::array<std::optional<int64_t>, 256> last_ns;
  for (AiCoreSample& row : rows) {
    const int64_t ns =
        row.time_ns - std::exchange(last_ns[row.core], row.time_ns).value_or(row.time_ns);
    const double most_cycles = mhz * static_cast<double>(ns) / 1e3;
    row.percent_busy = most_cycles > 0 ? static_cast<double>(row.cycles) / most_cycles * 100 : 0;
  }
}

Column<AiCoreSample>& add_cores(const SourceReader& reader, Sampling& sampling,
                                std::string_view tag) {
  const RecordingOptions& options = sampling.capture.options;
  add_metrics(sampling, tag, tag == kCubeTag ? options.cube_counters : options.vector_counters);
  auto& series = sampling.samples.add<AiCoreSample>(tag);
  series.add_word(tag);
  series.rows.reserve(reader.most_records<CoreSampleRecord>());
  return series.rows;
}

std::optional<int64_t> time_of(const CoreSampleRecord& record, SampleClock& clock) {
  return clock.of_uptime(record.uptime_ns);
}

std::optional<int64_t> time_of(const WideCoreSampleRecord& record, SampleClock& clock) {
  const auto time = clock.of_ticks(record.ticks);
  return time ? std::optional(time->ns) : std::nullopt;
}

// The samples of vector cores go to `others`.
void decode(SourceReader& reader, Sampling& sampling, Column<AiCoreSample>& first,
            Column<AiCoreSample>& others) {
  const Chip& chip = sampling.capture.chip;
  const int64_t wall_offset_ns = sampling.clock.start_ns() - sampling.clock.start_uptime_ns();
  const auto add = [&](const auto& record) {
    if (record.mode == 0) return true;  // Padding.
    const auto time_ns = time_of(record, sampling.clock);
    if (!time_ns || record.counters > record.counts.size()) return false;
    const auto to_whole = static_cast<int16_t>(500 - (*time_ns - wall_offset_ns + 500) % 1000);
    (record.core >= chip.first_vector_core ? others : first)
        .push_back({*time_ns, record.cycles, all_counts(record.counts), 0, to_whole, record.core});
    return true;
  };
  if (chip.has_wide_ids()) {
    reader.for_each<WideCoreSampleRecord>(add);
  } else {
    reader.for_each<CoreSampleRecord>(add);
  }
  const double mhz = sampling.device == nullptr ? 0 : sampling.device->cores.nominal_mhz;
  measure_use(mhz, first);
  if (&others != &first) measure_use(mhz, others);
}

}  // namespace

void decode_core_samples(SourceReader& reader, Sampling& sampling) {
  Column<AiCoreSample>& cubes = add_cores(reader, sampling, kCubeTag);
  const bool has_vector_cores = sampling.capture.chip.has_stars();
  decode(reader, sampling, cubes,
         has_vector_cores ? add_cores(reader, sampling, kVectorTag) : cubes);
}

void decode_vector_core_samples(SourceReader& reader, Sampling& sampling) {
  Column<AiCoreSample>& rows = add_cores(reader, sampling, kVectorTag);
  decode(reader, sampling, rows, rows);
}

}  // namespace npuprof::inline read
