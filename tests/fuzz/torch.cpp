// Any bytes, as torch_npu's files beside a sound capture: they are refused with an InputError, or
// export as valid JSON and SQLite.
#include <simdjson.h>
#include <tbb/global_control.h>

#include <array>
#include <stdexcept>

#include "base/error.h"
#include "export/torch/outputs.h"
#include "model/selection.h"
#include "read/link/load.h"
#include "simulate/machine.h"
#include "simulate/simulate.h"
#include "tests/support/framework_files.h"
#include "tests/support/library_database.h"
#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFiles = {"profiler_info_0.json",
                               "profiler_metadata.json",
                               "FRAMEWORK/torch.op_range",
                               "FRAMEWORK/torch.op_mark",
                               "FRAMEWORK/torch.memory_usage",
                               "FRAMEWORK/torch.python_tracer_func",
                               "FRAMEWORK/torch.python_tracer_hash",
                               "FRAMEWORK/torch.gc_record"};

// Of the job that scripts/fuzz takes seeds from, so that their times fit it.
fs::path write_capture(const fs::path& folder) {
  const simulate::Job job{.framework = simulate::Framework::kTorch, .steps = 1, .layers = 1};
  Progress progress;
  simulate::write_job(job, folder, progress);
  return folder / simulate::Machine(job, 0).capture_name();
}

bool is_valid(const fs::path& file) {
  if (file.extension() == ".db") return LibraryDatabase(file).is_sound();
  simdjson::dom::parser parser;
  return file.extension() != ".json" || parser.load(file).error() == simdjson::SUCCESS;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // One thread makes coverage repeatable.
  static const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 1);
  static const TemporaryFolder job;
  static const fs::path capture = write_capture(job.path());
  const TemporaryFolder scratch;
  write_framework_files({reinterpret_cast<const char*>(data), size}, kFiles, scratch.path());
  Progress progress;
  std::optional<Profile> profile;
  if (size % 3 != 0) profile = load_profile(capture, progress);
  const FrameworkFolder folder{Framework::kTorch, scratch.path(), profile ? capture : fs::path(),
                               scratch.path() / kFiles[0], 0};
  Health health;
  FrameworkInput input{folder, profile ? &*profile : nullptr, {}, health};
  if (size % 7 == 0) input.steps = {{1, 2}};
  std::unique_ptr<const torch::Recorded> recorded;
  try {
    recorded = torch::join_with_capture(torch::decode_folder(folder, progress), input);
  } catch (const InputError&) {
    return 0;
  } catch (const NoStepMarks&) {
    return 0;
  }
  const FrameworkExport request{
      .folder = scratch.path() / kFrameworkOutputFolder, .perfetto = size % 5 == 0, .stacks = true};
  OutputSet outputs;
  outputs.add_destination({{request.folder}});
  for (const fs::path& file : torch::write(*recorded, request, outputs, progress).written) {
    if (!is_valid(file)) throw std::logic_error(file.string() + " is not valid");
  }
  return 0;
}

}  // namespace npuprof
