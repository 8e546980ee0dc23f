#include "read/torch/allocations.h"

#include <algorithm>

#include "layout/torch_records.h"
#include "read/torch/pairing.h"

namespace npuprof::torch {
namespace {

// Names an allocation after the operator that made it, or that queued the launch which did.
class Blame {
 public:
  explicit Blame(const Recorded& recorded)
      : trace_(recorded.trace),
        tree_(recorded.tree.value()),
        threads_(trace_,
                 [](std::string_view name) {
                   return name != "empty_tensor" && name != "malloc_workspace";
                 }),
        is_library_kind_(kinds_where(trace_,
                                     [](std::string_view name) {
                                       return name.starts_with("aten") || name.starts_with("npu");
                                     })),
        dequeues_(trace_) {}

  StringId name_for(const AllocatorEvent& event) const {
    const Row op = operator_for(event);
    return op == kNoRow ? StringId::kEmpty : trace_.kind_of(op).name;
  }

 private:
  Row operator_for(const AllocatorEvent& event) const {
    const QueueSpan* dequeue = dequeues_.around(event.thread, {event.time_ns, event.time_ns});
    if (dequeue == nullptr) {
      Row op = threads_.latest(event.thread, event.time_ns);
      while (op != kNoRow && trace_.operators[op].end_ns < event.time_ns) op = tree_.parent(op);
      return op;
    }
    if (dequeue->enqueue == kNoRow) return kNoRow;
    const QueueSpan& enqueue = trace_.enqueues[dequeue->enqueue];
    Row op = threads_.latest(enqueue.thread, enqueue.end_ns);
    while (op != kNoRow && is_library_kind_[trace_.operators[op].kind] == 0) op = tree_.parent(op);
    return op;
  }

  const HostTrace& trace_;
  const OperatorTree& tree_;
  ThreadTrees threads_;
  std::vector<uint8_t> is_library_kind_;
  DequeueFinder dequeues_;
};

int64_t sum_of(int64_t framework_bytes, int64_t engine_bytes) {
  constexpr int64_t kMaxBytes = int64_t{1} << 62;
  return framework_bytes + std::clamp(engine_bytes, -kMaxBytes, kMaxBytes);
}

}  // namespace

Column<Block> follow_blocks(const Recorded& recorded) {
  const Column<AllocatorEvent>& events = recorded.trace.memory;
  Column<Block> blocks;
  if (events.empty()) return blocks;
  const Blame blame(recorded);
  absl::flat_hash_map<int64_t, Row> held;  // By address.
  for (Row row = 0; row < events.size(); ++row) {
    const AllocatorEvent& event = events[row];
    if (event.is_external) continue;
    if (event.event == MemoryRecord::kAllocate) {
      held[event.address] = static_cast<Row>(blocks.size());
      blocks.push_back({.allocated = row, .op_name = blame.name_for(event)});
      continue;
    }
    const auto found = held.find(event.address);
    if (found == held.end() || event.event > MemoryRecord::kDeactivate) continue;
    Block& block = blocks[found->second];
    Row& place = event.event == MemoryRecord::kFree ? block.freed : block.deactivated;
    // A repeat means that the next block's allocation was not recorded.
    const bool is_repeat = place != kNoRow;
    if (!is_repeat) place = row;
    if (is_repeat || (block.freed != kNoRow && block.deactivated != kNoRow)) held.erase(found);
  }
  return blocks;
}

Column<TotalsRow> merge_totals(const Recorded& recorded, std::span<const MemoryEvent> engine,
                               int64_t shift_ns) {
  const Column<AllocatorEvent>& events = recorded.trace.memory;
  Column<TotalsRow> rows;
  rows.reserve(2 * (events.size() + engine.size()));
  absl::flat_hash_map<int, TotalsRow> latest;  // By device.
  const auto latest_on = [&](int device) -> TotalsRow& {
    return latest.try_emplace(device, TotalsRow{kNoRow, kNoRow, TotalsRow::kBoth, false})
        .first->second;
  };
  for (Row own = 0, other = 0; own < events.size() || other < engine.size();) {
    const bool is_engines_turn =
        own == events.size() ||
        (other < engine.size() && engine[other].time_ns + shift_ns < events[own].time_ns);
    if (!is_engines_turn && events[own].is_workspace) {
      rows.push_back({own++, kNoRow, TotalsRow::kWorkspace, false});
      continue;
    }
    TotalsRow& both =
        latest_on(is_engines_turn ? engine[other].device_id : device_of(recorded, events[own]));
    both.is_engines_turn = is_engines_turn;
    if (is_engines_turn) {
      rows.push_back({kNoRow, both.engine = other++, TotalsRow::kEngine, true});
    } else {
      rows.push_back({both.framework = own++, kNoRow, TotalsRow::kFramework, false});
    }
    rows.push_back(both);
  }
  return rows;
}

Totals totals_of(const Recorded& recorded, std::span<const MemoryEvent> engine, int64_t shift_ns,
                 const TotalsRow& row) {
  Totals totals;
  if (row.framework != kNoRow) {
    const AllocatorEvent& event = recorded.trace.memory[row.framework];
    totals = {event.time_ns,      event.allocated_bytes, event.reserved_bytes,
              event.active_bytes, event.stream,          device_of(recorded, event)};
  }
  if (row.engine == kNoRow) return totals;
  const MemoryEvent& event = engine[row.engine];
  totals.allocated_bytes = sum_of(totals.allocated_bytes, event.allocated_bytes);
  totals.reserved_bytes = sum_of(totals.reserved_bytes, event.reserved_bytes);
  totals.device = event.device_id;
  if (row.is_engines_turn) {
    totals.time_ns = event.time_ns + shift_ns;
  } else if (totals.stream == 0) {
    totals.stream.reset();
  }
  return totals;
}

}  // namespace npuprof::torch
