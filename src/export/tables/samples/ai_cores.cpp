#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "model/processor_rows.h"

namespace npuprof::inline exporting {
namespace {

using Cores = Sampled<AiCoreSample>;

// Each core's counts over the whole recording.
std::map<uint8_t, CoreSample> sum_by_core(const Cores& from) {
  std::map<uint8_t, CoreSample> sums;
  for (const AiCoreSample& row : from.rows()) {
    CoreSample& sum = sums[row.core];
    sum.cycles += row.cycles;
    for (size_t slot = 0; slot < sum.counts.size(); ++slot) sum.counts[slot] += row.counts[slot];
  }
  for (auto& [core, sum] : sums) {
    sum.nominal_mhz = from.device->nominal_mhz;
    sum.time_us = ratio(static_cast<double>(sum.cycles), sum.nominal_mhz);
  }
  return sums;
}

const Series<AiCoreMetric>& metrics_of(const Cores& from) {
  return *from.device->samples.all<AiCoreMetric>(from.series->tag()).at(0);
}

StringId kind_of(const Profile& profile, const Cores& from) {
  return profile.strings.find(from.series->tag()).value_or(StringId::kNotAvailable);
}

// The columns of the load pipe and of the two that compute, where a group has all three.
std::vector<size_t> memory_bound_columns(const std::vector<const Metric*>& metrics) {
  std::vector<size_t> columns;
  for (const std::string pipe : {"mte2", "vec", "mac"}) {
    const auto found = std::find_if(metrics.begin(), metrics.end(), [&](const Metric* each) {
      return each->heading == pipe + "_ratio" || each->heading == pipe + "_exe_ratio";
    });
    if (found == metrics.end()) return {};
    columns.push_back(static_cast<size_t>(found - metrics.begin()));
  }
  return columns;
}

// The vendor works out the mean and the bound from rounded values. Going through text rounds a
// mean that lies half way as it does.
double rounded(double value) {
  return parse_number<double>(fmt::format("{:.3f}", value)).value_or(0);
}

Table core_summary(const Profile& profile, std::string name, std::string_view tag) {
  Summary summary(std::move(name), {"Core ID"});
  const std::vector<Cores> all = find_samples<AiCoreSample>(profile, tag);
  if (all.empty()) return std::move(summary).finish();
  std::vector<const Metric*> metrics;
  for (const AiCoreMetric& each : metrics_of(all.front()).rows) {
    if (!each.metric.is_in_summary) continue;
    metrics.push_back(&each.metric);
    summary.add_column(each.metric.heading);
  }
  const std::vector<size_t> bound = memory_bound_columns(metrics);
  if (!bound.empty()) summary.add_column("memory_bound");
  for (const Cores& from : all) {
    const auto add_row = [&](std::string_view label, auto value_of) {
      std::vector<Cell> cells = {summary.text(label)};
      std::vector<double> values;
      for (const Metric* metric : metrics) {
        values.push_back(rounded(value_of(values.size())));
        cells.push_back(metric->is_measurable ? Real{values.back()} : Cell());
      }
      if (!bound.empty()) {
        const double computing = std::max(values[bound[1]], values[bound[2]]);
        cells.emplace_back(Real{ratio(values[bound[0]], computing)});
      }
      summary.add_row(from.device, std::move(cells));
    };
    std::vector<Statistics> across(metrics.size());
    for (const auto& core : sum_by_core(from)) {
      add_row(fmt::format("Core{}", core.first), [&](size_t column) {
        const double value = rounded(metrics[column]->evaluate(core.second));
        across[column].add(value);
        return value;
      });
    }
    add_row("Average", [&](size_t column) { return across[column].mean(); });
  }
  return std::move(summary).finish();
}

}  // namespace

Table cube_core_summary(const Profile& profile) {
  return core_summary(profile, "ai_core_utilization", kCubeTag);
}

Table vector_core_summary(const Profile& profile) {
  return core_summary(profile, "ai_vector_core_utilization", kVectorTag);
}

Table core_sample_table(const Profile& profile) {
  Table table{"SAMPLE_PMU_TIMELINE",
              database_columns(
                  "deviceId timestampNs totalCycle usage:NUMERIC freq:NUMERIC coreId coreType")};
  for (const std::string_view tag : {kCubeTag, kVectorTag}) {
    for (const Cores& from : find_samples<AiCoreSample>(profile, tag)) {
      const auto rows = from.recorded();
      append_rows(table, rows.size(),
                  [=, kind = kind_of(profile, from)](size_t index, RowBuilder out) {
                    const AiCoreSample& row = rows[index];
                    out.add(from.device->id, row.time_ns, row.cycles, Real{row.percent_busy},
                            Real{from.device->nominal_mhz}, row.core, kind);
                  });
    }
  }
  return table;
}

Table core_metric_table(const Profile& profile) {
  std::vector<std::vector<Cell>> rows;
  for (const std::string_view tag : {kCubeTag, kVectorTag}) {
    for (const Cores& from : find_samples<AiCoreSample>(profile, tag)) {
      const Series<AiCoreMetric>& metrics = metrics_of(from);
      for (const auto& [core, sum] : sum_by_core(from)) {
        for (const AiCoreMetric& each : metrics.rows) {
          rows.push_back({from.device->id, metrics.shared_word(each.database_name),
                          Real{each.metric.evaluate(sum) * each.database_scale}, core,
                          kind_of(profile, from)});
        }
      }
    }
  }
  return table_of_rows("SAMPLE_PMU_SUMMARY",
                       database_columns("deviceId metric value:NUMERIC coreId coreType"),
                       std::move(rows));
}

}  // namespace npuprof::inline exporting
