#include "read/link/call_tree.h"

namespace npuprof::inline read {
namespace {

// Real trees are four deep. The bound keeps the work per record constant whatever the input.
constexpr size_t kDeepestNesting = 20;

}  // namespace

CallTree::CallTree(const HostData& host) : host_(host) {
  std::vector<size_t> thread_of_signature;
  for (const CallSignature& signature : host.signatures) {
    thread_of_signature.push_back(
        thread_index_.try_emplace(signature.thread, thread_index_.size()).first->second);
  }
  threads_.resize(thread_index_.size());
  std::vector<size_t> calls_per_thread(threads_.size());
  for (const RawCall& call : host.calls) ++calls_per_thread[thread_of_signature[call.signature]];
  for (size_t index = 0; index < threads_.size(); ++index) {
    threads_[index].entries.reserve(calls_per_thread[index]);
  }
  for (Row call = 0; call < host.calls.size(); ++call) {
    add_call(call, threads_[thread_of_signature[host.calls[call].signature]]);
  }
  for (Thread& thread : threads_) {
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

CallTree::Thread* CallTree::find_thread(uint32_t id) {
  return recent_threads_.get(id, id, [&] {
    const auto found = thread_index_.find(id);
    return found == thread_index_.end() ? nullptr : &threads_[found->second];
  });
}

inline void CallTree::add_call(Row call, Thread& thread) {
  const uint64_t begin = begin_of(call);
  const uint64_t end = end_of(call);
  const uint16_t level = host_.signatures[host_.calls[call].signature].level;
  if (begin == end) return;
  if (level != kNodeLevel) {
    if (level != kAclLevel && level != kModelLevel && level != kCommunicationLevel) return;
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
  thread.entries.push_back({call, kNoRow, node});
  thread.path.push_back(index);
}

template <class Records, class Attach>
void CallTree::attach(const Records& records, bool prefers_inner_node, Attach attach_to) {
  struct Cursor {
    size_t outer = 0, inner = 0;
  };
  std::vector<Cursor> cursors(threads_.size());
  for (Row row = 0; row < records.size(); ++row) {
    Thread* const found = find_thread(records[row].thread);
    if (found == nullptr) continue;
    Thread& thread = *found;
    const Column<Row>& nodes = thread.nodes;
    const uint64_t ticks = records[row].ticks;
    auto& [outer, inner] = cursors[static_cast<size_t>(found - threads_.data())];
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
  Thread* const found = find_thread(thread_id);
  if (found == nullptr) return result;
  Thread& thread = *found;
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
    const uint16_t level = host_.signatures[host_.calls[entry.call].signature].level;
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
