// The AI cores' counters, when they are read at intervals instead of for each task.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "decode/samples/sampling.h"
#include "format/sample_records.h"
#include "model/processor_rows.h"

namespace npuprof {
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
    metric.is_measurable |= chip.has_separate_vector_cores;
    metric.is_in_summary =
        !metric.is_time() && (chip.has_separate_vector_cores || !heading.starts_with("l2_"));
  }
  std::stable_partition(metrics.begin(), metrics.end(),
                        [](const Metric& each) { return !each.heading.starts_with("main_mem"); });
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
  std::vector<Metric> metrics = make_metrics(setup, CoreKind::kCombined, false, unused);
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

}  // namespace

void decode_core_samples(SourceReader& reader, Sampling& sampling) {
  const Capture& capture = sampling.capture;
  add_metrics(sampling, kCubeTag, capture.options.cube_counters);
  add_metrics(sampling, kVectorTag, capture.options.vector_counters);
  std::array<Column<AiCoreSample>*, 2> kinds{};
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const std::string_view tag = kind == 0 ? kCubeTag : kVectorTag;
    auto& series = sampling.samples.add<AiCoreSample>(tag);
    series.add_word(tag);
    series.rows.reserve(reader.most_records<CoreSampleRecord>());
    kinds[kind] = &series.rows;
  }
  const int64_t wall_offset_ns = sampling.clock.start_ns() - sampling.clock.start_uptime_ns();
  reader.for_each<CoreSampleRecord>([&](const CoreSampleRecord& record) {
    if (record.mode == 0) return true;  // Padding.
    const auto time_ns = sampling.clock.of_uptime(record.uptime_ns);
    if (!time_ns || record.counters > kCountersPerCore) return false;
    const auto to_whole = static_cast<int16_t>(500 - (*time_ns - wall_offset_ns + 500) % 1000);
    kinds[record.core > capture.chip.last_cube_core]->push_back(
        {*time_ns, record.cycles, record.counts, 0, to_whole, record.core});
    return true;
  });
  const double mhz = sampling.device == nullptr ? 0 : sampling.device->cores.nominal_mhz;
  for (Column<AiCoreSample>* rows : kinds) measure_use(mhz, *rows);
}

}  // namespace npuprof
