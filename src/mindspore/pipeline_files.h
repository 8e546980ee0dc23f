#pragma once

#include <cstdint>
#include <optional>

#include "mindspore/data_folder.h"
#include "mindspore/pipeline.h"
#include "mindspore/pipeline_summary.h"

namespace npuprof::mindspore {

struct PipelineData {
  std::optional<Pipeline> pipeline;
  std::optional<PipelineSummary> summary;  // It also needs the CPU's use and a trace of batches.
};

// `number` is the one in the files' names.
PipelineData read_pipeline(DataFolder& files, uint32_t number);

}  // namespace npuprof::mindspore
