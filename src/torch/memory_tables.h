#pragma once

#include <memory>

#include "model/table.h"
#include "torch/allocations.h"
#include "torch/run.h"

namespace npuprof::torch {

using SharedBlocks = std::shared_ptr<const Column<Block>>;

// Summaries, with the capture's own memory data after the framework's.
Table operator_memory_summary(const Run& run, const SharedBlocks& blocks);
Table memory_record_summary(const Run& run);
Table module_memory_summary(const Run& run);

// OP_MEMORY and MEMORY_RECORD. The trace's words have to include kComponentNames.
Table operator_memory_table(const Run& run, const SharedBlocks& blocks);
Table memory_record_table(const Run& run);

}  // namespace npuprof::torch
