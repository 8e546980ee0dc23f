#include <memory>

#include "export/tables/samples/forms.h"
#include "export/tables/task_parts.h"
#include "model/offload_rows.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

// A wait has a row for each peer.
template <class Length>
Table instruction_summary(const Profile& profile) {
  Table table{"ccu_mission",
              summary_columns({"Stream ID", "Task Id", "Instruction ID",
                               "Instruction Start Time(us)", "Instruction Duration(us)",
                               "Notify Instruction ID", "Notify Rank ID", "Notify Duration(us)"})};
  for (const auto& from : find_samples<CcuInstruction>(profile)) {
    const auto ends = std::make_shared<Column<size_t>>();
    for (const CcuInstruction& row : from.rows()) {
      ends->push_back((ends->empty() ? 0 : ends->back()) + (row.is_wait ? kCcuPeers : 1));
    }
    append_rows(table, ends->back(), [from, ends](size_t index, RowBuilder out) {
      const auto end = std::upper_bound(ends->begin(), ends->end(), index);
      const CcuInstruction& row = from.rows()[static_cast<size_t>(end - ends->begin())];
      const size_t peer = *end - 1 - index;
      out.add(from.device->id, row.stream, row.task, row.loop_instruction,
              row.loop_start_ns ? script_summary_time(*from.device, *row.loop_start_ns) : Cell(),
              Length{row.loop_ns}, row.wait_instruction, peer, Length{row.wait_ns[peer]});
    });
  }
  return table;
}

}  // namespace

Table ccu_instruction_summary(const Profile& profile) {
  return instruction_summary<Duration>(profile);
}

Table ccu_instruction_file(const Profile& profile) { return instruction_summary<Instant>(profile); }

Table ccu_instruction_table(const Profile& profile) {
  return sample_table<CcuInstruction>(
      profile, "CCU",
      "deviceId:NUMERIC globalTaskId:NUMERIC name:NUMERIC startNs:NUMERIC endNs:NUMERIC "
      "args:NUMERIC",
      [](const auto& from, const CcuInstruction& row, RowBuilder out) {
        out.add(from.device->id, row_or_missing(row.global_id), row.name, row.time_ns,
                row.time_ns + row.duration_ns, row.arguments);
      });
}

Table ccu_channel_summary(const Profile& profile) {
  return summary_of_rows<CcuChannelSample>(
      profile, "ccu_channel",
      {"Channel Id", "Timestamp(us)", "Max Bandwidth(MB/s)", "Min Bandwidth(MB/s)",
       "Avg Bandwidth(MB/s)"},
      [](const Device& device, const CcuChannelSample& row, RowBuilder out) {
        out.add(row.channel, script_summary_time(device, row.time_ns));
        for (const uint32_t delay : {row.least_delay, row.most_delay, row.mean_delay}) {
          out.add(
              Real{ratio(CcuChannelRecord::kPacketBytes / kMegabyte, delay * row.tick_ns / 1e9)});
        }
      });
}

Table dpu_task_table(const Profile& profile) {
  return sample_table<DpuTask>(
      profile, "DPU_TASK",
      "dpuDeviceId globalTid:NUMERIC startNs:NUMERIC endNs:NUMERIC globalTaskId:NUMERIC "
      "streamId:NUMERIC taskId:NUMERIC opName:NUMERIC args:NUMERIC",
      [](const auto& /*from*/, const DpuTask& row, RowBuilder out) {
        out.add(row.device, row.thread, row.time_ns, row.end_ns, row.global_id, row.stream,
                row.task, row.name, row.arguments);
      });
}

}  // namespace npuprof::inline exporting
