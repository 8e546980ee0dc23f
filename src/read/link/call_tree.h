// Host records carry no ids that tie them together: a record belongs to the calls that were under
// way on its thread at its time, start excluded and end included.
//
// Of API calls nested in each other at one level, only the outermost counts. Node calls, which
// stand for one operator each, all count, and own the records that describe that operator.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "base/recent.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

// Rows of HostData's node columns. Of several records of one kind, the last counts.
struct NodeDetails {
  Row basics = kNoRow, attributes = kNoRow, tensors = kNoRow, contexts = kNoRow;
  Row first_basics = kNoRow;
};

// The calls around one moment of one thread.
struct CallPath {
  Row innermost = kNoRow;
  Row model = kNoRow, node = kNoRow, communication = kNoRow;
  NodeDetails details;
};

class CallTree {
 public:
  explicit CallTree(const HostData& host);

  // For any one thread, `ticks` must not go back from one use to the next.
  CallPath advance_to(uint32_t thread, uint64_t ticks);

 private:
  struct Entry {
    Row call;
    Row subtree_end;  // The entry after this one's last descendant.
    Row node;         // Into Thread::nodes, for a node call.
  };
  struct Thread {
    Column<Entry> entries;  // Parents before their children.
    Column<Row> nodes;
    Column<NodeDetails> details;  // As `nodes`, or empty if no record describes any.
    std::vector<Row> path;
    Row next = 0;
    std::array<uint64_t, 3> busy_until{};  // For the ACL, model and communication levels.
  };

  Thread* find_thread(uint32_t id);
  void add_call(Row call, Thread& thread);
  template <class Records, class Attach>
  void attach(const Records& records, bool prefers_inner_node, Attach attach_to);
  uint64_t begin_of(Row call) const { return host_.calls[call].begin_ticks; }
  uint64_t end_of(Row call) const { return host_.calls[call].end_ticks; }

  const HostData& host_;
  absl::flat_hash_map<uint32_t, size_t> thread_index_;
  std::vector<Thread> threads_;
  Recent<uint32_t, Thread*, 4> recent_threads_;
};

}  // namespace npuprof::inline read
