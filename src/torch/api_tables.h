#pragma once

#include <vector>

#include "model/table.h"
#include "torch/run.h"

namespace npuprof::torch {

// Each distinct call stack as frames, which become words of the trace.
struct Frame {
  StringId stack, text;
  uint32_t depth;
};
Column<Frame> split_stacks(HostTrace& trace);

// PYTORCH_API, CONNECTION_IDS, PYTORCH_CALLCHAINS, STEP_TIME and GC_RECORD.
std::vector<Table> api_tables(const Run& run, const Column<Frame>& frames);

}  // namespace npuprof::torch
