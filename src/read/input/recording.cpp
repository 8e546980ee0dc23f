#include "read/input/recording.h"

#include <fmt/core.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <new>

#include "base/error.h"
#include "base/say.h"
#include "base/timings.h"
#include "read/link/load.h"

namespace npuprof::inline read {

namespace fs = std::filesystem;

namespace {

// The readers go by the activities that profiler_info lists. Results that only FRAMEWORK's files
// can give prove that there were such files, whatever that list says.
void audit_framework_data(const FrameworkFolder& folder, Health& health) {
  const bool has_data = std::ranges::any_of(health.sources, [](const SourceSummary& source) {
    return source.folder == kFrameworkDataFolder && source.bytes > 0;
  });
  const bool is_told = std::ranges::any_of(health.findings, [](const Finding& finding) {
    return finding.is_loss && finding.path.starts_with(kFrameworkDataFolder);
  });
  if (has_data || is_told) return;
  for (const char* result : {"operator_details.csv", "operator_memory.csv", "dataset.csv"}) {
    std::error_code ignored;
    if (!fs::exists(folder.path / kFrameworkOutputFolder / result, ignored)) continue;
    health.add_loss(std::string(kFrameworkDataFolder),
                    say("is missing or empty, though {} was made from it", result),
                    say("there are no operators or allocations, and kernels have no steps"));
    return;
  }
}

}  // namespace

Recording::Recording(Found found, const LoadOptions& options, Progress& progress)
    : found_(std::move(found)) {
  try {
    if (found_.framework) {
      load_framework(options, progress);
    } else {
      load_capture(options, progress);
    }
  } catch (const std::bad_alloc&) {
    throw InputError(say("{}: does not fit in memory; it needs about as much as its raw files take",
                         found_.path.string()));
  }
}

void Recording::load_capture(const LoadOptions& options, Progress& progress) {
  const auto* range =
      options.selection ? std::get_if<IterationRange>(&*options.selection) : nullptr;
  const bool names_model = range != nullptr && range->model;
  if (options.selection && !names_model) {
    profile_ =
        load_profile_around(found_.path, std::bind_front(window_of, *options.selection), progress);
  } else {
    profile_ =
        load_profile(found_.path, progress, names_model ? Extent::kIterations : Extent::kWhole);
  }
  health_ = profile_->health;
  try {
    if (options.selection) narrow(*profile_, *options.selection);
  } catch (const InputError& error) {
    throw InputError(
        say("{}: {}{}", found_.path.native(), error.message(),
            health_.has_loss() ? say("; it is damaged, see `npuprof check`") : Phrase()));
  }
}

void Recording::load_capture_of_framework(const LoadOptions& options, Progress& progress) {
  constexpr const char* kEffect = to_say("there are no kernels, runtime calls or collectives");
  const FrameworkFolder& folder = *found_.framework;
  const fs::path capture_name = folder.capture.filename();
  if (folder.capture.empty()) {
    health_.add_note("PROF_*", say("is absent, as when only the CPU is profiled"), say(kEffect));
  } else {
    try {
      // For a step_list, MindSpore has msprof export those iterations alone.
      const bool is_partial = folder.framework == Framework::kMindSpore && !options.steps.empty();
      profile_ =
          load_profile(folder.capture, progress, is_partial ? Extent::kIterations : Extent::kWhole);
      health_ = profile_->health;
      for (Finding& finding : health_.findings) finding.path = capture_name / finding.path;
    } catch (const InputError& error) {
      health_.add_loss(capture_name, say("cannot be read ({})", error.message()), say(kEffect));
    }
  }
}

void Recording::load_framework(const LoadOptions& options, Progress& progress) {
  const FrameworkFolder& folder = *found_.framework;
  std::optional<torch::Decoded> torch_files;
  std::optional<mindspore::Decoded> mindspore_files;
  const auto decode = [&] {
    if (folder.framework == Framework::kTorch) {
      torch_files = torch::decode_folder(folder, progress);
    } else {
      mindspore_files = mindspore::decode_folder(folder);
    }
  };
  TimedPass pass("read the capture and the framework's files, side by side");
  tbb::parallel_invoke(decode, [&] { load_capture_of_framework(options, progress); });
  pass.next("join the framework's events with the capture");
  FrameworkInput input{folder, profile_ ? &*profile_ : nullptr, options.steps, health_};
  if (const TimeRange* time = options.time()) {
    if (!profile_)
      throw InputError(say("{}: has no capture, so --time has no clock", found_.path.string()));
    input.window = window_of(*time, *profile_);
    narrow(*profile_, *time);
  }
  if (torch_files) of_torch_ = torch::join_with_capture(std::move(*torch_files), input);
  if (mindspore_files)
    of_mindspore_ = mindspore::join_with_capture(std::move(*mindspore_files), input);
  audit_framework_data(folder, health_);
}

}  // namespace npuprof::inline read
