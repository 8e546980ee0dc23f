#pragma once

#include <memory>

#include "model/table.h"
#include "read/torch/allocations.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

using SharedBlocks = std::shared_ptr<const Column<Block>>;

// Summaries, with the capture's own memory data after the framework's.
Table operator_memory_summary(const Recorded& recorded, const SharedBlocks& blocks);
Table memory_record_summary(const Recorded& recorded);
Table module_memory_summary(const Recorded& recorded);

// OP_MEMORY and MEMORY_RECORD. The trace's words have to include kComponentNames.
Table operator_memory_table(const Recorded& recorded, const SharedBlocks& blocks);
Table memory_record_table(const Recorded& recorded);

}  // namespace npuprof::torch
