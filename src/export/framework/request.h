// What to export of a framework's folder.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "export/column_names.h"

namespace npuprof::inline exporting {

// The keys for `--only` that framework folders have besides the catalogue's. Each is a file's stem.
struct FrameworkKey {
  std::string_view key, formats, description;
};
inline constexpr FrameworkKey kFrameworkKeys[] = {
    {"kernel_details", "csv", "Framework: each kernel run, with its step"},
    {"operator_details", "csv", "Framework: each operator, with its host and device time"},
    {"step_trace_time", "csv", "Framework: computing, communication and idle time of each step"},
    {"trace_view", "json,perfetto", "Framework: the timeline of framework, runtime and device"},
    {"dataset", "csv", "MindSpore: time in each dataset operation"},
    {"minddata_pipeline", "csv,json", "MindSpore: queues and CPU use of the data pipeline"},
};

struct FrameworkExport {
  std::filesystem::path folder;  // Usually ASCEND_PROFILER_OUTPUT.
  bool summaries = true, timeline = true, database = true, perfetto = false;
  bool stacks = false;  // Folded stacks, for flame graphs.
  bool pretty = false;  // Indented JSON.
  bool gzip = false;    // The timeline as .json.gz.
  std::set<std::string, std::less<>> only;
  ColumnNames names = ColumnNames::kCurrent;

  bool wants(std::string_view key) const { return only.empty() || only.contains(key); }
};

}  // namespace npuprof::inline exporting
