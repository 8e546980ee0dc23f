// Which operations of a data pipeline hold it up, by MindSpore's thresholds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "read/mindspore/pipeline.h"

namespace npuprof::mindspore {

// All figures are rounded to two decimals, and judged as rounded.
struct OperationLoad {
  struct Queue {
    double average_size, used_percent, empty_percent;
  };
  std::string name, label;  // "Map" and "Map(id=3)".
  std::optional<Queue> queue;
  std::optional<double> cpu_percent_per_worker;
};

struct PipelineAdvice {
  std::vector<std::string> on_cpu, on_queues;
  std::string bottleneck, remedy;  // Empty if there is none.
};

// `loads` is by id.
PipelineAdvice advise(const Pipeline& pipeline, const std::vector<OperationLoad>& loads);

}  // namespace npuprof::mindspore
