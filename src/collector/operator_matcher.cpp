#include "collector/operator_matcher.h"

#include <npuprof/acl_prof.h>
#include <npuprof/msprof.h>

#include <algorithm>
#include <utility>

#include "collector/text.h"
#include "layout/graph_records.h"

namespace npuprof::collector {
namespace {

// Tasks that nobody has reported, such as the driver's own, would wait for ever.
constexpr size_t kMaxWaitingRuns = 1 << 18;
constexpr size_t kFewestSubtasksToPrune = 1 << 16;

template <class Record, class Take>
void for_each_record(std::string_view bytes, Take take) {
  for (; bytes.size() >= sizeof(Record); bytes.remove_prefix(sizeof(Record))) {
    const auto* start = reinterpret_cast<const std::byte*>(bytes.data());
    if (Record::kRecognise(start)) take(load<Record>(start));
  }
}

template <class Calls>
const typename Calls::value_type* call_around(const Calls& calls, typename Calls::key_type place) {
  const auto found = calls.lower_bound(place);
  const bool is_around = found != calls.end() && found->first.first == place.first &&
                         found->second.begin_ticks <= place.second;
  return is_around ? &*found : nullptr;
}

template <class Records, class Call, class Wanted>
const typename Records::mapped_type* first_within(const Records& records, const Call& call,
                                                  Wanted is_wanted) {
  const auto end = records.upper_bound(call.first);
  const auto found = std::find_if(records.lower_bound({call.first.first, call.second.begin_ticks}),
                                  end, [&](const auto& each) { return is_wanted(each.second); });
  return found == end ? nullptr : &found->second;
}

}  // namespace

void OperatorMatcher::take(std::string_view path, std::string_view bytes) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (path.starts_with("host/")) return take_from_host(name, bytes);
  const uint32_t device = to_number<uint32_t>(name.substr(name.rfind('.') + 1)).value_or(0);
  if (name.starts_with("stars_soc.data.")) {
    for_each_record<TaskLogRecord>(bytes, [&](const auto& log) { take_log(device, log); });
  } else if (name.starts_with("ts_track.data.")) {
    for_each_record<SchedulerRecord>(bytes,
                                     [&](const auto& record) { take_step_mark(device, record); });
  }
}

void OperatorMatcher::take_from_host(std::string_view name, std::string_view bytes) {
  const bool is_of_model = name.starts_with("unaging.");
  if (name.ends_with(".compact.task_track")) {
    // An eager launch takes the place of a model's that had its stream before.
    for_each_record<CompactRecord<TaskTrack>>(bytes, [&](const auto& record) {
      const TaskTrack track = record.payload;
      if (track.type == TaskTrack::kFlipType || track.type == TaskTrack::kMaintenanceType) return;
      launches_[{uint32_t{track.device}, uint16_t{track.stream}, uint16_t{track.task}}] = {
          {record.thread, record.ticks}, is_of_model};
    });
  } else if (name.ends_with(".compact.expand_stream_spec")) {
    for_each_record<CompactRecord<StreamSpec>>(bytes, [&](const auto& record) {
      has_expanded_streams_ = record.payload.is_expanded == 1;
    });
  } else if (name.ends_with(".additional.graph_id_map")) {
    for_each_record<AdditionalRecord<GraphName>>(bytes, [&](const auto& record) {
      const GraphName ids = record.payload;
      if (ids.graph != UINT32_MAX) graphs_[uint32_t{ids.model}] = ids.graph;
    });
  } else if (name == "unaging.api_event.data") {
    for_each_record<ApiRecord>(bytes, [&](const auto& record) { take_call(record); });
  } else if (name == "unaging.compact.node_basic_info") {
    for_each_record<CompactRecord<NodeBasicInfo>>(bytes, [&](const auto& record) {
      operators_.emplace(Place(record.thread, record.ticks), record.payload);
    });
  } else if (name == "unaging.additional.context_id_info") {
    // Eager launches send these too, so they are no news of a model.
    return for_each_record<AdditionalRecord<ContextIds>>(bytes, [&](const auto& record) {
      const ContextIds& info = record.payload;
      if (record.level != kNodeLevel || info.count > info.ids.size()) return;
      for (size_t index = 0; index < info.count; ++index) {
        const auto context = load<uint32_t>(&record.space[offsetof(ContextIds, ids) + 4 * index]);
        subtasks_.emplace(Place(record.thread, record.ticks), Subtask{info.op_name, context});
      }
    });
  }
  if (is_of_model) tried_ = 0;
}

std::optional<uint32_t> OperatorMatcher::graph_of(uint32_t model) const {
  const auto found = graphs_.find(model);
  return found == graphs_.end() ? std::nullopt : std::optional(found->second);
}

void OperatorMatcher::take_call(const ApiRecord& record) {
  const bool is_load = record.level == kModelLevel && record.type == MSPROF_REPORT_MODEL_LOAD_TYPE;
  const bool is_node = record.level == kNodeLevel && record.type == MSPROF_REPORT_NODE_LAUNCH_TYPE;
  uint64_t begin = record.begin_ticks;
  uint64_t end = record.end_ticks;
  if (end == ApiRecord::kEventMark) {
    if (!is_load) return;
    const auto [event, is_first] = open_loads_.try_emplace({record.thread, record.item}, begin);
    if (is_first) return;
    end = std::exchange(begin, event->second);
    open_loads_.erase(event);
  }
  if (begin > end || !(is_load || is_node)) return;
  (is_load ? loads_ : nodes_)[{record.thread, end}] = {begin, record.item};
}

void OperatorMatcher::take_log(uint32_t device, const TaskLogRecord& log) {
  const bool is_subtask =
      log.function == TaskLogRecord::kSubtaskStart || log.function == TaskLogRecord::kSubtaskEnd;
  const std::tuple key(device, join_id(log.ids), is_subtask ? log.context : -1,
                       is_subtask ? log.subtask_thread : -1);
  if (log.function == TaskLogRecord::kStart || log.function == TaskLogRecord::kSubtaskStart) {
    starts_[key] = log.ticks;
  } else if (is_subtask || log.function == TaskLogRecord::kEnd) {
    const auto start = starts_.extract(key);
    if (!start.empty() && start.mapped() <= log.ticks) {
      waiting_.push_back({device, log, start.mapped()});
    }
  }
}

void OperatorMatcher::take_step_mark(uint32_t device, const SchedulerRecord& record) {
  if (record.tag != SchedulerRecord::kStepMark) return;
  const SchedulerRecord::StepMark& mark = record.step_mark;
  if (mark.tag == kModelStartTag) model_starts_[{device, mark.model}] = record.ticks;
  if (mark.tag != kModelEndTag) return;
  const auto start = model_starts_.extract({device, mark.model});
  if (start.empty() || start.mapped() > record.ticks) return;
  named_.push_back({static_cast<uint32_t>(mark.model), ACL_SUBSCRIBE_OP, 0, hashes_.model_run_name,
                    hashes_.model_run_type, start.mapped(), record.ticks});
}

bool OperatorMatcher::settle(const Run& run) {
  const TaskLogRecord& log = run.end;
  const bool is_subtask = log.function == TaskLogRecord::kSubtaskEnd;
  const TaskIds ids =
      untangle(log.ids, has_expanded_streams_, is_subtask ? kCoreEntry : log.entry_type);
  const auto launch = launches_.find({run.device, ids.stream, ids.task});
  if (launch == launches_.end()) return false;
  if (!launch->second.is_of_model) return true;
  const auto* model = call_around(loads_, launch->second.place);
  if (model == nullptr) return false;
  // A model also has tasks that are no operators, such as the waits between its streams.
  const auto* node = call_around(nodes_, launch->second.place);
  const auto any = [](const auto& /*record*/) { return true; };
  const NodeBasicInfo* info = node == nullptr ? nullptr : first_within(operators_, *node, any);
  if (info == nullptr) return false;

  const NodeBasicInfo* subgraph = first_within(operators_, *node, [&](const auto& each) {
    return each.basics.op_type == hashes_.subgraph_type;
  });
  uint32_t flag = ACL_SUBSCRIBE_OP;
  if (is_subtask) {
    const Subtask* subtask = first_within(
        subtasks_, *node, [&](const Subtask& each) { return each.context == log.context; });
    if (subtask == nullptr) return true;
    const NodeBasicInfo* own = first_within(
        operators_, *node, [&](const auto& each) { return each.op_name == subtask->name; });
    if (own != nullptr) info = own;
    if (subgraph != nullptr) flag = ACL_SUBSCRIBE_OP_THREAD;
  } else if (subgraph != nullptr) {
    info = subgraph;
    flag = ACL_SUBSCRIBE_SUBGRAPH;
  } else if (first_within(subtasks_, *node, any) != nullptr) {
    return true;  // A mixed kernel is timed by its subtask, as in op_summary.
  }
  named_.push_back({static_cast<uint32_t>(model->second.item), flag,
                    is_subtask ? log.subtask_thread : 0U, info->op_name, info->basics.op_type,
                    run.start_ticks, log.ticks});
  return true;
}

// One that no launch call holds by its second pruning is of an eager launch.
void OperatorMatcher::prune_subtasks() {
  if (subtasks_.size() < subtasks_after_pruning_ + kFewestSubtasksToPrune) return;
  for (auto each = subtasks_.begin(); each != subtasks_.end();) {
    const bool is_old = std::exchange(each->second.has_seen_pruning, true);
    const bool is_stray = is_old && call_around(nodes_, each->first) == nullptr;
    each = is_stray ? subtasks_.erase(each) : std::next(each);
  }
  subtasks_after_pruning_ = subtasks_.size();
}

std::vector<OperatorRun> OperatorMatcher::match() {
  const auto untried = waiting_.begin() + static_cast<ptrdiff_t>(tried_);
  waiting_.erase(
      std::remove_if(untried, waiting_.end(), [&](const Run& run) { return settle(run); }),
      waiting_.end());
  while (waiting_.size() > kMaxWaitingRuns) waiting_.pop_front();
  tried_ = waiting_.size();
  prune_subtasks();
  return std::exchange(named_, {});
}

}  // namespace npuprof::collector
