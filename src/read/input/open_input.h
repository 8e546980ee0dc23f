#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/layer.h"
#include "model/rank_analysis.h"
#include "model/trace/builder.h"
#include "read/input/export_reader.h"
#include "read/input/input.h"
#include "read/input/recording.h"

namespace npuprof::inline read {

// Answers count what really ran. What is to match the vendor's files needs the vendor's view.
enum class Definitions : uint8_t { kOfAnswers, kOfVendor };

// An input in memory. Raw data is read at once, and an export's files when they are needed.
class OpenInput {
 public:
  // Throws an InputError if nothing can be read, or the options select what is not there. Steps
  // that are not marked are inferred.
  OpenInput(Input input, const LoadOptions& options, Progress& progress);

  OpenInput(const OpenInput&) = delete;
  OpenInput& operator=(const OpenInput&) = delete;

  const Input& input() const { return input_; }
  // Null for an export.
  const Recording* recording() const { return recording_.get(); }
  // It grows as files are read. Paths are relative to the input.
  const Health& health() const { return health_; }

  std::filesystem::path path_of(const Finding& finding) const;

  // One for each device, and at least one. They do not refer to this object.
  std::vector<Trace> traces(Detail detail, Definitions definitions = Definitions::kOfAnswers);
  // Reads those files of an export that its traces did not need, to find their damage.
  void read_remaining_files() { export_reader_.read_remaining_files(); }
  // For raw data: adds what profiler_metadata.json says of the job's groups.
  void read_job_metadata(RankAnalysis& analysis);
  // These two are for an export. export/input_forms.h has them for any input.
  RankAnalysis exported_analysis(const Trace& trace);
  std::vector<Layer> exported_layers(std::span<const Trace> traces) {
    return export_reader_.read_layers(traces);
  }
  bool layers_need_traces() const;
  // Whether the options choose a part of an export, whose files still have all.
  bool narrows_export() const {
    return !recording_ && (options_.time() != nullptr || !options_.steps.empty());
  }

 private:
  struct InferredSteps {
    std::vector<TraceStep> steps, repetitions;
    StepOrigin origin;
  };

  void load(const LoadOptions& options, Progress& progress);
  void load_inferred_steps(Progress& progress);
  Trace read_raw_trace(TraceBuilder& builder);
  void narrow(Trace& trace) const;

  Input input_;
  LoadOptions options_;
  std::unique_ptr<Recording> recording_;
  std::map<uint32_t, InferredSteps> inferred_;  // By device.
  Health health_;
  ExportReader export_reader_{input_, health_};
};

}  // namespace npuprof::inline read
