// What the framework did on the host: its ranges, and the operators that it ran on the CPU.
#pragma once

#include <cstdint>
#include <utility>

#include "base/column.h"
#include "model/string_pool.h"
#include "read/mindspore/data_folder.h"
#include "read/mindspore/settings.h"

namespace npuprof::mindspore {

struct Range {
  enum Kind : uint8_t { kSpan, kInstant, kFlowStart };

  int64_t start_ns, end_ns;
  uint64_t flow;
  uint32_t thread;
  uint32_t graph_run;  // 0 for a Python frame, which does not record it.
  StringId name;
  Kind kind;
  bool is_python_frame;

  bool is_slice() const { return kind == kSpan; }
};

// A range of the data pipeline, by the key of its row in dataset.csv.
struct DatasetRange {
  int64_t start_ns, end_ns;
  uint32_t graph_run;
  StringId operation, stage, custom_info;
};

struct CpuOperator {
  int64_t start_ns, duration_ns;
  uint32_t thread;
  StringId name, type;
};

struct HostActivity {
  StringPool strings;
  Column<Range> ranges;                 // By start, outer before inner.
  Column<DatasetRange> dataset_ranges;  // As recorded.
  Column<CpuOperator> cpu_operators;    // By start.
};

HostActivity read_host_activity(DataFolder& files, const Settings& settings,
                                const HostClock& clock);

}  // namespace npuprof::mindspore
