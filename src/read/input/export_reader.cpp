#include "read/input/export_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "layout/chips.h"
#include "model/trace/forms.h"
#include "model/trace/selection.h"
#include "read/capture/byte_source.h"
#include "read/capture/json_fields.h"
#include "read/import/csv.h"
#include "read/import/kept_layers.h"
#include "read/import/readers.h"
#include "read/import/table_scan.h"
#include "read/import/timeline_processes.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRestIsKept = to_say("what could not be read of it is left out");

std::string part_in(const Database& database) {
  if (!database.has(kPartTable, "selection")) return "";
  Query query(database, fmt::format("SELECT selection FROM {}", kPartTable));
  return query.next() ? valid_utf8(query.text(0)) : "";
}

std::vector<Lack> lacks_of(const ExportFiles& files, bool has_database, const Trace& trace) {
  const bool has_timeline = !files.timeline.empty();
  const bool has_summary = files.kernel_summary() != nullptr;
  std::vector<Lack> lacks;
  const auto add = [&](bool applies, std::string_view key, std::string_view description) {
    if (applies) lacks.push_back({key, description});
  };
  add(!files.has_events(), "kernels", to_say("kernels, of which it has only the sums"));
  add(!has_database && !has_timeline, "calls", to_say("the runtime's calls and the launches"));
  add(!has_timeline && (!has_database || files.is_of_mindspore()), "operators",
      to_say("the framework's operators"));
  add(!has_database && !has_summary && has_timeline, "shapes",
      to_say("kernels' shapes and counters"));
  add(!has_timeline && !has_summary && trace.step_origin != StepOrigin::kMarked &&
          files.summary("step_trace") == nullptr && has_database,
      "steps", to_say("the steps of MindSpore or of a graph"));
  add(has_database ? files.is_of_mindspore() && files.summaries.empty()
                   : files.summaries.size() <= 1,
      "memory", to_say("the allocator's memory"));
  add(!trace.collectives.empty() && files.communication_matrix.empty() &&
          files.analysis_database.empty() && files.communication_database.empty(),
      "links", to_say("the bandwidth of links"));
  add(!has_timeline, "tracks", to_say("the timeline's own names for tracks, and its arguments"));
  return lacks;
}

}  // namespace

ExportReader::ExportReader(const Input& input, Health& health)
    : input_(input), files_(input.exported), health_(health) {
  for (const Finding& finding : files_.findings) {
    health.add_loss(fs::absolute(finding.path), finding.cause, finding.effect);
  }
}

void ExportReader::lose(const fs::path& file, const Phrase& cause, const Phrase& effect) {
  const std::string path = file == input_.path ? "" : file.lexically_relative(input_.path);
  const auto is_same = [&](const Finding& each) {
    return each.path == path && each.cause == cause;
  };
  const std::lock_guard lock(health_mutex_);
  if (std::ranges::none_of(health_.findings, is_same)) health_.add_loss(path, cause, effect);
}

void ExportReader::note(const Phrase& cause, const Phrase& effect) {
  const std::lock_guard lock(health_mutex_);
  if (std::ranges::count(health_.findings, cause, &Finding::cause) == 0)
    health_.add_note("", cause, effect);
}

void ExportReader::refuse_as_empty() {
  const std::lock_guard lock(health_mutex_);
  const auto loss = std::ranges::find(health_.findings, true, &Finding::is_loss);
  if (loss == health_.findings.end())
    throw InputError(say("{}: has no events of a profiler", input_.path.string()));
  const fs::path file = loss->path.empty() ? input_.path : input_.path / loss->path;
  throw InputError(say("{}: {}", file.native(), loss->cause));
}

bool ExportReader::read_file(const fs::path& file, const std::function<void()>& read) {
  if (file.empty()) return false;
  try {
    read();
    return true;
  } catch (const InputError& error) {
    lose(file, error.message(), say(kRestIsKept));
    return false;
  }
}

void ExportReader::read_summary(const ExportFiles::Paths* slices, const ReadRows& read) {
  if (slices == nullptr) return;
  read_file(slices->front(), [&] {
    const std::unique_ptr<Rows> rows = open_csv(*slices);
    read(*rows);
    rows->require_readable();
  });
}

void ExportReader::read_timeline_file(TraceBuilder& builder, bool only_framework) {
  if (files_.timeline.empty()) return;
  read_file(files_.timeline.front(), [&] {
    read_timeline(files_.timeline, builder,
                  only_framework ? TimelineEvents::kOfFramework : TimelineEvents::kAll);
  });
}

// It leaves `database` empty unless that was whole.
void ExportReader::read_events(TraceBuilder& builder, std::optional<Database>& database) {
  read_file(files_.standalone, [&] { files_.read_standalone(files_.standalone, builder); });
  const TraceBuilder::Start start = builder.start();
  const ExportFiles::Paths* kernels = files_.kernel_summary();
  const bool is_whole = read_file(files_.database, [&] {
    read_database(database.emplace(files_.database), analysis(), builder);
  });
  if (!is_whole) database.reset();
  if (is_whole && files_.is_of_mindspore()) {
    // The timeline is by far the slowest file, so it is read only for what nothing else has.
    if (builder.wants(Detail::kContext) || kernels == nullptr) read_timeline_file(builder, true);
    if (!builder.has_step_marks())
      read_summary(kernels, [&](Rows& rows) { read_kernel_steps(rows, builder); });
  } else if (!is_whole && (!files_.timeline.empty() || kernels != nullptr)) {
    builder = TraceBuilder(start);
    read_summary(kernels, [&](Rows& rows) { read_kernel_summary(rows, builder); });
    // Only the timeline has the peers of collectives, and the kernels of earlier captured graphs.
    read_timeline_file(builder, false);
  }
  if (!builder.has_step_marks()) {
    read_summary(files_.summary("step_trace"), [&](Rows& rows) { read_iterations(rows, builder); });
  }
}

// Rows can be lost without a trace, as when a file is cut at the end of one. The vendor's own sums
// of the time in kernels then no longer agree with ours.
void ExportReader::check_stated_sums(const Trace& trace, std::optional<double> in_overlap_ns) {
  constexpr double kToleratedShare = 0.01, kToleratedNs = 10'000;
  {
    const std::lock_guard lock(health_mutex_);
    if (health_.has_loss() || !trace.part.empty() || trace.step_origin == StepOrigin::kRecorded)
      return;
  }
  const auto found_ns = static_cast<double>(trace.vendors_computing_ns);
  const auto disagree = [&](double stated_ns, const Phrase& where) {
    lose(input_.path,
         say("has kernels for {:.3f} us of computing, but its {} states {:.3f} us", found_ns / 1e3,
             where, stated_ns / 1e3),
         say("kernels may be missing"));
  };
  const auto tolerance_ns = [](double ns) { return ns * kToleratedShare + kToleratedNs; };
  if (in_overlap_ns && std::abs(*in_overlap_ns - found_ns) > tolerance_ns(*in_overlap_ns)) {
    return disagree(*in_overlap_ns, std::string_view("Overlap Analysis"));
  }
  // Steps need not cover the whole recording, so only more than we found is a fault. Where a step
  // reaches into the next, the vendor counts that time twice.
  double in_steps_ns = 0, length_ns = 0;
  const std::vector<StepRecord>& steps = analysis().steps;
  for (const StepRecord& step : steps) {
    if (step.device != kNoPlace && step.device != trace.device) continue;
    in_steps_ns += 1e3 * step.us[StepRecord::kComputing];
    length_ns += 1e3 * (step.us[StepRecord::kStage] + step.us[StepRecord::kBubble]);
  }
  double twice_ns = 0;
  if (steps.size() > 1 && trace.steps.size() >= steps.size()) {
    const double in_last_step_ns = 1e3 * steps.back().us[StepRecord::kComputing];
    twice_ns = std::min(std::max(0.0, length_ns - static_cast<double>(trace.split.total_ns())),
                        in_steps_ns - in_last_step_ns);
  }
  if (in_steps_ns - twice_ns - found_ns > tolerance_ns(in_steps_ns))
    disagree(in_steps_ns, say("table of step times"));
}

Trace ExportReader::finish(TraceBuilder& builder) {
  builder.trace.options = input_.identity.options;
  builder.trace.groups = input_.identity.groups;
  Impossible impossible;
  Trace trace = builder.finish(impossible);
  if (impossible.strays > 0) {
    lose(input_.path, say("has {} at an impossible time", how_many(impossible.strays, "{} events")),
         say("they are left out"));
  }
  if (const std::vector<std::string>& names = impossible.overlong_kernels; !names.empty()) {
    lose(input_.path,
         say("has {} with an impossible duration, during which its stream ran others ({:.80})",
             how_many(names.size(), "{} kernels"), names.front()),
         say("the usual duration of that kernel is taken instead"));
  }
  return trace;
}

Trace ExportReader::read_trace(TraceBuilder& builder, const std::function<void(Trace&)>& narrow) {
  std::optional<Database> database;
  read_events(builder, database);
  const Identity& identity = input_.identity;
  Trace& so_far = builder.trace;
  if (identity.rank) so_far.rank = identity.rank;
  if (!identity.devices.empty()) so_far.device = identity.devices.front();
  if (so_far.chip.empty()) so_far.chip = identity.chip;
  if (so_far.host_name.empty()) {
    so_far.host_name = identity.host_name;
    so_far.host_uid = identity.host_uid;
  }
  so_far.part = database && files_.part.empty() ? part_in(*database) : files_.part;

  so_far.is_of_mindspore = files_.is_of_mindspore() || input_.path.native().ends_with("_ascend_ms");
  if (const chips::Model* model = chips::find_model(so_far.cube_mhz)) {
    so_far.cube_cores = model->cube_cores;
    so_far.vector_cores = model->vector_cores;
  }

  Trace trace = finish(builder);
  if (!trace.collectives.empty() || trace.steps.empty()) complete_from_analysis(analysis(), trace);
  check_stated_sums(trace, builder.stated_computing_ns);
  trace.lacks = lacks_of(files_, database.has_value(), trace);
  narrow(trace);
  if (!builder.wants(Detail::kContext)) return trace;
  if (database && (database->has("MEMORY_RECORD") || files_.summary("memory_record") == nullptr)) {
    read_file(files_.database,
              [&] { trace.memory = read_memory(memory_tables(*database), trace); });
  } else {
    trace.memory =
        read_memory([&](auto stem, auto read) { read_summary(files_.summary(stem), read); }, trace);
  }
  return trace;
}

std::vector<Layer> ExportReader::read_layers(std::span<const Trace> traces) {
  if (!files_.timeline.empty()) {
    const std::vector<uint32_t>& devices = input_.identity.devices;
    TimelineLayers timeline = read_timeline_layers(
        files_.timeline, devices.empty() ? 0 : devices.front(), common_window(traces));
    if (!timeline.fault.empty()) lose(files_.timeline.front(), timeline.fault, say(kRestIsKept));
    return std::move(timeline.layers);
  }
  std::vector<Layer> all;
  for (const Trace& trace : traces) {
    const bool with_host = &trace == &traces.front();
    for (Layer& layer : trace_layers(trace)) {
      if (layer.label != "CPU" || with_host) all.push_back(std::move(layer));
    }
    read_file(files_.database,
              [&] { add_database_layers(Database(files_.database), trace, with_host, all); });
  }
  return all;
}

void ExportReader::read_remaining_files() {
  for (const auto& summary : files_.summaries) {
    // Its rows differ in width.
    if (summary.first.starts_with("minddata_pipeline_summary")) continue;
    read_summary(&summary.second, [](Rows& rows) {
      while (rows.next()) continue;
    });
  }
  if (files_.database.empty() || files_.timeline.empty()) return;
  const Phrase fault = visit_timeline(files_.timeline, [](const TraceEvent& /*event*/) {});
  if (!fault.empty()) lose(files_.timeline.front(), fault, say(kRestIsKept));
}

void ExportReader::read_metadata(const fs::path& file, bool with_groups, RankAnalysis& analysis) {
  read_file(file, [&] {
    const JsonFields fields(read_small_file(file));
    analysis.distributed_args = fields.text("distributed_args");
    if (with_groups) analysis.parallel_group_info = fields.text("parallel_group_info");
  });
}

RankAnalysis& ExportReader::analysis() {
  if (analysis_) return *analysis_;
  RankAnalysis& analysis = analysis_.emplace();
  const auto read_tables = [&](const fs::path& file) {
    return read_file(file, [&] {
      const Database database(file);
      const auto find = [&](std::string_view table, const ReadRows& read) {
        if (!database.has(table)) return;
        TableScan rows(database, table);
        read(rows);
      };
      find("StepTraceTime", [&](Rows& rows) { read_step_times(rows, analysis); });
      read_communication_tables(find, analysis);
    });
  };
  const bool has_database = read_tables(files_.analysis_database);
  if (!has_database) {
    analysis = {};
    read_summary(files_.summary("step_trace_time"),
                 [&](Rows& rows) { read_step_times(rows, analysis); });
    for (const fs::path& file : {files_.communication, files_.communication_matrix}) {
      read_file(file, [&] { read_communication_json(file, analysis); });
    }
    if (analysis.collectives.empty() && analysis.links.empty())
      read_tables(files_.communication_database);
    add_link_totals(analysis);
  }
  // Beside databases, the vendor's cluster tool takes the groups from the main one alone.
  read_metadata(files_.metadata, !has_database || !files_.database.empty(), analysis);
  return analysis;
}

}  // namespace npuprof::inline read
