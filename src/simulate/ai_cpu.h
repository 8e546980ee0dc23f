// What the AI CPU of a simulated rank reports about itself.
#pragma once

#include <cstdint>

#include "layout/ai_cpu_records.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

template <class Info>
void report_on_ai_cpu(Recorder& recorder, int64_t ns, const Info& info) {
  auto record = zeroed<AdditionalRecord<Info>>();
  record.magic = kHostMagic;
  record.level = kAiCpuLevel;
  record.type = Info::kType;
  record.payload_bytes = sizeof info;
  record.ticks = recorder.machine().device_ticks(ns);
  record.payload = info;
  recorder.on_device("aicpu.data", record);
}

// The phases of the kernel inside that task.
void report_cpu_kernel(Recorder& recorder, TaskIds ids, Span task);

// One turn of a fused kernel: a tile's product on the cores, and its exchange under the server.
struct FusedTurn {
  TaskIds kernel, server;
  uint8_t turn, turns;
  Span product, exchange;
};
void report_turn(Recorder& recorder, const FusedTurn& turn);

// A model starts or ends.
void report_model_mark(Recorder& recorder, int64_t ns, const ModelMarkInfo& mark);

// A graph takes a step's batch from the device's queue.
void report_batch(Recorder& recorder, int64_t ns, uint32_t step);

}  // namespace npuprof::simulate
