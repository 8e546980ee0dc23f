#pragma once

#include <cstdint>
#include <string>

#include "base/column.h"
#include "layout/ai_cpu_records.h"
#include "read/decode/driven_collectives.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

struct DeviceData;

struct RawCpuKernel {
  uint64_t ticks, end_ticks;
  uint64_t total_ticks;
  int64_t compute_micros, copy_micros;
  uint32_t dispatch_micros;
  TaskIds ids;
};

template <class Info>
struct Timed {
  uint64_t ticks;
  Info info;
};

struct RawQueueEvent {
  uint64_t ticks;
  std::string action, source;
  uint64_t queue_size;
};

struct RawTurnPhase {
  uint64_t ticks, end_ticks;
  TaskIds ids;
  uint8_t turn, phase;  // As in TurnPhase.
};

// Each by time.
struct RawAiCpu {
  Column<RawCpuKernel> kernels, old_kernels;
  Column<RawQueueEvent> queue_events, old_queue_events;
  Column<RawTurnPhase> turn_phases;
  Column<Timed<BatchWaitInfo>> batch_waits;
  RawDrivenCollectives driven;
};

void decode_ai_cpu(SourceReader& reader, DeviceData& device);
void decode_old_ai_cpu(SourceReader& reader, DeviceData& device);
void decode_old_queue_events(SourceReader& reader, DeviceData& device);
void decode_old_model_marks(SourceReader& reader, DeviceData& device);

// Once all decoders are done, puts the AI CPU's step marks among the scheduler's.
void gather_step_marks(DeviceData& device);

}  // namespace npuprof::inline read
