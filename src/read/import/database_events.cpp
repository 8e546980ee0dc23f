// Only columns that all versions of the schema have are asked for.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/recent.h"
#include "base/say.h"
#include "base/split.h"
#include "base/strings.h"
#include "base/timings.h"
#include "base/vendor_hash.h"
#include "model/trace/names.h"
#include "read/import/id_map.h"
#include "read/import/readers.h"
#include "read/import/table_scan.h"

namespace npuprof::inline read {
namespace {

// The types are the ids of torch_npu's ENUM_API_TYPE.
SpanKind kind_of_api(int64_t type) {
  constexpr int64_t kOperator = 50001, kQueue = 50002;
  if (type == kOperator) return SpanKind::kOperator;
  return type == kQueue ? SpanKind::kQueue : SpanKind::kFunction;
}

bool has_letters(std::string_view text) { return std::ranges::any_of(text, absl::ascii_isalpha); }

class DatabaseReader {
 public:
  DatabaseReader(const Database& database, const RankAnalysis& analysis, TraceBuilder& builder)
      : database_(database), analysis_(analysis), builder_(builder), trace_(builder.trace) {}

  void read() {
    if (!database_.has("STRING_IDS"))
      throw InputError(say("is not a profiler's database: it has no STRING_IDS"));
    scan("STRING_IDS", "id, value",
         [&](TableScan& row) { words_[row.integer(0)] = builder_.word(row.text(1)); });
    read_machine();
    match_recorded_steps();
    read_calls();
    read_operators();
    read_kinds();
    read_collectives();
    read_tasks();
    read_steps();
    read_overlap();
    scan("AICORE_FREQ", "deviceId, timestampNs, freq", [&](TableScan& row) {
      if (takes(row, 0)) trace_.core_mhz.push_back({row.integer(1), row.number(2).value_or(0)});
    });
  }

 private:
  struct Moment {
    int64_t time_ns;
    uint32_t thread;
  };

  static std::vector<std::string_view> names_in(std::string_view columns) {
    std::vector<std::string_view> names = split(columns, ',');
    for (std::string_view& name : names) name = trim(name);
    return names;
  }
  template <class Visit>
  void scan(std::string_view table, std::string_view columns, Visit visit) {
    if (!database_.has(table)) return;
    for (TableScan rows(database_, table, names_in(columns)); rows.next();) visit(rows);
  }
  // For the long tables. `decode` runs on all threads, so it may use nothing that `take` changes.
  template <class Decode, class Take>
  void scan(std::string_view table, std::string_view columns, Decode decode, Take take) {
    if (database_.has(table))
      TableScan(database_, table, names_in(columns)).decode_all(decode, take);
  }

  // Room made in advance spares a column from growing, and costs nothing while it is unused. The
  // vendor's row ids count up from 1; the limit is for those that do not.
  size_t expected_rows(std::string_view table) const {
    constexpr int64_t kMaxRowsOnAPage = 50;
    if (!database_.has(table)) return 0;
    Query pages(database_, "PRAGMA file.page_count");
    try {
      Query last(database_, fmt::format("SELECT max(rowid) FROM {}", table));
      return pages.next() && last.next()
                 ? std::clamp<int64_t>(last.integer(0), 0, pages.integer(0) * kMaxRowsOnAPage)
                 : 0;
    } catch (const InputError&) {
      return 0;
    }
  }

  std::string if_present(std::string_view table, std::string_view column) const {
    return database_.has(table, column) ? fmt::format(", {}", column) : "";
  }

  [[gnu::always_inline]] StringId word(const TableScan& row, int column,
                                       StringId otherwise = StringId::kNotAvailable) const {
    const StringId* found = row.is_null(column) ? nullptr : words_.find(row.integer(column));
    return found == nullptr ? otherwise : *found;
  }
  static std::optional<uint32_t> device_of(const TableScan& row, int column) {
    return row.is_null(column) ? std::nullopt
                               : std::optional(static_cast<uint32_t>(row.integer(column)));
  }
  bool takes(std::optional<uint32_t> device) { return !device || builder_.takes_device(*device); }
  bool takes(const TableScan& row, int column) { return takes(device_of(row, column)); }
  // The row must start with the columns "startNs, endNs, globalTid, name".
  [[gnu::always_inline]] HostSpan span_of(const TableScan& row) const {
    return {row.integer(0), row.integer(1), word(row, 3), static_cast<uint32_t>(row.integer(2))};
  }

  void read_machine() {
    scan("NPU_INFO", "name", [&](TableScan& row) { trace_.chip = valid_utf8(row.text(0)); });
    scan("HOST_INFO", "hostUid, hostName", [&](TableScan& row) {
      const bool is_number = row.number(0) && row.text(0).empty();
      trace_.host_uid = is_number ? std::to_string(row.integer(0)) : valid_utf8(row.text(0));
      trace_.host_name = valid_utf8(row.text(1));
    });
    scan("RANK_DEVICE_MAP", "rankId, deviceId", [&](TableScan& row) {
      if (takes(row, 1) && !trace_.rank) trace_.rank = as_id(row.number(0));
    });
  }

  // The calls serve only to find where steps begin, unless the vendor's step times say that.
  bool needs_calls() const { return builder_.wants(Detail::kContext) || !has_recorded_steps_; }

  // An export's files may number the steps differently.
  void match_recorded_steps() {
    for (const StepRecord& record : analysis_.steps)
      recorded_[analysis_.strings.view(record.step)] = &record;
    has_recorded_steps_ = !recorded_.empty();
    bool has_match = false;
    scan("STEP_TIME", "id", [&](TableScan& row) {
      has_match |= recorded_.contains(std::to_string(row.integer(0)));
      has_recorded_steps_ = has_match;
    });
  }

  void read_overlap() {
    if (!builder_.wants(Detail::kContext)) return;
    constexpr int64_t kComputing = 0;
    struct Slice {
      std::optional<uint32_t> device;
      Interval span;
      bool is_computing;
    };
    scan(
        "OVERLAP_ANALYSIS", "deviceId, startNs, endNs, type",
        [](const TableScan& row) {
          return Slice{
              device_of(row, 0), {row.integer(1), row.integer(2)}, row.integer(3) == kComputing};
        },
        [&](const Slice& slice) {
          if (slice.is_computing && takes(slice.device)) builder_.note_stated_computing(slice.span);
        });
  }

  void read_calls() {
    if (!needs_calls()) return;
    calls_.reserve(expected_rows("CANN_API"));
    if (builder_.wants(Detail::kAnswers)) trace_.calls.reserve(expected_rows("CANN_API"));
    scan(
        "CANN_API", "startNs, endNs, globalTid, name, connectionId",
        [&](const TableScan& row) { return std::pair(span_of(row), row.integer(4)); },
        [&](const auto& decoded) {
          const auto& [call, connection] = decoded;
          calls_[connection] = {call.start_ns, call.thread};
          if (builder_.wants(Detail::kAnswers)) trace_.calls.push_back(call);
        });
  }

  // A framework's steps are the host's, and msprof's are the device's.
  void read_steps() {
    const bool is_of_framework = database_.has("PYTORCH_API");
    scan("STEP_TIME", "id, startNs, endNs", [&](TableScan& row) {
      const std::string id = std::to_string(row.integer(0));
      const Interval span{row.integer(1), row.integer(2)};
      if (!is_of_framework) return builder_.mark_device_step(id, span);
      if (needs_calls()) return builder_.mark_host_step(id, span);
      if (!recorded_.contains(id)) return;
      const auto& us = recorded_[id]->us;
      const int64_t start_ns = std::clamp<int64_t>(span.start_ns, 0, kLatestNs) +
                               microseconds_to_ns(us[StepRecord::kPreparing]).value_or(0);
      const int64_t length_ns =
          microseconds_to_ns(us[StepRecord::kStage] + us[StepRecord::kBubble]).value_or(0);
      // Some versions round these times through doubles.
      constexpr int64_t kStepMarginNs = 500;
      builder_.mark_device_step(id,
                                {start_ns - kStepMarginNs, start_ns + length_ns + kStepMarginNs});
    });
  }

  // Each stack is spelled as in the timeline.
  absl::flat_hash_map<int64_t, StringId> read_stacks() {
    Column<std::tuple<int64_t, int64_t, StringId>> frames;
    scan("PYTORCH_CALLCHAINS", "id, stackDepth, stack", [&](TableScan& row) {
      frames.emplace_back(row.integer(0), row.integer(1), word(row, 2, StringId::kEmpty));
    });
    std::ranges::sort(frames);
    absl::flat_hash_map<int64_t, StringId> stacks;
    for (auto frame = frames.begin(); frame != frames.end();) {
      const int64_t id = std::get<0>(*frame);
      std::vector<std::string_view> lines;
      for (; frame != frames.end() && std::get<0>(*frame) == id; ++frame) {
        lines.push_back(trace_.strings.view(std::get<2>(*frame)));
      }
      stacks[id] = builder_.word(fmt::to_string(fmt::join(lines, ";\r\n")));
    }
    return stacks;
  }

  void read_operators() {
    if (!builder_.wants(Detail::kContext)) return;
    const absl::flat_hash_map<int64_t, StringId> stacks = read_stacks();
    absl::flat_hash_map<int64_t, Moment> connected;
    const auto add = [&](TableScan& row) {
      OperatorSpan op{span_of(row), kind_of_api(row.integer(5))};
      op.shapes = word(row, 6, StringId::kEmpty);
      op.data_types = word(row, 7, StringId::kEmpty);
      // Some releases of torch_npu put each of the two into the other's column.
      if (has_letters(trace_.strings.view(op.shapes))) std::swap(op.shapes, op.data_types);
      const auto stack = row.is_null(8) ? stacks.end() : stacks.find(row.integer(8));
      if (stack != stacks.end()) op.stack = stack->second;
      op.sequence = as_id(row.number(9)).value_or(kNoPlace);
      builder_.add_operator(op);
      if (op.kind == SpanKind::kOperator && !row.is_null(4)) {
        connected[row.integer(4)] = {op.start_ns, op.thread};
      }
    };
    scan("PYTORCH_API",
         "startNs, endNs, globalTid, name, connectionId, type, inputShapes, inputDtypes, "
         "callchainId, sequenceNumber",
         add);
    scan("GC_RECORD", "startNs, endNs, globalTid", [&](TableScan& row) {
      builder_.add_operator({{row.integer(0), row.integer(1), builder_.word(kCollectionName),
                              static_cast<uint32_t>(row.integer(2))},
                             SpanKind::kCollection});
    });
    scan("CONNECTION_IDS", "id, connectionId", [&](TableScan& row) {
      const auto found = connected.find(row.integer(0));
      if (found != connected.end()) origins_.try_emplace(row.integer(1), found->second);
    });
    scan("MSTX_EVENTS", "startNs, endNs, globalTid, message", [&](TableScan& row) {
      if (!row.is_null(1)) builder_.add_operator({span_of(row), SpanKind::kMark});
    });
  }

  void read_kinds() {
    kernels_.reserve(expected_rows("COMPUTE_TASK_INFO"));
    trace_.kernels.reserve(expected_rows("COMPUTE_TASK_INFO"));
    const bool wants_all = builder_.wants(Detail::kContext);
    const auto decode = [&](const TableScan& row) {
      KernelKind kind{word(row, 1), word(row, 2)};
      if (wants_all) {
        kind = {kind.name,
                kind.type,
                word(row, 3),
                {word(row, 4), word(row, 5), word(row, 6)},
                {word(row, 7), word(row, 8), word(row, 9)},
                static_cast<uint32_t>(std::clamp<int64_t>(row.integer(10), 0, UINT32_MAX))};
      }
      return std::pair(row.integer(0), kind);
    };
    Recent<KernelKind, Row> recent;
    const auto add = [&](const auto& decoded) {
      const KernelKind& kind = decoded.second;
      const auto spread =
          static_cast<uint64_t>(kind.name) << 32 | static_cast<uint64_t>(kind.inputs.shapes);
      kernels_[decoded.first].first =
          recent.get(kind, spread, [&] { return builder_.kind_row(kind); });
    };
    const std::string details =
        ", taskType, inputShapes, inputDataTypes, inputFormats, outputShapes, outputDataTypes, "
        "outputFormats" +
        if_present("COMPUTE_TASK_INFO", "blockNum") + if_present("COMPUTE_TASK_INFO", "blockDim");
    scan("COMPUTE_TASK_INFO", fmt::format("globalTaskId, name, opType{}", wants_all ? details : ""),
         decode, add);
    if (!wants_all) return;
    absl::flat_hash_map<StringId, std::optional<Pipe>> pipes;
    const std::array cube_words = {builder_.word("aic_total_cycles"),
                                   builder_.word("aic_total_time")};
    absl::flat_hash_map<int64_t, std::array<double, 2>> cube_times;
    const auto add_counter = [&](const auto& decoded) {
      const auto [task, name, value] = decoded;
      const auto [pipe, is_new] = pipes.try_emplace(name);
      for (size_t index = 0; index < cube_words.size(); ++index) {
        if (name == cube_words[index]) cube_times[task][index] = value;
      }
      if (is_new) pipe->second = pipe_of_counter(trace_.strings.view(name));
      if (auto* kernel = pipe->second ? kernels_.find(task) : nullptr)
        kernel->second.note(*pipe->second, value);
    };
    scan(
        "TASK_PMU_INFO", "globalTaskId, name, value",
        [&](const TableScan& row) {
          return std::tuple(row.integer(0), word(row, 1), row.number(2).value_or(0));
        },
        add_counter);
    for (const auto& [task, each] : cube_times) builder_.note_cube_time(each[0], each[1] / 1000);
  }

  // The row must start with the columns "startNs, endNs, connectionId".
  Work work_of(const TableScan& row) const {
    Work work{row.integer(0), row.integer(1)};
    if (const Moment* call = calls_.find(row.integer(2))) {
      work.launch_ns = call->time_ns;
      work.launch_thread = call->thread;
    }
    return work;
  }
  void note_origin(const Work& work, int64_t connection, TraceBuilder::Arrow::Target target) {
    if (origins_.empty()) return;
    if (const auto op = origins_.find(connection); op != origins_.end())
      builder_.note_origin({work.start_ns, op->second.time_ns, op->second.thread, target});
  }

  void read_tasks() {
    struct Task {
      Work work;  // Its kind is kNoRow unless it is a kernel.
      int64_t connection, global_id;
      std::optional<uint32_t> device;
      StringId type;
      uint32_t id;
    };
    const auto decode = [&](const TableScan& row) {
      Task task{work_of(row),      row.integer(2), row.integer(4),
                device_of(row, 3), word(row, 6),   static_cast<uint32_t>(row.integer(7))};
      const auto* kernel = std::as_const(kernels_).find(task.global_id);
      task.work.stream = static_cast<uint32_t>(row.integer(5));
      task.work.kind = kernel == nullptr ? kNoRow : kernel->first;
      if (kernel != nullptr) task.work.shares = kernel->second;
      return task;
    };
    const auto add = [&](const Task& task) {
      if (!takes(task.device)) return;
      Work work = task.work;
      if (work.kind == kNoRow) {
        add_transfer(task.global_id, {work.start_ns, work.end_ns});
        return builder_.add_other_task(work, task.type, task.id);
      }
      note_origin(work, task.connection, TraceBuilder::Arrow::kTask);
      work.kind = kind_on_core(work.kind, task.type);
      builder_.add_kernel(work);
    };
    scan("TASK",
         "startNs, endNs, connectionId, deviceId, globalTaskId, streamId, taskType" +
             if_present("TASK", "taskId"),
         decode, add);
  }

  // At level 0 only the task names its core.
  Row kind_on_core(Row kind, StringId core) {
    if (kind >= placed_kinds_.size()) placed_kinds_.resize(kind + 1, {core, kNoRow});
    auto& [known_core, placed] = placed_kinds_[kind];
    if (placed == kNoRow || known_core != core) placed = builder_.kind_on_core(kind, core);
    known_core = core;
    return placed;
  }

  // A graph's task has one description for all of its runs, so the time tells the collective.
  void add_transfer(int64_t task_id, Interval span) {
    const auto* described = transfers_.find(task_id);
    if (described == nullptr) return;
    const std::vector<Row>& runs = runs_of_launches_[described->second];
    const auto later = std::ranges::upper_bound(
        runs, span.start_ns, {}, [&](Row run) { return trace_.collectives[run].start_ns; });
    if (runs.empty()) return;
    CollectiveTask task = described->first;
    task.span = span;
    task.collective = later == runs.begin() ? runs.front() : later[-1];
    builder_.add_transfer(task);
  }

  // All other files know a group by the hash of its name.
  StringId group_id(StringId name) {
    const auto [id, is_new] = group_ids_.try_emplace(name, name);
    if (const std::string_view text = trace_.strings.view(name);
        is_new && !parse_number<uint64_t>(text) && name != StringId::kNotAvailable &&
        !text.empty()) {
      id->second = builder_.word(std::to_string(vendor_hash(text)));
    }
    return id->second;
  }

  void read_collectives() {
    absl::flat_hash_map<int64_t, double> sizes;
    scan("ENUM_HCCL_DATA_TYPE", "id, name",
         [&](TableScan& row) { sizes[row.integer(0)] = bytes_per_element(row.text(1)); });
    const std::string device = if_present("COMMUNICATION_OP", "deviceId");
    scan("COMMUNICATION_OP",
         fmt::format("startNs, endNs, connectionId, opId, opName, groupName, count, dataType{}",
                     device),
         [&](TableScan& row) {
           if (!takes(row, 8)) return;
           CollectiveRun& run =
               builder_.add_collective(work_of(row), trace_.strings.view(word(row, 4)));
           note_origin(run, row.integer(2), TraceBuilder::Arrow::kCollective);
           run.group = group_id(word(row, 5, run.group));
           run.bytes =
               static_cast<uint64_t>(as_id(row.number(6)).value_or(0) * sizes[row.integer(7)]);
           runs_of_launches_[row.integer(3)].push_back(
               static_cast<Row>(trace_.collectives.size() - 1));
         });
    for (auto& entry : runs_of_launches_) {
      std::ranges::sort(entry.second, {},
                        [&](Row run) { return trace_.collectives[run].start_ns; });
    }
    const auto place = [](const TableScan& row, int column) {
      return as_id(row.number(column)).value_or(kNoPlace);
    };
    scan("COMMUNICATION_TASK_INFO", "globalTaskId, opId, planeId, srcRank, dstRank, size, taskType",
         [&](TableScan& row) {
           if (place(row, 3) == kNoPlace) return;
           transfers_[row.integer(0)] = {
               {.plane = place(row, 2),
                .own_place = place(row, 3),
                .peer_place = place(row, 4),
                .bytes = static_cast<uint64_t>(row.integer(5)),
                .kind = kind_of_collective_task(trace_.strings.view(word(row, 6)))},
               row.integer(1)};
         });
  }

  const Database& database_;
  const RankAnalysis& analysis_;
  TraceBuilder& builder_;
  Trace& trace_;
  absl::flat_hash_map<std::string_view, const StepRecord*> recorded_;
  bool has_recorded_steps_ = false;
  IdMap<StringId> words_;
  absl::flat_hash_map<StringId, StringId> group_ids_;
  IdMap<Moment> calls_;  // This map and the next are keyed by connection id.
  absl::flat_hash_map<int64_t, Moment> origins_;
  IdMap<std::pair<Row, PipeShares>> kernels_;  // This map and the next are keyed by task id.
  IdMap<std::pair<CollectiveTask, int64_t>> transfers_;  // Each has its collective's opId.
  absl::flat_hash_map<int64_t, std::vector<Row>> runs_of_launches_;  // By opId.
  std::vector<std::pair<StringId, Row>> placed_kinds_;               // Indexed by kind.
};

}  // namespace

void read_database(const Database& database, const RankAnalysis& analysis, TraceBuilder& builder) {
  const TimedPass pass("read the database");
  DatabaseReader(database, analysis, builder).read();
}

TableFinder memory_tables(const Database& database) {
  struct View {
    std::string_view stem, table;
    const char* sql;
  };
  static constexpr auto kViews = std::to_array<View>({
      {"memory_record", "MEMORY_RECORD",
       R"j(SELECT value Component, US(timestamp) "Timestamp(us)", totalAllocated "Total Allocated(B)",
                  totalReserved "Total Reserved(B)"
           FROM MEMORY_RECORD JOIN STRING_IDS ON id = component)j"},
      {"operator_memory", "OP_MEMORY",
       R"j(SELECT value Name, size "Size(B)", US(allocationTime) "Allocation Time(us)",
                  US(releaseTime) "Release Time(us)"
           FROM OP_MEMORY JOIN STRING_IDS ON id = name)j"},
      {"npu_module_mem", "NPU_MODULE_MEM",
       R"j(SELECT name Component, US(timestampNs) "Timestamp(us)", totalReserved "Total Reserved(B)"
           FROM NPU_MODULE_MEM JOIN ENUM_MODULE ON id = moduleId)j"},
      {"npu_mem", "NPU_MEM",
       R"j(SELECT upper(value) event, US(timestampNs) "timestamp(us)", ddr + hbm "memory(B)"
           FROM NPU_MEM JOIN STRING_IDS ON id = type)j"},
  });
  return [&database](std::string_view stem, const ReadRows& read) {
    for (const View& view : kViews) {
      if (view.stem != stem || !database.has(view.table)) continue;
      std::string sql = view.sql;
      // A double has too few digits for microseconds since 1970, so they are spelled as text.
      for (const char* time : {"timestamp", "timestampNs", "allocationTime", "releaseTime"}) {
        absl::StrReplaceAll(
            {{fmt::format("US({})", time),
              fmt::format("(CAST({0} AS INTEGER) / 1000) || printf('.%03d', {0} % 1000)", time)}},
            &sql);
      }
      // Some versions of torch_npu write these columns in snake case.
      if (database.has(view.table, "time_stamp") || database.has(view.table, "allocation_time")) {
        absl::StrReplaceAll({{"timestamp ", "time_stamp "},
                             {"totalAllocated", "total_allocated"},
                             {"totalReserved", "total_reserved"},
                             {"allocationTime", "allocation_time"},
                             {"releaseTime", "release_time"}},
                            &sql);
      }
      Query query(database, sql);
      read(query);
    }
  };
}

}  // namespace npuprof::inline read
