#include <absl/container/flat_hash_set.h>

#include <bitset>

#include "base/say.h"
#include "read/decode/sources.h"
#include "read/link/audit.h"
#include "read/link/slice_search.h"

namespace npuprof::inline read {
namespace {

class HostSearch : SliceSearch {
 public:
  explicit HostSearch(const SliceSearch& search) : SliceSearch(search) {}

  void search() {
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
  }

 private:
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
      add(capture_.host, kTaskTrackStem, first_ns,
          say("{} whose launches are not recorded, and tasks that match no launch",
              how_many(tail.count, "{} host calls")),
          is_of_graph);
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
    add(capture_.host, kTaskTrackStem, tasks_.start_ns[tail.first],
        say("{} without a launch, on streams whose earlier tasks have one",
            how_many(tail.count, "{} tasks")));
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
      add(capture_.host, stem, launches_.time_ns[tail.first], say(lack, how_many(tail.count, noun)),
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
    add(capture_.host, kApiStem, first_ns,
        say("{} that no recorded call launched", how_many(tail.count, "{} kernels")));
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
                          say("{} of one module's {} types of call have no name", unnamed.size(),
                              named.size() + unnamed.size())});
      return;
    }
  }

  // node_basic_info, tensor_info and node_attr_info.
  void search_operator_details() {
    if (capture_.options.is_level0()) return;
    search_host(kNodeBasicsStem, to_say("{} operators"), to_say("{} that no record describes"),
                false, [&](Row launch) {
                  if (!is_kernel(launch) || !is_in_operator_call(launch)) return Witness::kNone;
                  if (launches_.op[launch] != kNoRow) return Witness::kHasRecord;
                  // The row of a task that wraps subtasks follows theirs, and has no operator.
                  const bool may_wrap =
                      launch > 0 && launches_.call[launch - 1] == launches_.call[launch];
                  return may_wrap ? Witness::kNone : Witness::kLacksRecord;
                });
    search_detail("additional.tensor_info", to_say("{} without shapes"), &Operator::type,
                  [](const Operator& op) {
                    return op.inputs.shapes != StringId::kNotAvailable ||
                           op.outputs.shapes != StringId::kNotAvailable;
                  });
    search_detail("compact.node_attr_info", to_say("{} without attributes"), &Operator::name,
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
    search_host(stem, to_say("{} operators"), lack, false, [&](Row launch) {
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
    search_host(kContextsStem, to_say("{} tasks"), to_say("{} whose subtasks are not listed"), true,
                [&](Row launch) { return wrappers[launch]; });
  }

  // hccl_op_info and hccl_info.
  void search_collectives() {
    const Communication& all = profile_.communication;
    if (all.launches.empty()) return;
    Row latest = kNoRow;
    search_host("compact.hccl_op_info", to_say("{} collectives"), to_say("{} without a size"),
                false, [&](Row launch) {
                  const Row collective = transfer_of(launch).collective;
                  if (collective == kNoRow || std::exchange(latest, collective) == collective) {
                    return Witness::kNone;
                  }
                  return witness(all.launches[collective].relays >= 0);
                });
    if (capture_.options.is_level0()) return;
    search_host("additional.hccl_info", to_say("{} transfers"),
                to_say("{} that no record describes"), true, [&](Row launch) {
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
    add(capture_.host, kStem, first_ns,
        say("{} to or from the device without a size", how_many(tail.count, "{} transfers")));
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
      add(capture_.host, kMarksStem, device.marks[tail.first].time_ns,
          say("{} that the host does not name", how_many(tail.count, "{} device marks")));
    }
  }

  bool loads_graphs_ = std::ranges::any_of(calls_.kinds, &CallKind::loads_model);
};

}  // namespace

void search_host_sources(const SliceSearch& search) { HostSearch(search).search(); }

}  // namespace npuprof::inline read
