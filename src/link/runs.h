// Pairs a device's start and end records. This needs nothing from the host but the id layout.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/column.h"
#include "capture/capture.h"
#include "decode/device_data.h"
#include "link/batches.h"

namespace npuprof {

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
  bool has_expanded_streams = false;
  bool counts_batches = false;  // Old drivers report no flips.
  Column<Run> runs;             // By start; none that ended before recording began.
  Column<uint8_t> types;
  Column<uint32_t> batches;
  BatchCounter batch_counter{{}};
  uint64_t unpaired_logs = 0;

  uint16_t stream_of(uint16_t scheduler_field) const {
    return scheduler_field & (has_expanded_streams ? 0x7FFF : 0x7FF);
  }
};

// Consumes the device's logs and flips.
DeviceRuns pair_logs(const Capture& capture, const DeviceFolder& folder,
                     std::optional<bool> has_expanded_streams, DeviceData& data);

// Finds runs by id and time, for records that name a task but not its batch.
class RunFinder {
 public:
  explicit RunFinder(const Column<Run>& runs);
  // The run under way at that time. Otherwise kNoRow, or if `or_nearest`, the nearest with that id.
  Row find(TaskIds ids, uint32_t context, uint64_t ticks, bool or_nearest) const;

 private:
  const Column<Run>& runs_;
  Column<RunKey> keys_;
};

}  // namespace npuprof
