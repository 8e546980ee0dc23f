// What stands in for a framework's analyser: one folder, read and joined with its capture.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/progress.h"
#include "capture/framework_folder.h"
#include "export/column_names.h"
#include "export/output_set.h"
#include "model/health.h"
#include "model/layer.h"
#include "model/profile.h"
#include "model/table.h"

namespace npuprof {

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

// All of it outlives the analyser.
struct AnalyserInput {
  const FrameworkFolder& folder;
  Profile* profile;  // Null without a readable capture, which `health` then already says.
  // Only these steps, by the framework's own numbers; both ends are included. Empty for all.
  std::vector<std::pair<uint32_t, uint32_t>> steps;
  Health& health;  // Paths are relative to the folder.
  // The profile was narrowed to it, and the framework's events have to follow.
  std::optional<Stretch> window = {};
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

// What the framework did on the host. The texts last as long as the analyser.
struct HostEvent {
  enum Kind : uint8_t { kOperator, kFunction, kCollection };
  Kind kind;
  std::string_view name;
  uint32_t thread;
  Stretch span;
  std::string_view shapes = {}, data_types = {}, stack = {};
};

struct HostVisitor {
  std::function<void(const HostEvent&)> event;
  // For the kernel or collective that starts then: a moment inside the operator that led to it.
  std::function<void(int64_t work_ns, uint32_t thread, int64_t time_ns)> origin;
};

class Analyser {
 public:
  Analyser() = default;
  Analyser(const Analyser&) = delete;
  Analyser& operator=(const Analyser&) = delete;
  virtual ~Analyser() = default;

  // The stems of the CSV files that the framework has, whether or not they have rows here.
  virtual std::vector<std::string> summary_names() const = 0;
  // One of those. It refers to the analyser.
  virtual Table summary(std::string_view name) const = 0;
  virtual void visit_host(const HostVisitor& visitor) const = 0;
  // Those of framework and capture together. They refer to the analyser.
  virtual std::vector<Layer> layers() const = 0;
  // Adds its files to the set, and publishes that.
  virtual Published write(const FrameworkExport& request, OutputSet& outputs,
                          Progress& progress) const = 0;
};

}  // namespace npuprof
