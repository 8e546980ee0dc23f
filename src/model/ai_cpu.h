// What a device's AI CPU reports about itself. Each series is in time order.
#pragma once

#include <cstdint>

#include "base/column.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

struct CpuKernel {
  int64_t time_ns;
  int64_t run_ns, compute_ns, copy_ns, dispatch_ns;
  int64_t total_ns;  // From its submission to the end of the run.
  Row op;
  uint16_t stream;
  uint32_t task;
};

struct QueueEvent {
  int64_t time_ns;
  StringId action, source;
  uint64_t queue_size;
};

struct BatchWait {
  int64_t time_ns;                    // When it was reported, just after the wait.
  uint64_t start_micros, end_micros;  // On the kernel's own clock.
  uint64_t queue_size;
  bool is_get_next;
};

struct AiCpuActivity {
  Column<CpuKernel> kernels;
  Column<QueueEvent> queue_events;
  Column<BatchWait> batch_waits;
};

}  // namespace npuprof::inline model
