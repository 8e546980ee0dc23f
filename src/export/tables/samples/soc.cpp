#include <fmt/core.h>

#include <array>
#include <map>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "export/tables/summaries.h"
#include "model/kernel_turns.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

template <class Sample>
Column<Row> find_operators(const Profile& profile, const Sampled<Sample>& from) {
  KernelTurns turns(profile.tasks, *from.device);
  Column<Row> found;
  for (const Sample& sample : from.rows()) {
    const Row task = turns.take(sample.stream, sample.task);
    found.push_back(task == kNoRow ? kNoRow : profile.tasks.op[task]);
  }
  return found;
}

}  // namespace

Table accelerator_table(const Profile& profile) {
  return sample_table<AcceleratorSample>(
      profile, "ACC_PMU",
      "accId readBwLevel writeBwLevel readOstLevel writeOstLevel timestampNs:NUMERIC deviceId",
      [](const auto& from, const AcceleratorSample& row, RowBuilder out) {
        out.add(row.accelerator);
        for (const uint32_t level : row.levels) out.add(level);
        out.add(row.time_ns, from.device->id);
      });
}

Table soc_level_summary(const Profile& profile) {
  Summary summary("inter_soc_transmission",
                  {"Metric", "L2Buffer_bandwidth_level", "MATA_bandwidth_level"});
  for (const auto& from : find_samples<SocLevelSample>(profile)) {
    Statistics l2_buffer;
    Statistics memory_agent;
    for (const SocLevelSample& row : from.rows()) {
      l2_buffer.add(row.l2_buffer);
      memory_agent.add(row.memory_agent);
    }
    summary.add_row(from.device,
                    {Text("average"), Real{l2_buffer.mean(), 4}, Real{memory_agent.mean(), 4}});
  }
  return std::move(summary).finish();
}

Table soc_level_table(const Profile& profile) {
  return sample_table<SocLevelSample>(
      profile, "SOC_BANDWIDTH_LEVEL", "l2BufferBwLevel mataBwLevel timestampNs:NUMERIC deviceId",
      [](const auto& from, const SocLevelSample& row, RowBuilder out) {
        out.add(row.l2_buffer, row.memory_agent, row.time_ns, from.device->id);
      });
}

Table die_link_table(const Profile& profile) {
  return sample_table<DieLinkSample>(
      profile, "SIO",
      "deviceId:NUMERIC name:NUMERIC timestampNs:NUMERIC rxReq:NUMERIC rxRsp:NUMERIC rxSnp:NUMERIC "
      "rxDat:NUMERIC txReq:NUMERIC txRsp:NUMERIC txSnp:NUMERIC txDat:NUMERIC",
      [](const auto& from, const DieLinkSample& row, RowBuilder out) {
        out.add(from.device->id, from.series->shared_word(row.die), row.time_ns);
        for (size_t channel = 0; channel < row.bytes.size(); ++channel) {
          out.add(Real{row.megabytes_per_second(channel) * kMegabyte});
        }
      });
}

Table chip_link_table(const Profile& profile) {
  return sample_table<ChipLinkSample>(
      profile, "CHIP_TRANS", "deviceId timestampNs linkKind:TEXT linkId rxOrWrite txOrRead",
      [](const auto& from, const ChipLinkSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.is_pcie ? Text("PCIE") : Text("PA"), row.link,
                row.values[0], row.values[1]);
      });
}

Table low_power_table(const Profile& profile) {
  std::string columns = "deviceId timestampNs dieId";
  for (const char* source : {"hardware", "firmware"}) {
    for (size_t index = 0; index < LowPowerSample::kHardwareValues; ++index) {
      columns += fmt::format(" {}{}", source, index);
    }
  }
  return sample_table<LowPowerSample>(
      profile, "LOW_POWER", columns,
      [](const auto& from, const LowPowerSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.die);
        for (const uint16_t value : row.values) out.add(value);
      });
}

Table translation_summary(const Profile& profile) {
  Table table{"soc_pmu", summary_columns(
                             {"Stream Id", "Task Id", "TLB Hit Rate", "TLB Miss Rate", "Op Name"})};
  for (const auto& from : find_samples<TranslationSample>(profile)) {
    const auto operators = std::make_shared<Column<Row>>(find_operators(profile, from));
    append_rows(table, from.rows().size(), [=, &profile](size_t row, RowBuilder out) {
      const TranslationSample& sample = from.rows()[row];
      out.add(from.device->id, sample.stream, sample.task, Real{sample.hit_ratio, 6},
              Real{sample.miss_ratio, 6}, operator_name(profile, (*operators)[row]));
    });
  }
  return table;
}

Table page_fault_summary(const Profile& profile) {
  Table table{"page_fault", summary_columns({"Stream Id", "Task Id", "Page Fault Num", "Op Name"})};
  table.columns.front().name = "Device Id";
  for (const auto& from : find_samples<PageFaults>(profile)) {
    const auto operators = std::make_shared<Column<Row>>(find_operators(profile, from));
    append_rows(table, from.rows().size(), [=, &profile](size_t row, RowBuilder out) {
      const PageFaults& faults = from.rows()[row];
      out.add(from.device->id, faults.stream, faults.task, faults.count,
              operator_name(profile, (*operators)[row]));
    });
  }
  return table;
}

Table media_engine_summary(const Profile& profile) {
  constexpr std::array<Text, 7> kTypes = {"VDEC", "JPEGD", "PNGD", "JPEGE", "VPC", "VENC", "SCD"};
  struct Totals {
    Growth busy_micros, frames;
    double percent_busy = 0;
  };
  Summary summary("dvpp", {"Dvpp Id", "Engine Type", "Engine ID", "All Time(us)", "All Frame",
                           "All Utilization(%)"});
  for (const auto& from : find_samples<MediaEngineSample>(profile)) {
    std::map<std::array<uint16_t, 3>, Totals> engines;
    for (const MediaEngineSample& row : from.rows()) {
      Totals& totals = engines[{row.unit, row.type, row.engine}];
      totals.busy_micros.add(row.busy_micros);
      totals.frames.add(row.frames);
      totals.percent_busy = row.percent_busy;
    }
    // The vendor's JSON has all of these in quotes.
    const auto quoted = [&](auto number) { return summary.text(fmt::format("{}", number)); };
    for (const auto& [ids, totals] : engines) {
      const auto [unit, type, engine] = ids;
      summary.add_row(from.device,
                      {quoted(unit), type < kTypes.size() ? kTypes[type] : quoted(type),
                       quoted(engine), quoted(whole(totals.busy_micros.sum())),
                       quoted(whole(totals.frames.sum())), quoted(totals.percent_busy)});
    }
  }
  return std::move(summary).finish();
}

}  // namespace npuprof::inline exporting
