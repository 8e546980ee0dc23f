// Any bytes, as MindSpore's files beside a sound capture: they are refused with an InputError, or
// export as valid JSON.
#include <simdjson.h>
#include <tbb/global_control.h>

#include <array>
#include <stdexcept>

#include "base/error.h"
#include "export/mindspore/outputs.h"
#include "model/selection.h"
#include "read/link/load.h"
#include "simulate/machine.h"
#include "simulate/simulate.h"
#include "tests/support/framework_files.h"
#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFiles = {"profiler_info_0.json",
                               "FRAMEWORK/mindspore.op_range",
                               "FRAMEWORK/mindspore.memory_usage",
                               "FRAMEWORK/mindspore.record_shapes",
                               "FRAMEWORK/cpu_op_execute_timestamp_0.txt",
                               "FRAMEWORK/cpu_ms_memory_record_0.txt",
                               "FRAMEWORK/pipeline_profiling_0.json",
                               "FRAMEWORK/minddata_cpu_utilization_0.json",
                               "FRAMEWORK/device_queue_profiling_0.txt"};

// The job that scripts/fuzz takes seeds from, so that their times fit it.
struct SoundCapture {
  SoundCapture() {
    const simulate::Job job{.framework = simulate::Framework::kMindSpore, .steps = 1, .layers = 1};
    Progress progress;
    simulate::write_job(job, folder.path(), progress);
    path = folder.path() / simulate::Machine(job, 0).capture_name();
    profile = load_profile(path, progress);
  }

  TemporaryFolder folder;
  fs::path path;
  Profile profile;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // One thread makes coverage repeatable.
  static const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 1);
  static SoundCapture capture;
  const TemporaryFolder scratch;
  write_framework_files({reinterpret_cast<const char*>(data), size}, kFiles, scratch.path());
  const FrameworkFolder folder{Framework::kMindSpore, scratch.path(), capture.path,
                               scratch.path() / kFiles[0], 0};
  Health health;
  FrameworkInput input{folder, size % 2 == 0 ? &capture.profile : nullptr, {}, health};
  // Choosing steps would change the profile, which all runs share.
  if (size % 4 == 3) input.steps = {{1, 2}};
  Progress progress;
  std::unique_ptr<const mindspore::Recorded> recorded;
  try {
    recorded = mindspore::join_with_capture(mindspore::decode_folder(folder), input);
  } catch (const InputError&) {
    return 0;
  } catch (const NoStepMarks&) {
    return 0;
  }
  const FrameworkExport request{.folder = scratch.path() / kFrameworkOutputFolder,
                                .database = false,
                                .perfetto = size % 5 == 0,
                                .pretty = size % 7 == 0};
  OutputSet outputs;
  outputs.add_destination({{request.folder}});
  for (const fs::path& file : mindspore::write(*recorded, request, outputs, progress).written) {
    simdjson::dom::parser parser;
    if (file.extension() == ".json" && parser.load(file).error() != simdjson::SUCCESS) {
      throw std::logic_error(file.string() + " is not valid");
    }
  }
  return 0;
}

}  // namespace npuprof
