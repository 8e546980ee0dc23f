#include "read/link/task_parts.h"

#include <bit>
#include <cmath>

#include "base/sort.h"
#include "model/core_rows.h"

namespace npuprof::inline read {

void attach_task_parts(const DeviceRuns& runs, const DeviceData& data, const Tasks& tasks,
                       Device& device) {
  if (data.fusion_parts.empty() && data.queued_tasks.empty()) return;
  const RunFinder finder(runs.runs);
  const Clock& clock = runs.clock;
  const auto of_task = [&](const Column<Row>& column, TaskIds ids, const auto& part) {
    const Row run = finder.find_overlapping(ids, kNoContext, part.ticks, part.end_ticks);
    return run == kNoRow ? kNoRow : column[device.first_task + run];
  };

  Column<FusionPart>& parts = device.samples.add<FusionPart>().rows;
  for (const RawFusionPart& part : data.fusion_parts) {
    parts.push_back({clock.task_time(part.ticks, true).ns,
                     std::llround(clock.duration_ns(part.end_ticks - part.ticks)),
                     of_task(tasks.global_id, split_id(part.task), part), part.task,
                     part.accelerator, part.entry_type, part.mission,
                     static_cast<int8_t>(std::bit_width(part.kinds) - 1)});
  }
  sort_nearly_sorted(parts, [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });

  Column<QueuedTask>& queued = device.samples.add<QueuedTask>().rows;
  queued.reserve(data.queued_tasks.size());
  for (const RawQueuedTask& each : data.queued_tasks) {
    const TaskIds ids = runs.ids_of(each.ids);
    queued.push_back({clock.task_time(each.ticks, true).ns,
                      clock.duration_ns(each.end_ticks - each.ticks),
                      clock.duration_ns(each.waiting_ticks), clock.duration_ns(each.pending_ticks),
                      of_task(tasks.op, ids, each), ids.stream, ids.task, each.type});
  }
}

}  // namespace npuprof::inline read
