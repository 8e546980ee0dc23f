#include "model/call_selection.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace npuprof::inline model {

CallSelection::CallSelection(const Calls& calls, int64_t start_ns,
                             const Column<int64_t>& deciding_time)
    : first_late_(static_cast<Row>(
          std::lower_bound(calls.start_ns.begin(), calls.start_ns.end(), start_ns) -
          calls.start_ns.begin())),
      end_(static_cast<Row>(calls.size())) {
  absl::flat_hash_map<uint32_t, int64_t> loading_until;  // By thread.
  for (Row row = 0; row < first_late_; ++row) {
    const CallKind& kind = calls.kind_of(row);
    int64_t& until = loading_until[kind.thread];
    if (kind.loads_model) until = std::max(until, calls.end_ns[row]);
    if (deciding_time[row] >= start_ns || deciding_time[row] <= until) early_.push_back(row);
  }
}

CallSelection CallSelection::all(const Calls& calls) { return {calls, INT64_MIN, calls.start_ns}; }

CallSelection CallSelection::ending_after(const Calls& calls, int64_t start_ns) {
  return {calls, start_ns, calls.end_ns};
}

CallSelection CallSelection::starting_after(const Calls& calls, int64_t start_ns) {
  return {calls, start_ns, calls.start_ns};
}

bool CallSelection::contains(Row call) const {
  return call >= first_late_ ? call < end_ : std::binary_search(early_.begin(), early_.end(), call);
}

}  // namespace npuprof::inline model
