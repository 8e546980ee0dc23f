// Pairs a device's start and end records. This needs nothing from the host but the id layout.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>

#include "base/column.h"
#include "read/capture/capture.h"
#include "read/decode/device_data.h"
#include "read/link/batches.h"
#include "read/link/key_order.h"

namespace npuprof::inline read {

// One run of one task or subtask.
struct Run {
  uint64_t start_ticks, end_ticks;
  uint32_t context;
  TaskIds ids;
};

struct RunKey {
  uint64_t key;  // See task_key.
  Row run;
};

struct DeviceRuns {
  Clock clock;
  Scheduler scheduler = Scheduler::kStars;
  bool has_expanded_streams = false;
  bool counts_batches = false;  // Old drivers report no flips.
  Column<Run> runs;             // By start; none that ended before recording began.
  Column<uint8_t> types;
  Column<uint32_t> batches;
  // Worked out while the host is linked. They move on to the profile's tasks.
  Column<int64_t> start_ns, end_ns;
  Column<float> duration_rest;
  BatchCounter batch_counter{{}};
  uint64_t unpaired_logs = 0;
  uint64_t first_unfinished_ticks = UINT64_MAX;  // The earliest start that has no end.

  // By a 32-bit task id, from those who queued the tasks.
  absl::flat_hash_map<uint32_t, uint16_t> streams;

  bool has_wide_ids() const { return scheduler == Scheduler::kWideStars; }
  uint16_t stream_of(uint16_t scheduler_field) const {
    return scheduler_field & (has_wide_ids() ? 0xFFFF : has_expanded_streams ? 0x7FFF : 0x7FF);
  }
  // The ids that a run has, for those of a record. A 32-bit id stays in halves (see split_id).
  TaskIds ids_of(TaskIds recorded, uint8_t entry_type = kCoreEntry) const {
    if (scheduler == Scheduler::kStars) return untangle(recorded, has_expanded_streams, entry_type);
    return {stream_of(recorded.stream), recorded.task};
  }
  // The stream and task id that users see.
  ReportedIds shown(TaskIds ids) const {
    if (!has_wide_ids()) return {ids.stream, ids.task};
    const auto found = streams.find(join_id(ids));
    return {found == streams.end() ? uint16_t{UINT16_MAX} : found->second, join_id(ids)};
  }
};

// Consumes the device's logs and flips.
DeviceRuns pair_logs(const Capture& capture, const DeviceFolder& folder,
                     std::optional<bool> has_expanded_streams, DeviceData& data);

// Finds runs by id and time, for records that name a task but not its batch. For one thread.
class RunFinder {
 public:
  explicit RunFinder(const Column<Run>& runs);
  RunFinder(const RunFinder&) = delete;
  RunFinder& operator=(const RunFinder&) = delete;
  ~RunFinder() = default;

  // The run under way at that time. Otherwise kNoRow, or if `or_nearest`, the nearest with that id.
  Row find(TaskIds ids, uint32_t context, uint64_t ticks, bool or_nearest) const;
  // The run under way at the first of those ticks, else the first to start within them, or kNoRow.
  Row find_overlapping(TaskIds ids, uint32_t context, uint64_t ticks, uint64_t end_ticks) const;

 private:
  // The runs with those ids, parted into those that have started by then and the others.
  std::pair<std::span<const RunKey>, std::span<const RunKey>> around(TaskIds ids, uint32_t context,
                                                                     uint64_t ticks) const;

  const Column<Run>& runs_;
  Column<RunKey> keys_;
  mutable KeySearch<RunKey> search_{keys_};
};

}  // namespace npuprof::inline read
