#include "read/link/launches.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <cassert>

#include "base/recent.h"
#include "base/resize.h"
#include "layout/names.h"
#include "read/decode/sources.h"
#include "read/link/graphs.h"
#include "read/link/key_order.h"

namespace npuprof::inline read {
namespace {

constexpr uint32_t kGraphCoreType = 6;
constexpr uint16_t kOtherDirection = 65535;
// An interval's tree then fits in a core's cache.
constexpr size_t kCallsPerInterval = 1 << 13;
// More would only wait for their turn to be added.
constexpr size_t kIntervalsAtOnce = 8;

// What follows from a launch's task type and kernel alone.
struct TaskTraits {
  StringId type{}, kernel_name{};
  bool computes_in_node = false;
  bool is_graph = false;
  bool may_have_subtasks = false;
  bool is_mixed = false;
  bool is_copy = false;
  StringId grid_dim{}, block_dim{};  // Of a SIMT kernel.
  std::string_view core_type;        // Empty unless it is a kernel even outside a node call.
  Row bare_operator = kNoRow;        // Filled on first use.
};

TaskTraits traits_of(const LaunchShape& shape, bool has_subtasks, Names& names) {
  TaskTraits traits;
  traits.type = names.of_type(kRuntimeLevel, shape.type);
  if (shape.kernel_name != 0) traits.kernel_name = names.of_hash(shape.kernel_name);
  const std::string_view type = names.strings().view(traits.type);
  if (type == "KERNEL_AICORE") traits.core_type = "AI_CORE";
  if (type == "KERNEL_AICPU") traits.core_type = "AI_CPU";
  if (type == "KERNEL_AIVEC" || type == "KERNEL_SIMT") traits.core_type = "AI_VECTOR_CORE";
  if (type == "KERNEL_MIX_AIC") traits.core_type = "MIX_AIC";
  if (type == "KERNEL_MIX_AIV") traits.core_type = "MIX_AIV";
  traits.is_graph = type == "FFTS_PLUS";
  traits.is_mixed = has_subtasks && traits.core_type.starts_with("MIX");
  traits.is_copy = type == "MEMCPY_ASYNC";
  traits.computes_in_node = type.starts_with("KERNEL") || type == "STARS_COMMON" || traits.is_graph;
  traits.may_have_subtasks =
      has_subtasks &&
      (traits.is_graph || (!traits.core_type.empty() && traits.core_type != "AI_CPU"));
  if (type == "KERNEL_SIMT" && shape.has_blocks) {
    const std::span sizes(shape.dimensions);
    traits.grid_dim = names.strings().intern(fmt::to_string(fmt::join(sizes.first(3), ",")));
    traits.block_dim = names.strings().intern(fmt::to_string(fmt::join(sizes.last(3), ",")));
  }
  return traits;
}

class LaunchLinker {
 public:
  LaunchLinker(const Capture& capture, const HostData& host, Names& names, Operators& operators,
               Profile& profile)
      : capture_(capture),
        host_(host),
        names_(names),
        operators_(operators),
        profile_(profile),
        describer_(host, names),
        collectives_(host, names, profile),
        captured_(host.graphs),
        has_wide_ids_(capture.chip.has_wide_ids()),
        is_level0_(capture.options.is_level0()),
        basics_are_unreliable_(host.node_basics.empty() ||
                               profile.health.is_damaged(kHostFolder, kNodeBasicsStem)),
        contexts_are_damaged_(profile.health.is_damaged(kHostFolder, kContextsStem)) {
    for (const LaunchShape& shape : host.launch_shapes)
      traits_.push_back(traits_of(shape, !has_wide_ids_, names));
    for (const CallKind& kind : profile.calls.kinds) {
      const StringPool& strings = profile.strings;
      stands_for_operator_.push_back(kind.level == kNodeLevel &&
                                     strings.view(kind.mode) != "step_info" &&
                                     !strings.view(kind.item).starts_with("Lccl"));
    }
    for (const RawCopy& copy : host.copies) copies_[{copy.thread, copy.ticks}] = copy.info;
    for (const GroupStreams& group : host.communication.group_streams) {
      serving_streams_.insert(static_cast<uint16_t>(group.kernel_stream));
    }
  }

  LaunchIndex link() && {
    assert(std::ranges::is_sorted(host_.launches, {}, &RawLaunch::ticks));
    std::vector<TickInterval> intervals;
    tbb::parallel_invoke([&] { batches_ = count_batches(); },
                         [&] {
                           counted_calls_ = calls_that_may_launch(host_);
                           intervals = cut_between_calls(host_, counted_calls_, kCallsPerInterval);
                         });
    reserve();
    // Operators and strings get their numbers as they are added, so that part goes in order.
    using Placed = Column<Pending>;
    using Mode = tbb::filter_mode;
    size_t next = 0;
    const auto take = [&](tbb::flow_control& control) {
      if (next == intervals.size()) control.stop();
      return next++;
    };
    const auto place = [&](size_t index) { return place_in_calls(intervals[index]); };
    const auto add_all = [&](const Placed& placed) {
      for (const Pending& pending : placed) add_launch(pending);
    };
    tbb::parallel_pipeline(kIntervalsAtOnce,
                           tbb::make_filter<void, size_t>(Mode::serial_in_order, take) &
                               tbb::make_filter<size_t, Placed>(Mode::parallel, place) &
                               tbb::make_filter<Placed, void>(Mode::serial_in_order, add_all));
    assert(have_same_size(profile_.launches.columns()));
    return std::move(index_);
  }

 private:
  struct Pending {
    const RawLaunch& launch;
    int64_t time_ns;
    uint32_t batch, model;
    CallPath path;
    bool is_operator;
  };

  Column<Pending> place_in_calls(TickInterval interval) const {
    const ListRange rows = interval.rows_in(host_.launches, &RawLaunch::ticks);
    Column<Pending> placed;
    if (rows.begin == rows.end) return placed;
    placed.reserve(rows.end - rows.begin);
    CallTree tree(host_, counted_calls_, interval);
    for (Row row = rows.begin; row < rows.end; ++row) {
      const RawLaunch& launch = host_.launches[row];
      const CallPath path = tree.advance_to(launch.thread, launch.ticks);
      const TaskTraits& traits = traits_[launch.shape];
      const bool is_operator = path.node != kNoRow && traits.computes_in_node &&
                               stands_for_operator_[host_.calls[path.node].signature] != 0 &&
                               !(traits.is_graph && path.communication != kNoRow);
      const uint32_t model = path.model == kNoRow ? captured_.model_of(launch)
                                                  : static_cast<uint32_t>(item_of(path.model));
      placed.push_back({launch, capture_.host.clock.to_ns(launch.ticks), batches_[row], model, path,
                        is_operator});
    }
    return placed;
  }

  void add_launch(const Pending& pending) {
    if (pending.path.communication != kNoRow && pending.path.node != kNoRow) {
      add_collective_launch(pending);
    } else if (pending.is_operator) {
      add_operator_launch(pending);
    } else {
      add_other_launch(pending);
    }
  }

  DeviceLaunches& device_of(const RawLaunch& launch) {
    return *recent_devices_.get(launch.device, launch.device,
                                [&] { return &index_.devices[launch.device]; });
  }

  Column<uint32_t> count_batches() {
    Column<uint32_t> batches(host_.launches.size());
    if (has_wide_ids_) {
      std::fill(batches.begin(), batches.end(), 0);
      for (const RawLaunch& launch : host_.launches) {
        device_of(launch).streams.try_emplace(launch.wide_task(), launch.stream);
      }
      return batches;
    }
    if (capture_.reports_flips) {
      for (const auto& [device, flips] : host_.flips) {
        index_.devices[device].batches = BatchCounter(flips);
      }
    }
    for (Row row = 0; row < batches.size(); ++row) {
      const RawLaunch& launch = host_.launches[row];
      device_of(launch).batches.assign(row, launch.stream, launch.task, launch.ticks, batches);
      if (!capture_.reports_flips) batches[row] = launch.batch;
    }
    return batches;
  }

  void reserve() {
    const size_t most =
        host_.launches.size() + host_.context_lists.size() + host_.communication.transfers.size();
    operators_.reserve(host_.node_basics.size());
    Launches& out = profile_.launches;
    const auto reserve_all = [&](auto&... columns) { (columns.reserve(most), ...); };
    std::apply(reserve_all, out.columns());
    if (index_.devices.size() == 1) reserve_all(index_.devices.begin()->second.keys);
  }

  void add(const Pending& pending, uint32_t context, Row call, Row op) {
    const RawLaunch& launch = pending.launch;
    if (op != kNoRow && !serving_streams_.empty() && serving_streams_.contains(launch.stream)) {
      Operator serving = operators_[op];
      serving.serves_collectives = true;
      op = operators_.add(serving);
    }
    if (traits_[launch.shape].is_copy && !copies_.empty()) add_copy(launch);
    Launches& out = profile_.launches;
    const TaskIds ids =
        has_wide_ids_ ? split_id(launch.wide_task()) : TaskIds{launch.stream, launch.task};
    device_of(launch).keys.push_back(
        {task_key(ids.stream, ids.task, context), pending.batch, static_cast<Row>(out.size())});
    out.time_ns.push_back(pending.time_ns);
    out.thread.push_back(launch.thread);
    out.model.push_back(pending.model);
    out.type.push_back(traits_[launch.shape].type);
    out.kernel_name.push_back(traits_[launch.shape].kernel_name);
    out.call.push_back(call);
    out.op.push_back(op);
  }

  void take_blocks(Row shape_row, Operator& op) const {
    const LaunchShape& shape = host_.launch_shapes[shape_row];
    op.grid_dim = traits_[shape_row].grid_dim;
    op.block_dim = traits_[shape_row].block_dim;
    if (!shape.has_blocks || op.grid_dim != StringId::kNotAvailable) return;
    op.blocks = shape.blocks;
    op.partner_blocks = op.blocks * shape.partner_ratio;
  }

  uint64_t item_of(Row call) const { return host_.signatures[host_.calls[call].signature].item; }

  void add_operator_launch(const Pending& pending) {
    const CallPath& path = pending.path;
    const TaskTraits& traits = traits_[pending.launch.shape];
    const Row op = node_operator(pending);
    const Row contexts = traits.may_have_subtasks ? path.details.contexts : kNoRow;
    if (contexts != kNoRow) {
      const ListRange ids = host_.node_contexts[contexts].detail;
      for (Row id = ids.begin; id < ids.end; ++id) {
        add(pending, host_.context_lists[id], path.node, op);
      }
      add(pending, kNoContext, path.node, kNoRow);
    } else if (traits.is_mixed && contexts_are_damaged_) {
      add(pending, 0, path.node, op);
      add(pending, kNoContext, path.node, kNoRow);
    } else {
      add(pending, kNoContext, path.node, op);
    }
  }

  // A kernel inside a collective is an operator too.
  void add_collective_launch(const Pending& pending) {
    const Row op = pending.is_operator ? collective_kernel(pending) : kNoRow;
    const auto parts = collectives_.parts_of(pending.path, pending.model);
    for (const auto& [context, transfer] : parts) {
      index_.transfers.resize(profile_.launches.size());
      index_.transfers.push_back(transfer);
      add(pending, context, pending.path.node, op);
    }
    if (parts.empty() || parts.back().context != kNoContext) {
      add(pending, kNoContext, pending.path.node, kNoRow);
    }
  }

  Row collective_kernel(const Pending& pending) {
    const NodeDetails& node = pending.path.details;
    const std::string_view core_type = traits_[pending.launch.shape].core_type;
    Operator op = !is_level0_ && node.basics != kNoRow ? describer_.describe(node) : Operator{};
    op.name = names_.of_hash(item_of(pending.path.communication));
    if (!is_level0_ && (core_type == "AI_CPU" || core_type == "AI_CORE")) {
      op.core_type =
          profile_.strings.intern(core_type == "AI_CPU" ? "HCCL_AI_CPU" : "COMMUNICATION");
    }
    take_blocks(pending.launch.shape, op);
    return operators_.add(op);
  }

  Row node_operator(const Pending& pending) {
    const NodeDetails& node = pending.path.details;
    if (node.basics != kNoRow &&
        host_.node_basics[node.basics].detail.recorded.core_type == kGraphCoreType) {
      return kNoRow;  // The record stands for a whole graph of operators.
    }
    if (is_level0_ || node.basics == kNoRow) {
      if (!is_level0_ && !basics_are_unreliable_) return kNoRow;
      index_.lacks_node_basics |= !is_level0_ && host_.node_basics.empty();
      return named_operator(operator_name(pending), pending.launch.shape);
    }
    Operator op = describer_.describe(node);
    // A collective that an AI CPU kernel carries out by itself.
    if (traits_[pending.launch.shape].core_type == "AI_CPU" &&
        profile_.strings.view(op.core_type) == "COMMUNICATION") {
      op.core_type = profile_.strings.intern("AI_CPU");
    }
    take_blocks(pending.launch.shape, op);
    return operators_.add(op);
  }

  Row named_operator(uint64_t name, Row shape) {
    return recent_operators_.get({name, shape}, name + shape, [&] {
      Operator op{.name = names_.of_hash(name)};
      take_blocks(shape, op);
      return operators_.add(op);
    });
  }

  uint64_t operator_name(const Pending& pending) const {
    const NodeDetails& node = pending.path.details;
    if (node.first_basics != kNoRow) return host_.node_basics[node.first_basics].op_name;
    if (node.attributes != kNoRow) return host_.node_attributes[node.attributes].op_name;
    if (node.tensors != kNoRow) return host_.node_tensors[node.tensors].op_name;
    if (node.contexts != kNoRow) return host_.node_contexts[node.contexts].op_name;
    return item_of(pending.path.node);
  }

  // Not an operator's task, though it may be a kernel that a program launched by itself.
  void add_other_launch(const Pending& pending) {
    const CallPath& path = pending.path;
    TaskTraits& traits = traits_[pending.launch.shape];
    const LaunchShape& shape = host_.launch_shapes[pending.launch.shape];
    if (traits.bare_operator == kNoRow && !traits.core_type.empty() && shape.kernel_name != 0) {
      Operator op{.name = traits.kernel_name};
      if (!is_level0_) {
        op.type = op.name;
        op.core_type = profile_.strings.intern(traits.core_type);
      }
      take_blocks(pending.launch.shape, op);
      traits.bare_operator = operators_.add(op);
    }
    Row op = traits.bare_operator;
    const auto* captured =
        traits.core_type.empty() ? nullptr : captured_.operator_of(pending.launch, has_wide_ids_);
    if (captured != nullptr) {
      Operator described = describer_.describe(*captured);
      if (is_level0_) described = {.name = described.name};
      take_blocks(pending.launch.shape, described);
      op = operators_.add(described);
    }
    add(pending, traits.is_mixed ? 0 : kNoContext, path.innermost, op);
  }

  // A large copy is split over several tasks, which share its time stamp.
  void add_copy(const RawLaunch& launch) {
    Copy copy{static_cast<Row>(profile_.launches.size()), kOtherDirection, 0};
    const auto found = copies_.find(std::pair(launch.thread, launch.ticks));
    if (found != copies_.end() && found->second.bytes > 0) {
      CopyInfo& rest = found->second;
      copy.bytes = std::min(uint64_t{rest.bytes}, uint64_t{rest.bytes_per_task});
      rest.bytes -= copy.bytes;
      if (!copy_direction_names().find(rest.direction).empty()) copy.direction = rest.direction;
    }
    profile_.copies.push_back(copy);
  }

  const Capture& capture_;
  const HostData& host_;
  Names& names_;
  Operators& operators_;
  Profile& profile_;
  CountedCalls counted_calls_;
  Column<uint32_t> batches_;  // By raw launch.
  NodeDescriber describer_;
  CollectiveDescriber collectives_;
  CapturedGraphs captured_;
  bool has_wide_ids_, is_level0_, basics_are_unreliable_, contexts_are_damaged_;
  std::vector<TaskTraits> traits_;            // By launch shape.
  std::vector<uint8_t> stands_for_operator_;  // By call signature.
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, CopyInfo> copies_;
  absl::flat_hash_set<uint16_t> serving_streams_;
  LaunchIndex index_;
  Recent<uint16_t, DeviceLaunches*, 4> recent_devices_;
  Recent<std::pair<uint64_t, Row>, Row> recent_operators_;
};

}  // namespace

LaunchIndex link_launches(const Capture& capture, const HostData& host, Names& names,
                          Operators& operators, Profile& profile) {
  return LaunchLinker(capture, host, names, operators, profile).link();
}

}  // namespace npuprof::inline read
