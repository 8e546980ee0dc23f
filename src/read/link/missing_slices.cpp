// Each search looks for witnesses: events of one source that always come with a record of another,
// as a kernel comes with its counters. If the last witnesses all lack that record, while earlier
// ones have it, the other source ends too soon.
//
// A sound capture has ragged edges too, and these must raise no alarm:
// - A graph that was captured before the recording runs kernels without launches. But the host
//   makes no operator calls for them.
// - Recording may stop while the job runs. The host's modules stop one after another, and the
//   devices last, so a witness counts only if the host went on recording after it.
// - Some records are optional. Then earlier witnesses lack them too.
#include "read/link/missing_slices.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <functional>
#include <map>

#include "base/strings.h"
#include "model/processor_rows.h"
#include "model/sample_rows.h"
#include "read/decode/sources.h"
#include "read/link/audit.h"

namespace npuprof::inline read {
namespace {

// The time that the host's modules may take to stop.
constexpr int64_t kStopNs = 1'000'000;
// How far a device's clock may be from the host's.
constexpr int64_t kClockErrorNs = 20'000'000;

enum class Witness : uint8_t { kNone, kHasRecord, kLacksRecord };

Witness witness(bool has_record) {
  return has_record ? Witness::kHasRecord : Witness::kLacksRecord;
}

// The last witnesses, if they all lack their record.
struct Tail {
  size_t count = 0;
  size_t first = 0, last = 0;
  bool follows_records = false;
};

// It works backwards, so a sound source costs only a few steps.
template <class Classify>
Tail find_tail(size_t begin, size_t end, Classify classify) {
  constexpr size_t kEarlierWitnesses = 256;
  Tail tail;
  size_t earlier = 0, holes = 0;
  for (size_t row = end; row-- > begin && earlier < kEarlierWitnesses;) {
    const Witness found = classify(static_cast<Row>(row));
    if (found == Witness::kNone) continue;
    if (found == Witness::kLacksRecord && earlier == 0) {
      if (tail.count++ == 0) tail.last = row;
      tail.first = row;
      continue;
    }
    if (tail.count == 0) break;
    ++earlier;
    if (found == Witness::kLacksRecord) ++holes;
  }
  tail.follows_records = earlier > 0;
  // Threads and streams are not cut at the same moment, so a few holes may come before a long tail.
  return tail.count > 4 * holes ? tail : Tail{};
}

class SliceSearch {
 public:
  SliceSearch(const Capture& capture, const LaunchIndex& index, const Profile& profile)
      : capture_(capture),
        index_(index),
        profile_(profile),
        calls_(profile.calls),
        launches_(profile.launches),
        tasks_(profile.tasks) {
    if (calls_.size() > 0) host_end_ns_ = std::max(calls_.start_ns.back(), calls_.end_ns.back());
    if (launches_.size() > 0) host_end_ns_ = std::max(host_end_ns_, launches_.time_ns.back());
    for (const char* name : {"KERNEL_AICORE", "KERNEL_AIVEC", "KERNEL_AICPU", "KERNEL_MIX_AIC",
                             "KERNEL_MIX_AIV", "KERNEL_SIMT"}) {
      if (const auto type = profile.strings.find(name)) kernel_types_.push_back(*type);
    }
    loads_graphs_ = std::ranges::any_of(calls_.kinds, &CallKind::loads_model);
  }

  std::vector<MissingSlice> search(const std::vector<DeviceRecords>& records) && {
    search_launches();
    for (const Device& device : profile_.devices) search_streams(device);
    search_calls();
    search_type_names();
    // These records reach a launch through its call, so without calls they only seem to be missing.
    if (is_open_to_doubt(capture_.host, kApiStem)) {
      search_operator_details();
      search_subtasks();
      search_collectives();
    }
    search_copies();
    search_marks();
    search_samples(capture_.host, profile_.host_samples, host_end_ns_);
    for (size_t device = 0; device < records.size(); ++device) {
      search_device(capture_.devices[device], profile_.devices[device], records[device]);
    }
    return std::move(missing_);
  }

 private:
  // Whether the source is there, and not yet known to be damaged.
  bool is_open_to_doubt(const CaptureFolder& folder, std::string_view stem) const {
    return folder.files.contains(stem) && !profile_.health.is_damaged(folder.name, stem) &&
           !was_found(folder, stem);
  }
  bool was_found(const CaptureFolder& folder, std::string_view stem) const {
    return std::ranges::any_of(missing_, [&](const MissingSlice& each) {
      return each.folder == folder.name && each.stem == stem;
    });
  }
  // Whether the whole source is gone, and no finding says so yet.
  bool is_absent(const CaptureFolder& folder, std::string_view stem) const {
    const std::string path = fmt::format("{}/data/*{}*", folder.name, stem);
    return !folder.files.contains(stem) && !was_found(folder, stem) &&
           std::ranges::count(profile_.health.findings, path, &Finding::path) == 0;
  }
  void add(const CaptureFolder& folder, std::string_view stem, int64_t since_ns, size_t count,
           std::string_view noun, std::string_view lack, bool is_of_graph = false) {
    missing_.push_back({folder.name, stem,
                        fmt::format("the capture ends with {} {}", counted(count, noun), lack),
                        since_ns, is_of_graph});
  }

  std::string_view text(StringId id) const { return profile_.strings.view(id); }
  bool is_kernel(Row launch) const {
    return std::ranges::find(kernel_types_, launches_.type[launch]) != kernel_types_.end();
  }
  bool is_operator_call(const CallKind& kind) const {
    return kind.level == kNodeLevel && text(kind.mode) == "launch";
  }
  bool is_in_operator_call(Row launch) const {
    const Row call = launches_.call[launch];
    return call != kNoRow && is_operator_call(calls_.kind_of(call));
  }
  LaunchedTransfer transfer_of(Row launch) const {
    return launch < index_.transfers.size() ? index_.transfers[launch] : LaunchedTransfer{};
  }
  bool went_on_after(const Tail& tail, int64_t first_ns, size_t fewest_witnesses = 2) const {
    return tail.count >= fewest_witnesses && first_ns + kStopNs <= host_end_ns_;
  }

  // task_track: the host went on launching, and the device ran tasks that match no launch.
  void search_launches() {
    if (!is_open_to_doubt(capture_.host, kTaskTrackStem)) return;
    int64_t last_unlaunched_ns = INT64_MIN;
    for (Row task = 0; task < tasks_.size(); ++task) {
      if (tasks_.launch[task] != kNoRow || tasks_.wraps_subtasks(task)) continue;
      last_unlaunched_ns = std::max(last_unlaunched_ns, tasks_.start_ns[task]);
    }
    if (last_unlaunched_ns == INT64_MIN) return;

    const std::vector<Witness> calls = launching_calls();
    const auto search = [&](size_t begin, size_t end, bool is_of_graph) {
      const Tail tail = find_tail(begin, end, [&](Row call) { return calls[call]; });
      if (tail.count == 0 || was_found(capture_.host, kTaskTrackStem)) return;
      const int64_t first_ns = calls_.start_ns[tail.first];
      if (!went_on_after(tail, first_ns) || last_unlaunched_ns < first_ns - kClockErrorNs) return;
      add(capture_.host, kTaskTrackStem, first_ns, tail.count, "host call",
          "whose launches are not recorded, and tasks that match no launch", is_of_graph);
    };
    if (!has_final_launch()) search(0, calls_.size(), false);
    // The launches of a loaded graph are in slices of their own.
    for (size_t load = calls_.size(); loads_graphs_ && load-- > 0;) {
      if (!calls_.kind_of(static_cast<Row>(load)).loads_model) continue;
      const auto end = std::ranges::upper_bound(calls_.start_ns, calls_.end_ns[load]);
      search(load, static_cast<size_t>(end - calls_.start_ns.begin()), true);
      break;
    }
  }

  // task_track again: streams whose launches were recorded went on to run tasks without any, while
  // the host still recorded calls. A graph from before the recording has streams of its own.
  void search_streams(const Device& device) {
    if (!is_open_to_doubt(capture_.host, kTaskTrackStem) || has_final_launch()) return;
    if (launches_.size() == 0) return;
    // The two clocks are compared only once, at the start, and then drift by up to 50 ppm.
    const int64_t end_ns = host_end_ns_ - kStopNs - (host_end_ns_ / 20'000) +
                           (capture_.host.session.start_ns / 20'000);
    std::bitset<UINT16_MAX + 1> is_launched_on;
    for (Row task = device.first_task; task < device.end_task; ++task) {
      if (tasks_.launch[task] != kNoRow) is_launched_on.set(tasks_.stream[task]);
    }
    const Tail tail = find_tail(device.first_task, device.end_task, [&](Row task) {
      const bool counts = tasks_.start_ns[task] <= end_ns && tasks_.context[task] == kNoContext &&
                          is_launched_on[tasks_.stream[task]];
      return counts ? witness(tasks_.launch[task] != kNoRow) : Witness::kNone;
    });
    if (tail.count < 2 || !tail.follows_records) return;
    add(capture_.host, kTaskTrackStem, tasks_.start_ns[tail.first], tail.count, "task",
        "without a launch, on streams whose earlier tasks have one");
  }

  // A recording that lasts as long as the device is open ends with a task of this type.
  Row final_launch() const {
    const auto stop = profile_.strings.find("PROFILING_DISABLE");
    for (size_t row = launches_.size(); stop && row-- > 0 && !is_kernel(static_cast<Row>(row));) {
      if (launches_.type[row] == *stop) return static_cast<Row>(row);
    }
    return kNoRow;
  }
  bool has_final_launch() const { return final_launch() != kNoRow; }

  // By call. Witnesses are the calls of operators, and the kinds of call that launched a task each
  // time until the last launch.
  std::vector<Witness> launching_calls() const {
    std::vector<Witness> calls(calls_.size(), Witness::kLacksRecord);
    std::vector<uint8_t> has_launched(calls_.kinds.size()), has_idled(calls_.kinds.size());
    for (const Row call : launches_.call) {
      if (call == kNoRow) continue;
      calls[call] = Witness::kHasRecord;
      has_launched[calls_.kind[call]] = 1;
    }
    const int64_t last_ns = launches_.size() == 0 ? INT64_MIN : launches_.time_ns.back();
    for (Row call = 0; call < calls_.size() && calls_.start_ns[call] < last_ns; ++call) {
      if (calls[call] == Witness::kLacksRecord) has_idled[calls_.kind[call]] = 1;
    }
    std::vector<uint8_t> is_witness(calls_.kinds.size());
    for (size_t kind = 0; kind < is_witness.size(); ++kind) {
      const bool always_launches = has_launched[kind] != 0 && has_idled[kind] == 0 &&
                                   !is_synchronization(calls_.kinds[kind]);
      is_witness[kind] = is_operator_call(calls_.kinds[kind]) || always_launches ? 1 : 0;
    }
    for (Row call = 0; call < calls_.size(); ++call) {
      if (is_witness[calls_.kind[call]] == 0) calls[call] = Witness::kNone;
    }
    return calls;
  }

  bool is_synchronization(const CallKind& kind) const {
    return text(kind.name).starts_with("aclrtSynchronize");
  }

  // Searches the launches, and then those of loaded graphs alone, whose records are in slices of
  // their own. With `may_be_gone`, the witnesses are proof even if none has its record.
  template <class Classify>
  void search_host(std::string_view stem, std::string_view noun, std::string_view lack,
                   bool may_be_gone, Classify classify) {
    for (const bool is_of_graph : {false, true}) {
      const bool is_gone = may_be_gone && is_absent(capture_.host, stem);
      if (!is_gone && !is_open_to_doubt(capture_.host, stem)) return;
      if (is_of_graph && !loads_graphs_) return;
      const Tail tail = find_tail(0, launches_.size(), [&](Row launch) {
        return is_of_graph && launches_.model[launch] == kNoModel ? Witness::kNone
                                                                  : classify(launch);
      });
      if (tail.count == 0 || !(tail.follows_records || may_be_gone)) continue;
      // A subtask that ran is proof by itself, and its kernel may have been run many times.
      const size_t fewest = stem == kContextsStem ? 1 : 2;
      if (!went_on_after(tail, launches_.time_ns[tail.first], fewest)) continue;
      add(capture_.host, stem, launches_.time_ns[tail.first], tail.count, noun, lack,
          loads_graphs_ && launches_.model[tail.last] != kNoModel);
    }
  }

  // api_event: kernels were launched outside any call, after the last call began.
  void search_calls() {
    if (!is_open_to_doubt(capture_.host, kApiStem) || calls_.size() == 0) return;
    const Tail tail = find_tail(0, launches_.size(), [&](Row launch) {
      if (!is_kernel(launch)) return Witness::kNone;
      if (launches_.call[launch] != kNoRow) return Witness::kHasRecord;
      return launches_.time_ns[launch] > calls_.start_ns.back() ? Witness::kLacksRecord
                                                                : Witness::kNone;
    });
    if (tail.count < 2 || !tail.follows_records) return;
    // A call that is under way when recording stops is never reported. So the kernels must be too
    // far apart for that, or too many.
    const int64_t first_ns = launches_.time_ns[tail.first];
    if (first_ns + kStopNs > launches_.time_ns[tail.last] &&
        !(went_on_after(tail, first_ns) && tail.count > most_kernels_of_a_call())) {
      return;
    }
    add(capture_.host, kApiStem, first_ns, tail.count, "kernel", "that no recorded call launched");
  }

  size_t most_kernels_of_a_call() const {
    std::vector<uint32_t> counts(calls_.size());
    for (Row launch = 0; launch < launches_.size(); ++launch) {
      if (launches_.call[launch] != kNoRow && is_kernel(launch)) ++counts[launches_.call[launch]];
    }
    return std::ranges::max(counts);
  }

  // type_info_dic: each module registers the names of all its calls at once.
  void search_type_names() {
    if (!is_open_to_doubt(capture_.host, kTypeNamesStem)) return;
    for (const uint16_t level : {kAclLevel, kNodeLevel, kRuntimeLevel}) {
      absl::flat_hash_set<StringId> named, unnamed;
      for (const CallKind& kind : calls_.kinds) {
        if (kind.level != level) continue;
        (parse_number<uint64_t>(text(kind.name)) ? unnamed : named).insert(kind.name);
      }
      // A program may report a few types of its own without naming them, but not of operator calls.
      const bool is_cut = level == kNodeLevel
                              ? named.empty() && !unnamed.empty()
                              : unnamed.size() >= 3 && unnamed.size() * 4 >= named.size();
      if (!is_cut) continue;
      missing_.push_back({capture_.host.name, kTypeNamesStem,
                          fmt::format("{} of one module's {} types of call have no name",
                                      unnamed.size(), named.size() + unnamed.size())});
      return;
    }
  }

  // node_basic_info, tensor_info and node_attr_info.
  void search_operator_details() {
    if (capture_.options.is_level0()) return;
    search_host(kNodeBasicsStem, "operator", "that no record describes", false, [&](Row launch) {
      if (!is_kernel(launch) || !is_in_operator_call(launch)) return Witness::kNone;
      if (launches_.op[launch] != kNoRow) return Witness::kHasRecord;
      // The row of a task that wraps subtasks follows theirs, and has no operator.
      const bool may_wrap = launch > 0 && launches_.call[launch - 1] == launches_.call[launch];
      return may_wrap ? Witness::kNone : Witness::kLacksRecord;
    });
    search_detail("additional.tensor_info", "without shapes", &Operator::type,
                  [](const Operator& op) {
                    return op.inputs.shapes != StringId::kNotAvailable ||
                           op.outputs.shapes != StringId::kNotAvailable;
                  });
    search_detail("compact.node_attr_info", "without attributes", &Operator::name,
                  [](const Operator& op) { return op.attributes != StringId::kEmpty; });
  }

  // Not every operator has these details, so the witnesses are those whose like has had them.
  void search_detail(std::string_view stem, std::string_view lack, StringId Operator::*likeness,
                     bool (*has_detail)(const Operator&)) {
    if (!is_open_to_doubt(capture_.host, stem)) return;
    absl::flat_hash_set<StringId> described;
    for (const Operator& op : profile_.operators) {
      if (has_detail(op)) described.insert(op.*likeness);
    }
    search_host(stem, "operator", lack, false, [&](Row launch) {
      if (launches_.op[launch] == kNoRow || !is_in_operator_call(launch)) return Witness::kNone;
      const Operator& op = profile_.operators[launches_.op[launch]];
      return described.contains(op.*likeness) ? witness(has_detail(op)) : Witness::kNone;
    });
  }

  // context_id_info: a launched task ran subtasks that the host does not list.
  void search_subtasks() {
    const auto ids_of = [&](Row task) {
      return std::tuple(tasks_.device[task], tasks_.stream[task], tasks_.task[task]);
    };
    absl::flat_hash_set<std::tuple<uint16_t, uint16_t, uint32_t>> unlisted;
    for (Row task = 0; task < tasks_.size(); ++task) {
      if (tasks_.launch[task] == kNoRow && tasks_.context[task] != kNoContext) {
        unlisted.insert(ids_of(task));
      }
    }
    if (unlisted.empty()) return;
    std::vector<Witness> wrappers(launches_.size());
    for (Row task = 0; task < tasks_.size(); ++task) {
      if (tasks_.launch[task] == kNoRow || !tasks_.wraps_subtasks(task)) continue;
      // A collective's subtasks are listed in another source. Their rows come before the wrapper's.
      const Row launch = tasks_.launch[task];
      if (launch > 0 && launches_.call[launch - 1] == launches_.call[launch] &&
          transfer_of(launch - 1).collective != kNoRow) {
        continue;
      }
      wrappers[launch] = witness(!unlisted.contains(ids_of(task)));
    }
    search_host(kContextsStem, "task", "whose subtasks are not listed", true,
                [&](Row launch) { return wrappers[launch]; });
  }

  // hccl_op_info and hccl_info.
  void search_collectives() {
    const Communication& all = profile_.communication;
    if (all.launches.empty()) return;
    Row latest = kNoRow;
    search_host("compact.hccl_op_info", "collective", "without a size", false, [&](Row launch) {
      const Row collective = transfer_of(launch).collective;
      if (collective == kNoRow || std::exchange(latest, collective) == collective) {
        return Witness::kNone;
      }
      return witness(all.launches[collective].relays >= 0);
    });
    if (capture_.options.is_level0()) return;
    search_host("additional.hccl_info", "transfer", "that no record describes", true,
                [&](Row launch) {
                  const Row kind = transfer_of(launch).kind;
                  if (kind == kNoRow || is_kernel(launch)) return Witness::kNone;
                  return witness(all.kinds[kind].name != StringId::kNotAvailable);
                });
  }

  void search_copies() {
    constexpr std::string_view kStem = "compact.memcpy_info";
    const std::vector<Copy>& copies = profile_.copies;
    if (!is_open_to_doubt(capture_.host, kStem)) return;
    const Tail tail =
        find_tail(0, copies.size(), [&](Row row) { return witness(copies[row].bytes > 0); });
    if (!tail.follows_records) return;
    const int64_t first_ns = launches_.time_ns[copies[tail.first].launch];
    if (!went_on_after(tail, first_ns)) return;
    add(capture_.host, kStem, first_ns, tail.count, "transfer",
        "to or from the device without a size");
  }

  // msproftx: a device passed marks that the host does not name. Those of a graph may be older than
  // the recording.
  void search_marks() {
    for (const Device& device : profile_.devices) {
      const bool is_gone = is_absent(capture_.host, kMarksStem);
      if (!is_gone && !is_open_to_doubt(capture_.host, kMarksStem)) return;
      const Tail tail = find_tail(0, device.marks.size(), [&](Row row) {
        const DeviceMark& mark = device.marks[row];
        if (mark.model != kNoModel || mark.end_ns > host_end_ns_) return Witness::kNone;
        return witness(mark.message != StringId::kNotAvailable);
      });
      if (tail.count == 0 || !(is_gone || tail.follows_records)) continue;
      if (!went_on_after(tail, device.marks[tail.first].time_ns)) continue;
      add(capture_.host, kMarksStem, device.marks[tail.first].time_ns, tail.count, "device mark",
          "that the host does not name");
    }
  }

  void search_device(const DeviceFolder& folder, const Device& device,
                     const DeviceRecords& records) {
    if (device.first_task == device.end_task || !folder.has_clock_sync) return;
    search_task_log(folder, device, records);
    search_counters(folder, device, records);
    search_ai_cpu(folder, device);
    search_step_marks(folder, device, records);
    const int64_t end_ns = std::min(tasks_.start_ns[device.end_task - 1], host_end_ns_);
    search_samples(folder, device.samples, end_ns);
    search_series(folder, kModuleMemoryStem, device.memory.modules, end_ns);
    for (const bool is_of_process : {true, false}) {
      search_series(folder, is_of_process ? kProcessMemoryStem : kDeviceMemoryStem,
                    device.memory.samples, end_ns,
                    [&](const MemorySample& each) { return each.is_of_process == is_of_process; });
    }
  }

  // The log of tasks. Launched kernels may well be still queued when recording stops, but not if
  // the host has waited for them, or if the device has counted later kernels.
  void search_task_log(const DeviceFolder& folder, const Device& device,
                       const DeviceRecords& records) {
    const std::string_view stem = task_log_stem(capture_.chip);
    const auto launched = index_.devices.find(device.id);
    if (!is_open_to_doubt(folder, stem) || launched == index_.devices.end()) return;
    // A stream runs its tasks in order, so only launches after its last run can be missing.
    std::map<uint16_t, Row> last_launches;
    int64_t log_end_ns = INT64_MIN;
    constexpr Row kLastTasks = 4096;
    for (Row task = std::max(device.first_task + kLastTasks, device.end_task) - kLastTasks;
         task < device.end_task; ++task) {
      log_end_ns = std::max(log_end_ns, tasks_.end_ns[task]);
      if (tasks_.launch[task] == kNoRow || tasks_.op[task] == kNoRow) continue;
      Row& last = last_launches[tasks_.stream[task]];
      last = std::max(last, tasks_.launch[task]);
    }
    if (records.last_counter_ns > log_end_ns + kStopNs) {
      missing_.push_back(
          {folder.name, stem, "kernels have counters after the last task ends", log_end_ns});
      return;
    }
    Row last_run = 0;
    for (const auto& [stream, launch] : last_launches) last_run = std::max(last_run, launch);
    // In every real capture with a final launch, the log has that task's run and all before it.
    const Row last_launch = final_launch();
    const bool lacks_final_run = last_launch != kNoRow && profile_.devices.size() == 1 &&
                                 std::ranges::count(tasks_.launch, last_launch) == 0;
    const int64_t waited_ns =
        lacks_final_run ? launches_.time_ns[last_launch] : last_wait_ns(log_end_ns);
    size_t count = 0;
    for (const LaunchKey& key : launched->second.keys) {
      if (key.launch <= last_run || launches_.time_ns[key.launch] >= waited_ns) continue;
      // A graph's kernels run only if it is executed.
      if (launches_.op[key.launch] == kNoRow || launches_.model[key.launch] != kNoModel) continue;
      if (lacks_final_run || capture_.chip.has_wide_ids() ||
          last_launches.contains(key.key >> 48)) {
        ++count;
      }
    }
    if (count == 0) return;
    add(folder, stem, log_end_ns, count, "kernel",
        "that the host launched and waited for, without a run");
  }

  // The start of the last call that returned only when the work launched before it was done. A wait
  // for one stream counts only if it ends after the log, which holds all streams.
  int64_t last_wait_ns(int64_t log_end_ns) const {
    std::vector<int64_t> earliest_end(calls_.kinds.size(), INT64_MAX);
    for (size_t kind = 0; kind < earliest_end.size(); ++kind) {
      const std::string_view name = text(calls_.kinds[kind].name);
      if (name.starts_with("aclrtSynchronizeDevice") && profile_.devices.size() == 1) {
        earliest_end[kind] = log_end_ns - kClockErrorNs;
      } else if (name.starts_with("aclrtSynchronize")) {
        earliest_end[kind] = log_end_ns + kClockErrorNs;
      }
    }
    if (std::ranges::count(earliest_end, INT64_MAX) == std::ssize(earliest_end)) return INT64_MIN;
    for (size_t call = calls_.size(); call-- > 0;) {
      if (calls_.end_ns[call] > earliest_end[calls_.kind[call]]) return calls_.start_ns[call];
    }
    return INT64_MIN;
  }

  // Witnesses are the kernels that ended while the host was still recording.
  template <class Classify>
  void search_kernels(const DeviceFolder& folder, const Device& device, std::string_view stem,
                      std::string_view lack, Classify classify) {
    const Tail tail = find_tail(device.first_task, device.end_task, [&](Row task) {
      const bool counts = tasks_.op[task] != kNoRow && tasks_.end_ns[task] <= host_end_ns_;
      return counts ? classify(task) : Witness::kNone;
    });
    if (tail.count > 1 && (tail.follows_records || !folder.files.contains(stem))) {
      add(folder, stem, tasks_.start_ns[tail.first], tail.count, "kernel", lack);
    }
  }

  bool runs_on_ai_cpu(Row task) const {
    return text(profile_.launch_type_of(task)) == "KERNEL_AICPU";
  }
  bool runs_on_core(Row task) const {
    return tasks_.launch[task] != kNoRow && is_kernel(tasks_.launch[task]) &&
           !runs_on_ai_cpu(task) && !tasks_.wraps_subtasks(task);
  }

  void search_counters(const DeviceFolder& folder, const Device& device,
                       const DeviceRecords& records) {
    const std::string_view stem = capture_.chip.has_stars() ? kCountersStem : kCoreCountersStem;
    if (capture_.options.counts_per_task &&
        (is_open_to_doubt(folder, stem) || is_absent(folder, stem))) {
      search_kernels(folder, device, stem, "without counters", [&](Row task) {
        if (!runs_on_core(task)) return Witness::kNone;
        if (tasks_.counters[task] != kNoRow) return Witness::kHasRecord;
        // A record whose counters overflowed is there, but is not used.
        return tasks_.start_ns[task] > records.last_counter_ns ? Witness::kLacksRecord
                                                               : Witness::kNone;
      });
    }
    const std::string_view cache_stem =
        capture_.chip.has_wide_ids() ? kSocCountersStem : kL2CacheStem;
    if (device.l2_cache.empty() || !is_open_to_doubt(folder, cache_stem)) return;
    constexpr size_t kLastSamples = 4096;
    absl::flat_hash_set<std::pair<uint16_t, uint32_t>> sampled;
    const std::span samples(device.l2_cache);
    for (const CacheSample& each : samples.last(std::min(samples.size(), kLastSamples))) {
      sampled.emplace(each.stream, each.task);
    }
    search_kernels(folder, device, cache_stem, "without L2 cache counters", [&](Row task) {
      if (!runs_on_core(task)) return Witness::kNone;
      return witness(sampled.contains(std::pair(tasks_.stream[task], tasks_.task[task])));
    });
  }

  void search_ai_cpu(const DeviceFolder& folder, const Device& device) {
    if (device.ai_cpu.kernels.empty()) return;
    const int64_t last_ns = device.ai_cpu.kernels.back().time_ns;
    for (const std::string_view stem : {kAiCpuStem, std::string_view("DATA_PREPROCESS.AICPU")}) {
      if (!is_open_to_doubt(folder, stem)) continue;
      // Only some of the AI CPU's kernels report, so the witnesses are those of the same names.
      absl::flat_hash_set<StringId> names;
      for (const CpuKernel& kernel : device.ai_cpu.kernels) {
        if (kernel.op != kNoRow) names.insert(profile_.operators[kernel.op].name);
      }
      search_kernels(folder, device, stem, "of the AI CPU that it does not report", [&](Row task) {
        if (!runs_on_ai_cpu(task) || !names.contains(profile_.operator_of(task)->name)) {
          return Witness::kNone;
        }
        return witness(tasks_.start_ns[task] <= last_ns + kStopNs);
      });
      return;
    }
  }

  // ts_track: each task that marks a step or a range leaves a record when it runs.
  void search_step_marks(const DeviceFolder& folder, const Device& device,
                         const DeviceRecords& records) {
    const auto type = profile_.strings.find("PROFILER_TRACE_EX");
    const auto launched = index_.devices.find(device.id);
    if (!type || launched == index_.devices.end()) return;
    if (folder.recording_settings.text("ts_keypoint") != "on") return;
    if (!is_open_to_doubt(folder, kSchedulerTrackStem) && !is_absent(folder, kSchedulerTrackStem)) {
      return;
    }
    const Row last_run = tasks_.launch[device.end_task - 1];
    if (last_run == kNoRow) return;
    const auto marks =
        static_cast<size_t>(std::ranges::count_if(launched->second.keys, [&](const LaunchKey& key) {
          return launches_.type[key.launch] == *type && launches_.model[key.launch] == kNoModel &&
                 key.launch < last_run;
        }));
    // A mark may still be waiting on another stream.
    if (marks < records.step_marks + 2) return;
    add(folder, kSchedulerTrackStem, INT64_MIN, marks - records.step_marks, "launched mark",
        "that the device does not record");
  }

  // Sources that are sampled at a fixed rate for as long as the recording lasts.
  void search_samples(const CaptureFolder& folder, const Samples& samples, int64_t end_ns) {
    const auto search = [&]<class Sample>(std::string_view stem, Sample,
                                          std::string_view tag = {}) {
      for (const Series<Sample>* series : samples.all<Sample>(tag)) {
        search_series(folder, stem, series->rows, end_ns);
      }
    };
    search("hbm.data", HbmSample{});
    search("ddr.data", DdrSample{});
    search("llc.data", LastCacheSample{});
    search("qos.data", QosSample{});
    search("pcie.data", PcieSample{});
    search("hccs.data", HccsSample{});
    search("nic.data", PortSample{}, kNicTag);
    search("roce.data", PortSample{}, kRoceTag);
    search("ub.data", UnifiedBusSample{});
    search("netdev_stats.data", NetworkDeviceSample{});
    search("SystemCpuUsage.data", CpuTimeSample{});
    search("host_sys_cpu.data", CpuTimeSample{});
    search("Memory.data", SystemMemorySample{});
    search("host_sys_mem.data", SystemMemorySample{});
    search("host_cpu.data", HostCoreSample{});
    search("host_mem.data", HostUseSample{}, kMemoryTag);
    search("host_network.data", HostUseSample{}, kNetworkTag);
  }

  template <class Sample>
  void search_series(const CaptureFolder& folder, std::string_view stem, const Column<Sample>& rows,
                     int64_t end_ns,
                     std::type_identity_t<std::function<bool(const Sample&)>> counts = {}) {
    // A sampler may be held up for a while, and a slice holds minutes of samples.
    constexpr int64_t kShortestSilenceNs = 1'000'000'000;
    if (!is_open_to_doubt(folder, stem)) return;
    std::optional<int64_t> last_ns;
    int64_t later_ns = 0, longest_gap_ns = 0;
    for (auto sample = rows.rbegin(); sample != rows.rend(); ++sample) {
      if (counts && !counts(*sample)) continue;
      if (!last_ns) last_ns = later_ns = sample->time_ns;
      if (*last_ns + kShortestSilenceNs > end_ns) return;
      longest_gap_ns = std::max(longest_gap_ns, later_ns - sample->time_ns);
      later_ns = sample->time_ns;
    }
    if (longest_gap_ns == 0 || (end_ns - *last_ns) / 10 < longest_gap_ns) return;
    missing_.push_back({folder.name, stem,
                        fmt::format("the samples end {:.1f} s before the job does",
                                    static_cast<double>(end_ns - *last_ns) / 1e9),
                        *last_ns});
  }

  const Capture& capture_;
  const LaunchIndex& index_;
  const Profile& profile_;
  const Calls& calls_;
  const Launches& launches_;
  const Tasks& tasks_;
  int64_t host_end_ns_ = INT64_MIN;  // The time of the host's last record.
  std::vector<StringId> kernel_types_;
  bool loads_graphs_;
  std::vector<MissingSlice> missing_;
};

}  // namespace

DeviceRecords::DeviceRecords(const Clock& clock, const DeviceData& data)
    : step_marks(data.step_marks.size()) {
  uint64_t ticks = 0;
  for (const RawCounters& record : data.task_counters) ticks = std::max(ticks, record.end_ticks);
  if (ticks != 0) last_counter_ns = clock.to_ns(ticks);
}

std::vector<MissingSlice> find_missing_slices(const Capture& capture, const LaunchIndex& index,
                                              const std::vector<DeviceRecords>& devices,
                                              const Profile& profile) {
  // Each source of a job that was killed ends somewhere else, and that is reported already.
  if (!capture.has_host_folder || !capture.host.session.end_ns) return {};
  return SliceSearch(capture, index, profile).search(devices);
}

void list_as_missing(std::vector<MissingSlice>& missing, Capture& capture) {
  for (MissingSlice& each : missing) {
    const auto device = std::ranges::find(capture.devices, each.folder, &CaptureFolder::name);
    CaptureFolder& folder = device == capture.devices.end() ? capture.host : *device;
    std::vector<SliceSeries>& all = folder.files[std::string(each.stem)];
    if (all.empty()) {
      // The whole source is gone, and with it the rest of its name.
      all.push_back({fmt::format("{}/data/*{}*", each.folder, each.stem), true});
    }
    // A graph's records are in the unaging series, which comes first.
    SliceSeries& series = each.is_of_graph ? all.front() : all.back();
    if (!series.slices.empty() && !series.slices.back().recorded_bytes) {
      each.evidence += "; or else the slice before it, which has no .done file, is cut short";
    }
    const uint64_t number = series.slices.empty() ? 0 : series.slices.back().number + 1;
    series.slices.push_back({.number = number});
    each.path = fmt::format("{}.slice_{}", series.path, number);
  }
}

void add_evidence(const std::vector<MissingSlice>& missing, Health& health) {
  for (const MissingSlice& each : missing) {
    const auto finding = std::ranges::find(health.findings, each.path, &Finding::path);
    if (finding == health.findings.end()) continue;
    finding->cause = "is missing, with its .done file: " + each.evidence;
  }
}

}  // namespace npuprof::inline read
