// Only the vendor's script writes these, whatever the chip, so their times have its shift.
#include "export/tables/ai_cpu.h"

#include "export/tables/summaries.h"
#include "model/series.h"

namespace npuprof::inline exporting {

Table aicpu_table(const Profile& profile) {
  Table table{"aicpu", summary_columns({"Timestamp(us)", "Node", "Compute_time(us)",
                                        "Memcpy_time(us)", "Task_time(us)", "Dispatch_time(us)",
                                        "Total_time(us)", "Stream ID", "Task ID"})};
  const std::optional<StringId> on_cpu = profile.strings.find("AI_CPU");
  for (const Device& device : profile.devices) {
    const auto kernels = since(device.ai_cpu.kernels, device.session.start_ns);
    append_rows(table, kernels.size(), [&, kernels, on_cpu](size_t row, RowBuilder out) {
      const CpuKernel& kernel = kernels[row];
      // As in the vendor's file, a kernel has no name at level 0, where its kind is not recorded.
      const bool is_named = kernel.op != kNoRow && profile.operators[kernel.op].core_type == on_cpu;
      const StringId name = is_named ? profile.operators[kernel.op].name : StringId::kNotAvailable;
      out.add(device.id, Instant{kernel.time_ns + device.session.script_shift_ns},
              profile.strings[name], Duration{kernel.compute_ns}, Duration{kernel.copy_ns},
              Duration{kernel.run_ns}, Duration{kernel.dispatch_ns}, Duration{kernel.total_ns},
              kernel.stream, kernel.task);
    });
  }
  return table;
}

Table aicpu_mi_table(const Profile& profile) {
  Table table{"aicpu_mi",
              summary_columns({"Node Name", "Start Time(us)", "End Time(us)", "Queue Size"})};
  for (const Device& device : profile.devices) {
    append_rows(table, device.ai_cpu.batch_waits.size(), [&device](size_t row, RowBuilder out) {
      const BatchWait& wait = device.ai_cpu.batch_waits[row];
      out.add(device.id, wait.is_get_next ? Text("GetNext_dequeue_wait") : Text(),
              Real{static_cast<double>(wait.start_micros), 1},
              Real{static_cast<double>(wait.end_micros), 1}, wait.queue_size);
    });
  }
  return table;
}

Table dp_table(const Profile& profile) {
  Table table{"dp", summary_columns({"Timestamp(us)", "Action", "Source", "Cached Buffer Size"})};
  for (const Device& device : profile.devices) {
    append_rows(table, device.ai_cpu.queue_events.size(), [&](size_t row, RowBuilder out) {
      const QueueEvent& event = device.ai_cpu.queue_events[row];
      // The vendor takes the record's ticks for nanoseconds, which puts its times hours or days
      // off. It does not end this column in a tab.
      out.add(device.id, Duration{event.time_ns + device.session.script_shift_ns},
              profile.strings[event.action], profile.strings[event.source], event.queue_size);
    });
  }
  return table;
}

}  // namespace npuprof::inline exporting
