#include "read/link/call_tree.h"

#include <absl/container/flat_hash_set.h>
#include <tbb/parallel_for.h>

#include <span>

namespace npuprof::inline read {
namespace {

// Real trees are four deep. The bound keeps the work per record constant whatever the input.
constexpr size_t kDeepestNesting = 20;

}  // namespace

CountedCalls calls_that_may_launch(const HostData& host) {
  absl::flat_hash_set<uint32_t> threads;
  Recent<uint32_t, bool, 4> recent;
  for (const RawLaunch& launch : host.launches) {
    recent.get(launch.thread, launch.thread, [&] { return threads.insert(launch.thread).second; });
  }
  CountedCalls counted;
  for (const CallSignature& call : host.signatures) {
    const bool may_hold = call.level == kAclLevel || call.level == kModelLevel ||
                          call.level == kNodeLevel || call.level == kCommunicationLevel;
    counted.push_back(may_hold && threads.contains(call.thread) ? 1 : 0);
  }
  return counted;
}

std::vector<TickInterval> cut_between_calls(const HostData& host, const CountedCalls& counted,
                                            size_t calls_each) {
  const std::span calls(host.calls);
  const size_t blocks = (calls.size() + calls_each - 1) / calls_each;
  const auto calls_of = [&](size_t block) {
    return calls.subspan(block * calls_each,
                         std::min(calls_each, calls.size() - block * calls_each));
  };
  const auto end_of = [&](const RawCall& call) {
    return counted[call.signature] != 0 ? call.end_ticks : call.begin_ticks;
  };
  std::vector<uint64_t> last_ends(blocks);
  tbb::parallel_for(size_t{0}, blocks, [&](size_t block) {
    uint64_t last_end = 0;
    for (const RawCall& call : calls_of(block)) last_end = std::max(last_end, end_of(call));
    last_ends[block] = last_end;
  });
  std::vector<TickInterval> intervals = {{0, UINT64_MAX}};
  uint64_t busy_until = 0;
  for (size_t block = 1; block < blocks; ++block) {
    busy_until = std::max(busy_until, last_ends[block - 1]);
    for (const RawCall& call : calls_of(block)) {
      if (const uint64_t begin = call.begin_ticks; begin > busy_until) {
        intervals.back().last_ticks = begin - 1;
        intervals.push_back({begin, UINT64_MAX});
        break;
      }
      busy_until = std::max(busy_until, end_of(call));
    }
  }
  return intervals;
}

CallTree::CallTree(const HostData& host, const CountedCalls& counted, TickInterval interval)
    : host_(host), interval_(interval) {
  const ListRange calls =
      interval.rows_in(host.calls, [](const RawCall& call) { return call.begin_ticks; });
  for (Row call = calls.begin; call < calls.end; ++call) {
    const Row signature = host.calls[call].signature;
    if (counted[signature] != 0) add_call(call, host.signatures[signature]);
  }
  for (auto& [id, thread] : threads_) {
    for (const Row open : thread.path) {
      thread.entries[open].subtree_end = static_cast<Row>(thread.entries.size());
    }
    thread.path.clear();
  }

  // A collective's node call may hold the node call of the kernel that drives it.
  attach(host.node_basics, true, [](NodeDetails& node, Row row) {
    node.basics = row;
    if (node.first_basics == kNoRow) node.first_basics = row;
  });
  attach(host.node_attributes, false, [](NodeDetails& node, Row row) { node.attributes = row; });
  attach(host.node_contexts, false, [](NodeDetails& node, Row row) { node.contexts = row; });
  attach(host.node_tensors, false, [&](NodeDetails& node, Row row) {
    const auto& records = host.node_tensors;
    const bool continues = node.tensors != kNoRow &&
                           records[node.tensors].ticks == records[row].ticks &&
                           records[node.tensors].op_name == records[row].op_name;
    if (!continues) node.tensors = row;
  });
}

CallTree::Thread& CallTree::thread_of(uint32_t id) {
  return *recent_threads_.get(id, id, [&] { return &threads_[id]; });
}

inline void CallTree::add_call(Row call, const CallSignature& signature) {
  Thread& thread = thread_of(signature.thread);
  const uint64_t begin = begin_of(call);
  const uint64_t end = end_of(call);
  const uint16_t level = signature.level;
  if (begin == end) return;
  if (level != kNodeLevel) {
    uint64_t& busy_until = thread.busy_until[level == kAclLevel ? 0 : level == kModelLevel ? 1 : 2];
    if (begin <= busy_until) return;
    busy_until = end;
  }
  const auto index = static_cast<Row>(thread.entries.size());
  while (!thread.path.empty() && (end > end_of(thread.entries[thread.path.back()].call) ||
                                  thread.path.size() == kDeepestNesting)) {
    thread.entries[thread.path.back()].subtree_end = index;
    thread.path.pop_back();
  }
  Row node = kNoRow;
  if (level == kNodeLevel) {
    node = static_cast<Row>(thread.nodes.size());
    thread.nodes.push_back(call);
  }
  thread.entries.push_back({call, kNoRow, node, level});
  thread.path.push_back(index);
}

template <class Record, class Attach>
void CallTree::attach(const Column<Record>& records, bool prefers_inner_node, Attach attach_to) {
  for (auto& [id, thread] : threads_) thread.outer_node = thread.inner_node = 0;
  const ListRange rows = interval_.rows_in(records, &Record::ticks);
  for (Row row = rows.begin; row < rows.end; ++row) {
    Thread& thread = thread_of(records[row].thread);
    const Column<Row>& nodes = thread.nodes;
    const uint64_t ticks = records[row].ticks;
    size_t& outer = thread.outer_node;
    size_t& inner = thread.inner_node;
    while (outer < nodes.size() && end_of(nodes[outer]) < ticks) ++outer;
    if (outer == nodes.size() || begin_of(nodes[outer]) >= ticks) continue;
    inner = std::max(inner, outer + 1);
    while (inner < nodes.size() && end_of(nodes[inner]) < ticks) ++inner;
    const bool is_inner =
        prefers_inner_node && inner < nodes.size() && begin_of(nodes[inner]) <= ticks;
    thread.details.resize(nodes.size());
    attach_to(thread.details[is_inner ? inner : outer], row);
  }
}

CallPath CallTree::advance_to(uint32_t thread_id, uint64_t ticks) {
  CallPath result;
  Thread& thread = thread_of(thread_id);
  const Column<Entry>& entries = thread.entries;
  while (!thread.path.empty() && end_of(entries[thread.path.back()].call) < ticks) {
    thread.next = entries[thread.path.back()].subtree_end;
    thread.path.pop_back();
  }
  while (true) {
    const size_t limit =
        thread.path.empty() ? entries.size() : entries[thread.path.back()].subtree_end;
    while (thread.next < limit && end_of(entries[thread.next].call) < ticks) {
      thread.next = entries[thread.next].subtree_end;
    }
    if (thread.next >= limit || begin_of(entries[thread.next].call) >= ticks) break;
    thread.path.push_back(thread.next++);
  }
  for (const Row index : thread.path) {
    const Entry& entry = entries[index];
    const uint16_t level = entry.level;
    result.innermost = entry.call;
    if (level == kModelLevel) result.model = entry.call;
    if (level == kCommunicationLevel) result.communication = entry.call;
    if (level == kNodeLevel) {
      result.node = entry.call;
      if (!thread.details.empty()) result.details = thread.details[entry.node];
    }
  }
  return result;
}

}  // namespace npuprof::inline read
