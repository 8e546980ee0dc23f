#include "model/allocations.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "layout/memory_records.h"
#include "model/series.h"

namespace npuprof::inline model {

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

int64_t first_listed_ns(const Profile& profile, const Device& device) {
  return profile.dialect.summary.uses_script_memory_tables ? kEver : device.session.start_ns;
}

Text module_name(uint32_t module, bool as_script) {
  constexpr uint32_t kSpelledTwoWays = 74;
  if (as_script && module == kSpelledTwoWays) return "AML";
  const std::string_view name = module_names().find(module);
  if (!name.empty()) return Text(name);
  return as_script ? Text("other") : Text("Unknown");
}

}  // namespace npuprof::inline model
