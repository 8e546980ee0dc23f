#include "read/mindspore/recorded.h"

#include <fmt/core.h>
#include <tbb/parallel_invoke.h>

#include "base/error.h"
#include "base/say.h"
#include "layout/mindspore_records.h"
#include "read/mindspore/steps.h"

namespace npuprof::mindspore {
namespace {

RecordedShapes read_shapes(DataFolder& files) {
  RecordedShapes shapes;
  files.read_records(
      {kShapeFile, to_say("shapes of operators"), ShapeRecord::kType, 0},
      [&](const Record& record) {
        shapes.calls.push_back({shapes.strings.intern(record.text(ShapeRecord::kName)),
                                shapes.strings.intern(record.text(ShapeRecord::kInputShapes))});
        return true;
      });
  return shapes;
}

void join(const FrameworkInput& input, DataFolder& files, Recorded& recorded) {
  const Settings& settings = recorded.settings;
  keep_chosen_steps(input, recorded.host);
  recorded.steps = scheduled_steps(recorded.host);
  if (const Profile* profile = input.profile) {
    recorded.kernel_links =
        link_kernels(recorded.host, *profile, profile->dialect.timeline, settings, files.health);
  }
}

void read_the_rest(DataFolder& files, Recorded& recorded) {
  const Settings& settings = recorded.settings;
  recorded.pipeline = read_pipeline(files, settings.pipeline_number);
  if (!settings.records_cpu.value_or(true)) return;
  if (settings.records_memory.value_or(true))
    recorded.pool = read_pool_activity(files, settings.rank);
  if (settings.records_shapes.value_or(true)) recorded.shapes = read_shapes(files);
}

void tell_what_is_missing(const FrameworkInput& input, const Settings& settings,
                          const DataFolder& files) {
  Health& health = input.health;
  if (settings.records_npu.value_or(false) && input.folder.capture.empty()) {
    std::erase_if(health.findings, [](const Finding& note) { return note.path == "PROF_*"; });
    health.add_loss("PROF_*", say("is missing, though the NPU was profiled"),
                    say("there are no kernels, runtime calls or collectives, and the framework's "
                        "ranges are timed from the host's start, at 100 MHz"));
  }
  constexpr const char* kEffect =
      to_say("there are no framework ranges, steps or arrows to kernels");
  if (!settings.records_cpu.value_or(true)) {
    health.add_note(std::string(kFrameworkDataFolder),
                    say("was not recorded, as activities lack ProfilerActivity.CPU"), say(kEffect));
    return;
  }
  if (files.size_of(kRangeFile) == 0 &&
      !files.health.is_damaged(kFrameworkDataFolder, kRangeFile)) {
    // On a machine without an NPU, MindSpore records CPU operators alone.
    const bool is_loss = settings.records_npu.value_or(true);
    health.findings.push_back({is_loss, DataFolder::path_of(kRangeFile),
                               files.has(kRangeFile) ? say("is empty") : say("is missing"),
                               say(kEffect)});
  }
  const auto expect = [&](std::optional<bool> is_asked_for, std::string_view file,
                          std::string_view option, std::string_view table) {
    if (!is_asked_for.value_or(false) || files.has(file)) return;
    health.add_note(DataFolder::path_of(file), say("is absent, though {} is on", option),
                    say("there is no {}", table));
  };
  expect(settings.records_shapes, kShapeFile, "record_shapes", "operator_details");
  expect(settings.records_memory, kMemoryFile, "profile_memory", "operator_memory");
}

bool is_empty(const Recorded& recorded) {
  return recorded.profile == nullptr && recorded.host.ranges.empty() &&
         recorded.host.cpu_operators.empty() && recorded.pool.blocks.empty() &&
         recorded.pool.samples.empty() && recorded.shapes.calls.empty() &&
         !recorded.pipeline.pipeline;
}

}  // namespace

Decoded decode_folder(const FrameworkFolder& folder) {
  Decoded decoded;
  Recorded& recorded = *decoded.recorded;
  const std::optional<Capture> capture = open_capture_of(folder);
  recorded.settings = read_settings(folder, capture, decoded.of_settings);
  decoded.readers.assign(2, DataFolder(folder.path));
  const auto read_ranges = [&] {
    if (!recorded.settings.records_cpu.value_or(true)) return;
    const HostClock clock = capture ? read_host_clock(folder, *capture) : HostClock();
    recorded.host = read_host_activity(decoded.readers[0], recorded.settings, clock);
  };
  tbb::parallel_invoke(read_ranges, [&] { read_the_rest(decoded.readers[1], recorded); });
  return decoded;
}

std::unique_ptr<const Recorded> join_with_capture(Decoded decoded, const FrameworkInput& input) {
  std::unique_ptr<Recorded> recorded = std::move(decoded.recorded);
  recorded->profile = input.profile;
  input.health.add(decoded.of_settings);
  join(input, decoded.readers[0], *recorded);
  tell_what_is_missing(input, recorded->settings, decoded.readers[0]);
  for (const DataFolder& reader : decoded.readers) input.health.add(reader.health);
  if (!is_empty(*recorded)) return recorded;
  Phrase message = say("{}: has neither a capture nor framework data that can be read",
                       input.folder.path.native());
  for (const Finding& finding : input.health.findings) {
    if (finding.is_loss) message = say("{}; {} {}", message, finding.path, finding.cause);
  }
  throw InputError(message);
}

}  // namespace npuprof::mindspore
