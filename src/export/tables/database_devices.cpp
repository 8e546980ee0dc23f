#include <memory>

#include "analyse/overlap.h"
#include "export/tables/database.h"
#include "model/frequency.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {

Table overlap_table(const Profile& profile) {
  Table table{
      "OVERLAP_ANALYSIS",
      {key_column("id"), {"deviceId"}, {"startNs", "NUMERIC"}, {"endNs", "NUMERIC"}, {"type"}}};
  for (const Device& device : profile.devices) {
    const auto overlap = std::make_shared<Overlap>(analyse_overlap(profile, device, true));
    for (size_t activity = 0; activity < Overlap::kActivities; ++activity) {
      append_rows(table, overlap->intervals[activity].size(),
                  [&device, overlap, activity, first_id = table.rows](size_t row, RowBuilder out) {
                    const Interval& interval = overlap->intervals[activity][row];
                    out.add(first_id + row, device.id, interval.start_ns, interval.end_ns,
                            activity);
                  });
    }
  }
  return table;
}

Table frequency_table(const Profile& profile) {
  Table table{"AICORE_FREQ",
              {{"deviceId"}, {"timestampNs", "NUMERIC"}, {"freq"}, {"dieId", "NUMERIC"}}};
  for (const Device& device : profile.devices) {
    const auto by_die = device.samples.all<LowPowerSample>();
    for (const auto* series : by_die) {
      const auto rows = std::make_shared<Column<Row>>(select_rows(
          0, series->rows.size(), [&](Row row) { return series->rows[row].has_cores(); }));
      append_rows(table, rows->size(), [&device, series, rows](size_t index, RowBuilder out) {
        const LowPowerSample& row = series->rows[(*rows)[index]];
        out.add(device.id, row.time_ns, row.core_mhz(), row.die);
      });
    }
    if (!by_die.empty()) continue;
    const std::vector<LevelChange> levels = frequency_during_session(device);
    append_rows(table, levels.size(), [&device, levels](size_t row, RowBuilder out) {
      out.add(device.id, levels[row].time_ns, levels[row].value, kWholeChip);
    });
  }
  return table;
}

Table voltage_table(const Profile& profile) {
  Table table{"VOLTAGE", {{"deviceId"}, {"timestampNs"}, {"rail", "TEXT"}, {"millivolts"}}};
  for (const Device& device : profile.devices) {
    const auto add = [&](Text rail, const std::vector<LevelChange>& levels) {
      append_rows(table, levels.size(), [&device, &levels, rail](size_t row, RowBuilder out) {
        out.add(device.id, levels[row].time_ns, rail, levels[row].value);
      });
    };
    add("core", device.core_millivolts);
    add("bus", device.bus_millivolts);
  }
  return table;
}

}  // namespace npuprof::inline exporting
