#pragma once

#include <cstdint>
#include <optional>

#include "read/mindspore/data_folder.h"
#include "read/mindspore/pipeline.h"

namespace npuprof::mindspore {

struct PipelineData {
  std::optional<Pipeline> pipeline;
  // A summary needs both. The trace is absent if either is.
  std::vector<double> cpu_percent;
  std::optional<BatchTrace> batches;
};

// `number` is the one in the files' names.
PipelineData read_pipeline(DataFolder& files, uint32_t number);

}  // namespace npuprof::mindspore
