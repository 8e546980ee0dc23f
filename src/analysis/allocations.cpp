#include "analysis/allocations.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>

namespace npuprof {

Column<Allocation> pair_allocations(const Column<MemoryEvent>& events) {
  Column<Allocation> allocations;
  absl::flat_hash_map<std::tuple<uint64_t, StringId, uint16_t>, Row> held;
  for (Row row = 0; row < events.size(); ++row) {
    const MemoryEvent& event = events[row];
    const std::tuple key(event.address, event.op_name, event.device_id);
    if (event.bytes > 0) {
      held[key] = static_cast<Row>(allocations.size());
      allocations.push_back({row, kNoRow});
    } else if (const auto found = held.find(key); event.bytes < 0 && found != held.end()) {
      allocations[found->second].released = row;
      held.erase(found);
    }
  }
  return allocations;
}

}  // namespace npuprof
