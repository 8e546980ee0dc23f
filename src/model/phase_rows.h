// The rows of series (model/samples.h) in which a device's CPUs say how far a task has come.
#pragma once

#include <array>
#include <cstdint>

#include "model/text.h"

namespace npuprof::inline model {

// A fused kernel computes and communicates in turns. The last two phases are the cores'.
struct TurnPhase {
  static constexpr std::array<Text, 8> kNames = {
      "StartServer", "TaskWaitRequest", "TaskOrchestration", "TaskLaunch",
      "TaskExecute", "Finalize",        "WaitCompute",       "Compute"};
  static constexpr uint8_t kFirstOfCores = 6;

  int64_t time_ns, duration_ns;
  uint32_t task;
  uint16_t stream;
  uint8_t turn, phase;
};

struct FirmwareCopy {
  static constexpr Text kName = "MemcopyAsync";

  int64_t time_ns, duration_ns;
  int64_t received_ns;
  uint16_t stream, task;
};

}  // namespace npuprof::inline model
