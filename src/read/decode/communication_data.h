// HCCL's records on the host, decoded.
#pragma once

#include <cstdint>
#include <vector>

#include "base/column.h"
#include "layout/communication_records.h"
#include "layout/driven_collective_records.h"

namespace npuprof::inline read {

struct RawCollective {
  uint64_t ticks;
  uint32_t thread;
  CollectiveInfo info;
  Row place = kNoRow;  // See CollectiveLaunch.
};

struct RawTransfer {
  uint64_t ticks;
  uint32_t thread, context;
  Row detail;
};

// The subtasks of one task.
struct ContextRange {
  uint64_t ticks;
  uint32_t thread;
  uint16_t first, last;
};

struct CommunicationData {
  Column<RawCollective> collectives;
  Column<RawTransfer> transfers;
  std::vector<TransferInfo> transfer_details;  // Without what differs from task to task.
  Column<ContextRange> contexts;
  std::vector<GroupStreams> group_streams;
};

}  // namespace npuprof::inline read
