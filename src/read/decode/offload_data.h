// What the host says of CCUs and DPUs, decoded.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <utility>

#include "base/column.h"
#include "layout/offload_records.h"

namespace npuprof::inline read {

template <class Info>
struct DpuRecord {
  uint64_t end_ticks;
  uint32_t thread;
  Info info;
};

struct OffloadData {
  // By task and instruction. Of several, the first counts.
  absl::flat_hash_map<std::pair<uint32_t, uint16_t>, CcuLoopInfo> ccu_loops;
  absl::flat_hash_map<std::pair<uint32_t, uint16_t>, CcuWaitInfo> ccu_waits;
  Column<DpuRecord<DpuTrack>> dpu_tasks;
  Column<DpuRecord<DpuTransferInfo>> dpu_transfers;
  absl::flat_hash_map<std::pair<uint16_t, uint32_t>, uint64_t> dpu_kernels;  // By device and task.
};

}  // namespace npuprof::inline read
