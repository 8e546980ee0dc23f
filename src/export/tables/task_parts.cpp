#include "export/tables/task_parts.h"

#include <cmath>

#include "export/tables/samples/forms.h"
#include "model/core_rows.h"
#include "model/phase_rows.h"

namespace npuprof::inline exporting {

Table block_table(const Profile& profile) {
  return sample_table<Block>(
      profile, "BLOCK",
      "deviceId startNs endNs globalTaskId streamId taskId contextId blockId coreKind:TEXT coreId",
      [](const auto& from, const Block& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.time_ns + row.duration_ns,
                row_or_missing(row.global_id), row.stream, row.task, row.context, row.number,
                core_kind_name(row.on_vector), row.core);
      });
}

Table block_imbalance_summary(const Profile& profile) {
  return summary_of_rows<KernelBalance>(
      profile, "block_imbalance",
      {"Stream ID", "Task ID", "Op Name", "Task Start Time(us)", "Core Kind", "Blocks", "Cores",
       "Min Core Time(us)", "Avg Core Time(us)", "Max Core Time(us)", "Busiest Core",
       "Imbalance(%)", "Start Spread(us)", "End Spread(us)"},
      [&profile](const Device& device, const KernelBalance& row, RowBuilder out) {
        const double excess_ns = static_cast<double>(row.most_busy_ns) - row.mean_busy_ns;
        out.add(row.stream, row.task, operator_name(profile, row.op),
                summary_time(profile, device, row.time_ns), core_kind_name(row.on_vector),
                row.blocks, row.cores, Duration{row.least_busy_ns},
                Duration{std::llround(row.mean_busy_ns)}, Duration{row.most_busy_ns},
                row.busiest_core, Real{ratio(excess_ns, row.mean_busy_ns) * 100},
                Duration{row.start_spread_ns}, Duration{row.end_spread_ns});
      });
}

Table fusion_part_table(const Profile& profile) {
  return sample_table<FusionPart>(
      profile, "FUSION_TASK",
      "deviceId startNs endNs globalTaskId taskId partKind:TEXT accId missionId dieId",
      [](const auto& from, const FusionPart& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.time_ns + row.duration_ns,
                row_or_missing(row.global_id), row.task, row.kind_name(), row.accelerator,
                row.is_of_ccu() ? Cell(row.mission) : Cell(),
                row.is_of_ccu() ? Cell(row.ccu_die()) : Cell());
      });
}

Table turn_phase_table(const Profile& profile) {
  return sample_table<TurnPhase>(
      profile, "FUSED_TURN", "deviceId startNs endNs streamId taskId turn phase:TEXT",
      [](const auto& from, const TurnPhase& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.time_ns + row.duration_ns, row.stream, row.task,
                row.turn, TurnPhase::kNames[row.phase]);
      });
}

Table firmware_copy_table(const Profile& profile) {
  return sample_table<FirmwareCopy>(
      profile, "FIRMWARE_COPY", "deviceId startNs endNs streamId taskId receivedNs",
      [](const auto& from, const FirmwareCopy& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.time_ns + row.duration_ns, row.stream, row.task,
                row.received_ns);
      });
}

Table with_firmware_copies(const Profile& profile, Table task_time) {
  const SummaryDialect& dialect = profile.dialect.summary;
  if (!dialect.shifts_times || dialect.groups_task_times) return task_time;
  for (const auto& from : find_samples<FirmwareCopy>(profile)) {
    append_rows(
        task_time, from.recorded().size(),
        [&profile, &device = *from.device, copies = from.recorded()](size_t row, RowBuilder out) {
          const FirmwareCopy& copy = copies[row];
          out.add(device.id, FirmwareCopy::kName, Text("other"), copy.stream, copy.task,
                  Duration{copy.duration_ns}, summary_time(profile, device, copy.time_ns),
                  summary_time(profile, device, copy.time_ns + copy.duration_ns));
        });
  }
  return task_time;
}

Table pipe_interval_table(const Profile& profile) {
  return sample_table<PipeInterval>(
      profile, "INSTR",
      "deviceId startNs endNs groupId groupCore:TEXT blockId pipe:TEXT checkpoint",
      [](const auto& from, const PipeInterval& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.time_ns + row.duration_ns, row.place.group,
                row.place.core_name(), row.block, PipeInterval::kNames[row.pipe],
                row.is_checkpoint ? Cell(row.checkpoint) : Cell());
      });
}

Table pipe_sample_table(const Profile& profile) {
  return sample_table<PipeSample>(
      profile, "INSTR_SAMPLE",
      "deviceId timestampNs groupId groupCore:TEXT vectorCycles scalarCycles cubeCycles mte1Cycles "
      "mte2Cycles mte3Cycles readLatency writeLatency readFlow writeFlow",
      [](const auto& from, const PipeSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, row.place.group, row.place.core_name());
        for (const uint16_t cycles : row.cycles) out.add(cycles);
        for (const uint32_t flow : row.flow) out.add(row.place.core == 0 ? Cell(flow) : Cell());
      });
}

}  // namespace npuprof::inline exporting
