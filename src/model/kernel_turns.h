#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <utility>

#include "model/profile.h"

namespace npuprof::inline model {

// For records that have a kernel's ids but no time: the nth with some ids is of the nth such
// kernel.
class KernelTurns {
 public:
  template <class IsKernel>
  KernelTurns(const Tasks& tasks, const Device& device, IsKernel is_kernel)
      : later_(device.end_task - device.first_task), first_task_(device.first_task) {
    for (Row row = device.end_task; row-- > device.first_task;) {
      if (!is_kernel(row)) continue;
      const auto entry = next_.try_emplace({tasks.stream[row], tasks.task[row]}, row).first;
      later_[row - first_task_] = std::exchange(entry->second, row);
    }
  }
  KernelTurns(const Tasks& tasks, const Device& device)
      : KernelTurns(tasks, device, [&](Row row) { return tasks.op[row] != kNoRow; }) {}

  // The task, or kNoRow. The last with those ids takes all records that are left.
  Row take(uint16_t stream, uint32_t task) {
    const auto found = next_.find({stream, task});
    if (found == next_.end()) return kNoRow;
    return std::exchange(found->second, later_[found->second - first_task_]);
  }

 private:
  absl::flat_hash_map<std::pair<uint16_t, uint32_t>, Row> next_;
  Column<Row> later_;
  Row first_task_;
};

}  // namespace npuprof::inline model
