#include "input/open_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "capture/byte_source.h"
#include "capture/json_fields.h"
#include "framework/cann_timeline.h"
#include "import/csv.h"
#include "import/readers.h"
#include "import/table_scan.h"
#include "input/raw_trace.h"
#include "trace/forms.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostDevices = 64;

// One damaged file never costs the others.
class FileGuard {
 public:
  FileGuard(const Input& input, Health& health) : input_(input), health_(health) {}

  void lose(const fs::path& file, const std::string& cause, const char* effect) const {
    const std::string path = file == input_.path ? "" : file.lexically_relative(input_.path);
    const auto is_same = [&](const Finding& each) {
      return each.path == path && each.cause == cause;
    };
    if (std::ranges::none_of(health_.findings, is_same)) health_.add_loss(path, cause, effect);
  }

  // False if the file is absent or damaged.
  bool read(const fs::path& file, const std::function<void()>& act) const {
    if (file.empty()) return false;
    try {
      act();
      return true;
    } catch (const InputError& error) {
      lose(file, error.what(), "what could not be read of it is left out");
      return false;
    }
  }

  void read_summary(const ExportFiles::Paths* slices, const ReadRows& act) const {
    if (slices == nullptr) return;
    read(slices->front(), [&] {
      const std::unique_ptr<Rows> rows = open_csv(*slices);
      act(*rows);
      rows->require_readable();
    });
  }

 private:
  const Input& input_;
  Health& health_;
};

void read_text_export(const ExportFiles& files, const FileGuard& guard, TraceBuilder& builder) {
  guard.read_summary(files.kernel_summary(),
                     [&](Rows& rows) { read_kernel_summary(rows, builder); });
  if (!files.timeline.empty() &&
      (builder.wants(Detail::kContext) || builder.trace.kernels.empty())) {
    guard.read(files.timeline.front(), [&] { read_timeline(files.timeline, builder); });
  }
}

std::string part_in(const Database& database) {
  if (!database.has(kPartTable, "selection")) return "";
  Query query(database, fmt::format("SELECT selection FROM {}", kPartTable));
  return query.next() ? valid_utf8(query.text(0)) : "";
}

void read_metadata(const fs::path& file, bool with_groups, RankAnalysis& analysis) {
  const JsonFields fields(read_small_file(file));
  analysis.distributed_args = fields.text("distributed_args");
  if (with_groups) analysis.parallel_group_info = fields.text("parallel_group_info");
}

}  // namespace

OpenInput::OpenInput(Input input, const LoadOptions& options, Progress& progress)
    : input_(std::move(input)) {
  for (const Finding& finding : input_.exported.findings) {
    health_.add_loss(fs::absolute(finding.path), finding.cause, finding.effect);
  }
  if (!input_.raw) return;
  recording_ = std::make_unique<Recording>(*input_.raw, options, progress);
  health_ = recording_->health();
}

Trace OpenInput::read_trace(TraceBuilder& builder) {
  const FileGuard guard(input_, health_);
  const ExportFiles& files = input_.exported;
  std::optional<Database> database;
  if (recording_) {
    read_recording(*recording_, builder);
  } else {
    const TraceBuilder::Start start = builder.start();
    const bool is_whole = guard.read(files.database, [&] {
      read_database(database.emplace(files.database), exported_analysis(), builder);
    });
    if (!is_whole && (!files.timeline.empty() || files.kernel_summary() != nullptr)) {
      builder = TraceBuilder(start);
      read_text_export(files, guard, builder);
    }
    if (!is_whole) database.reset();
    if (const auto rank = rank_in_metadata(input_)) builder.trace.rank = rank;
    if (files.origin && builder.trace.host_name.empty()) {
      builder.trace.host_name = files.origin->host_name;
      builder.trace.host_uid = files.origin->host_uid;
    }
    builder.trace.part = database && files.part.empty() ? part_in(*database) : files.part;
  }
  const bool wants_memory = builder.wants(Detail::kContext);
  uint64_t strays = 0;
  Trace trace = builder.finish(strays);
  if (strays > 0) {
    guard.lose(input_.path, "has " + counted(strays, "event") + " at an impossible time",
               "they are left out");
  }
  if (!recording_ && (!trace.collectives.empty() || trace.steps.empty())) {
    complete_from_analysis(exported_analysis(), trace);
  }
  if (!wants_memory) return trace;
  if (recording_) {
    trace.memory = read_memory(tables_of(*recording_), trace);
  } else if (database) {
    guard.read(files.database,
               [&] { trace.memory = read_memory(memory_tables(*database), trace); });
  } else {
    trace.memory = read_memory(
        [&](auto stem, auto act) { guard.read_summary(files.summary(stem), act); }, trace);
  }
  return trace;
}

std::vector<Trace> OpenInput::traces(Detail detail) {
  TraceBuilder first({detail, std::nullopt});
  std::vector<Trace> traces;
  traces.push_back(read_trace(first));
  for (const uint32_t device : first.other_devices()) {
    if (traces.size() == kMostDevices) break;
    TraceBuilder builder({detail, device});
    traces.push_back(read_trace(builder));
  }
  const auto is_idle = [](const Trace& trace) { return trace.steps.empty(); };
  if (!std::ranges::all_of(traces, is_idle)) std::erase_if(traces, is_idle);
  if (traces.size() > 1) {
    for (Trace& trace : traces) trace.rank.reset();
  }
  const Trace& trace = traces.front();
  const auto is_note = [](const Finding& finding) { return !finding.is_loss; };
  if (!trace.part.empty() && std::ranges::none_of(health_.findings, is_note)) {
    health_.add_note("", fmt::format("is only a part of its recording ({})", trace.part),
                     "what was not exported is missing here");
  }
  if (recording_ || !is_idle(trace) || !trace.calls.empty() || !trace.operators.empty())
    return traces;
  if (health_.findings.empty())
    throw InputError(input_.path.string() + ": has no events of a profiler");
  const Finding& finding = health_.findings.front();
  throw InputError(fmt::format("{}: {}", path_of(finding).native(), finding.cause));
}

fs::path OpenInput::path_of(const Finding& finding) const {
  return finding.path.empty() ? input_.path : input_.path / finding.path;
}

RankAnalysis& OpenInput::exported_analysis() {
  if (analysis_) return *analysis_;
  RankAnalysis& analysis = analysis_.emplace();
  const FileGuard guard(input_, health_);
  const ExportFiles& files = input_.exported;
  const bool has_database = guard.read(files.analysis_database, [&] {
    const Database database(files.analysis_database);
    const auto find = [&](std::string_view table, const ReadRows& act) {
      if (!database.has(table)) return;
      TableScan rows(database, table);
      act(rows);
    };
    find("StepTraceTime", [&](Rows& rows) { read_step_times(rows, analysis); });
    read_communication_tables(find, analysis);
  });
  if (!has_database) {
    analysis = {};
    guard.read_summary(files.summary("step_trace_time"),
                       [&](Rows& rows) { read_step_times(rows, analysis); });
    for (const fs::path& file : {files.communication, files.communication_matrix}) {
      guard.read(file, [&] { read_communication_json(file, analysis); });
    }
  }
  // Beside databases, the vendor's cluster tool takes the groups from the main one alone.
  guard.read(files.metadata, [&] {
    read_metadata(files.metadata, !has_database || !files.database.empty(), analysis);
  });
  return analysis;
}

RankAnalysis OpenInput::analysis_of(const Trace& trace) {
  RankAnalysis analysis;
  if (recording_) {
    const fs::path metadata = input_.path / "profiler_metadata.json";
    analysis = analyse_recording(*recording_, trace);
    if (fs::exists(metadata))
      FileGuard(input_, health_).read(metadata, [&] { read_metadata(metadata, true, analysis); });
    return analysis;
  }
  analysis = std::exchange(exported_analysis(), {});
  if (analysis.steps.empty()) add_step_records(trace, analysis);
  return analysis;
}

std::vector<Layer> OpenInput::layers(std::span<const Trace> traces) const {
  if (recording_ && recording_->analyser() != nullptr) return recording_->analyser()->layers();
  if (recording_) return cann_layers(*recording_->profile(), kOwnTimeline);
  std::vector<Layer> all;
  for (const Trace& trace : traces) {
    for (Layer& layer : trace_layers(trace)) {
      if (layer.label != "CPU" || &trace == &traces.front()) all.push_back(std::move(layer));
    }
  }
  return all;
}

}  // namespace npuprof
