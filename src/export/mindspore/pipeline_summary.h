// The minddata_pipeline_raw and minddata_pipeline_summary files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/table.h"
#include "read/mindspore/pipeline.h"

namespace npuprof::mindspore {

// From the root down, without the operations that have no queue. It holds its own data.
Table pipeline_table(const Pipeline& pipeline);

// A list of values under each name: a JSON object, or CSV rows that start with the name.
class PipelineSummary {
 public:
  PipelineSummary(const Pipeline& pipeline, std::span<const double> cpu_percent,
                  const BatchTrace& trace);

  std::string json() const;
  std::string csv() const;

 private:
  struct Value {
    std::string text;
    bool is_string = false;  // Otherwise `text` is JSON.
  };

  template <class Items, class ToValue>
  void add(std::string name, const Items& items, ToValue to_value);

  std::vector<std::pair<std::string, std::vector<Value>>> lists_;
};

}  // namespace npuprof::mindspore
