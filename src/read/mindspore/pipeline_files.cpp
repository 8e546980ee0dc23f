#include "read/mindspore/pipeline_files.h"

#include <fmt/core.h>

#include "base/say.h"
#include "base/strings.h"
#include "layout/mindspore_records.h"

namespace npuprof::mindspore {

PipelineData read_pipeline(DataFolder& files, uint32_t number) {
  PipelineData data;
  files.read_whole(fmt::format(kPipelineFile, number),
                   to_say("samples of the data pipeline's queues"),
                   [&](std::string_view json) { data.pipeline = parse_pipeline(json); });
  if (!data.pipeline) return data;

  const std::string cpu_file = fmt::format(kPipelineCpuFile, number);
  std::vector<double>& cpu_percent = data.cpu_percent;
  files.read_whole(cpu_file, to_say("samples of the data pipeline's CPU use"),
                   [&](std::string_view json) { cpu_percent = parse_cpu_use(json); });

  const std::string queue_file = fmt::format(kDeviceQueueFile, number);
  const std::string trace_file =
      files.has(queue_file) ? queue_file : fmt::format(kIteratorFile, number);
  BatchTrace trace(trace_file == queue_file);
  files.read_lines(trace_file, to_say("times of batches"),
                   [&](std::string_view line) { return trace.add_line(line); });

  for (const std::string& file : {cpu_file, trace_file}) {
    if (files.size_of(file) > 0) continue;
    files.health.add_note(DataFolder::path_of(file), say("is absent or empty"),
                          say("there is no minddata_pipeline_summary"));
    return data;
  }
  if (cpu_percent.empty()) return data;
  if (const size_t count = data.pipeline->operations.size(); count != cpu_percent.size()) {
    files.health.add_note(DataFolder::path_of(cpu_file),
                          say("has {}, but the pipeline has {}",
                              how_many(cpu_percent.size(), "{} operations"), count),
                          say("minddata_pipeline_summary names no bottleneck"));
  }
  data.batches = trace;
  return data;
}

}  // namespace npuprof::mindspore
