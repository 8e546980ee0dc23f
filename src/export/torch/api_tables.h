#pragma once

#include <vector>

#include "export/framework/cann_database.h"
#include "model/table.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

// The id of one of the trace's words. torch_npu has a number of its own for the empty one.
inline int64_t word_in_database(StringId word) {
  return word == StringId::kEmpty ? UINT32_MAX : framework_string(word);
}

// PYTORCH_API, CONNECTION_IDS, PYTORCH_CALLCHAINS, STEP_TIME and GC_RECORD.
std::vector<Table> api_tables(const Recorded& recorded);

}  // namespace npuprof::torch
