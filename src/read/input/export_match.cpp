#include "read/input/export_match.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "read/capture/folders.h"
#include "read/import/database.h"
#include "read/import/recognise.h"
#include "read/input/open_input.h"
#include "read/input/raw_trace.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

// Some of the vendor's files round times to microseconds.
constexpr int64_t kRoundingNs = 1000;

bool has_framework_events(const ExportFiles& files, Framework framework) {
  for (const char* stem : {"operator_details", "operator_memory", "dataset"}) {
    if (files.summary(stem) != nullptr) return true;
  }
  try {
    if (framework == Framework::kTorch && !files.database.empty()) {
      return Database(files.database).has("PYTORCH_API");
    }
    const std::string_view word = framework == Framework::kTorch ? "\"cpu_op\"" : "\"MindSpore\"";
    return std::ranges::any_of(files.timeline,
                               [&](const fs::path& file) { return file_mentions(file, word); });
  } catch (const InputError&) {
    return true;  // What can still be read of it may be the only copy.
  }
}

// The device's work, or else the host's calls.
Interval active_span(const Trace& trace) {
  if (!trace.kernels.empty() || !trace.collectives.empty() || trace.calls.empty()) {
    return trace.span;
  }
  return {trace.calls.front().start_ns, trace.calls.back().start_ns};
}

Trace trace_of_device(const Recording& recording, Detail detail, uint32_t device) {
  TraceBuilder builder({detail, device});
  read_recording(recording, builder);
  Impossible unused;
  return builder.finish(unused);
}

bool has_same_events(const fs::path& file, const Recording& recording) {
  const Profile* profile = recording.profile();
  const bool has_device = profile != nullptr && !profile->devices.empty();
  const Detail detail = has_device ? Detail::kDevice : Detail::kAnswers;
  Progress uncounted;
  OpenInput exported({file, std::nullopt, as_export_file(file).value_or(ExportFiles())}, {},
                     uncounted);
  return std::ranges::all_of(exported.traces(detail), [&](const Trace& theirs) {
    const Trace ours = trace_of_device(recording, detail, theirs.device);
    const Interval one = active_span(theirs);
    const Interval other = active_span(ours);
    return one.start_ns < one.end_ns && std::abs(one.start_ns - other.start_ns) <= kRoundingNs &&
           std::abs(one.end_ns - other.end_ns) <= kRoundingNs;
  });
}

}  // namespace

bool has_slices(const fs::path& capture) {
  return std::ranges::any_of(list_capture_folders(capture), [&](const std::string& part) {
    return std::ranges::any_of(sorted_entries(capture / part / "data"), [](const fs::path& file) {
      return file.extension().native().starts_with(".slice_");
    });
  });
}

bool outlives_raw_data(const ExportFiles& files, const Found& raw) {
  const fs::path& capture = raw.framework ? raw.framework->capture : raw.path;
  if (!capture.empty() && !has_slices(capture)) return true;
  if (files.origin) {
    return files.part.empty() &&
           compare_signatures(files.origin->signature, sign_raw_data(raw)).kind ==
               SignatureMatch::kShrunk;
  }
  return raw.framework && sorted_entries(raw.path / kFrameworkDataFolder).empty() &&
         has_framework_events(files, raw.framework->framework);
}

bool are_exports_of(std::span<const fs::path> files, const Recording& recording) {
  // A timeline is slow to read, so it is the witness only where there is no other.
  std::vector<fs::path> witnesses;
  std::vector<fs::path> timelines;
  for (const fs::path& file : files) {
    const ExportFiles alone = files_of_export({&file, 1});
    if (alone.has_events()) (alone.timeline.empty() ? witnesses : timelines).push_back(file);
  }
  if (witnesses.empty()) witnesses = timelines;
  try {
    return !witnesses.empty() && std::ranges::all_of(witnesses, [&](const fs::path& file) {
      return has_same_events(file, recording);
    });
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace npuprof::inline read
