// Host records carry no ids that tie them together: a record belongs to the calls that were under
// way on its thread at its time, start excluded and end included.
//
// Of API calls nested in each other at one level, only the outermost counts. Node calls, which
// stand for one operator each, all count, and own the records that describe that operator.
//
// Nothing reaches across a moment at which no call is under way. So the recording is cut into
// intervals at such moments, and each gets a small tree of its own, on any core.
#pragma once

#include <absl/container/node_hash_map.h>

#include <algorithm>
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

struct TickInterval {
  uint64_t first_ticks, last_ticks;

  // The rows that lie in the interval, of a column that is sorted by `ticks_of`.
  template <class Record, class TicksOf>
  ListRange rows_in(const Column<Record>& records, TicksOf ticks_of) const {
    const auto row_of = [&](auto place) { return static_cast<Row>(place - records.begin()); };
    return {row_of(std::ranges::lower_bound(records, first_ticks, {}, ticks_of)),
            row_of(std::ranges::upper_bound(records, last_ticks, {}, ticks_of))};
  }
};

// By call signature, whether such calls can hold a launch. Those of a thread that launches nothing
// cannot, and one of them may well wait for as long as the recording lasts.
using CountedCalls = std::vector<uint8_t>;
CountedCalls calls_that_may_launch(const HostData& host);

// The intervals cover all time, in order. Where the calls allow it, each has about `calls_each`.
std::vector<TickInterval> cut_between_calls(const HostData& host, const CountedCalls& counted,
                                            size_t calls_each);

class CallTree {
 public:
  CallTree(const HostData& host, const CountedCalls& counted, TickInterval interval);

  // `ticks` must lie in the interval, and for any one thread must not go back from use to use.
  CallPath advance_to(uint32_t thread, uint64_t ticks);

 private:
  struct Entry {
    Row call;
    Row subtree_end;  // The entry after this one's last descendant.
    Row node;         // Into Thread::nodes, for a node call.
    uint16_t level;
  };
  struct Thread {
    Column<Entry> entries;  // Parents before their children.
    Column<Row> nodes;
    Column<NodeDetails> details;  // As `nodes`, or empty if no record describes any.
    std::vector<Row> path;
    Row next = 0;
    size_t outer_node = 0, inner_node = 0;  // How far `attach` has come.
    std::array<uint64_t, 3> busy_until{};   // For the ACL, model and communication levels.
  };

  Thread& thread_of(uint32_t id);
  void add_call(Row call, const CallSignature& signature);
  template <class Record, class Attach>
  void attach(const Column<Record>& records, bool prefers_inner_node, Attach attach_to);
  uint64_t begin_of(Row call) const { return host_.calls[call].begin_ticks; }
  uint64_t end_of(Row call) const { return host_.calls[call].end_ticks; }

  const HostData& host_;
  TickInterval interval_;
  absl::node_hash_map<uint32_t, Thread> threads_;
  Recent<uint32_t, Thread*, 4> recent_threads_;
};

}  // namespace npuprof::inline read
