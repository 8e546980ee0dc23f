#include "read/link/names.h"

#include "layout/names.h"

namespace npuprof::inline read {

StringId Names::of_item(uint64_t item) {
  const auto found = item == 0 ? host_.names.end() : host_.names.find(item);
  return strings_.intern(found == host_.names.end() ? std::to_string(item) : found->second);
}

StringId Names::of_hash(uint64_t hash) {
  const auto [entry, is_new] = by_hash_.try_emplace(hash);
  if (is_new) {
    entry->second = of_item(hash);
    if (hash != 0 && !host_.names.contains(hash)) ++unknown_hashes_;
  }
  return entry->second;
}

StringId Names::of_type(uint16_t level, uint64_t type) {
  const auto found = host_.type_names.find(std::pair(level, type));
  if (found != host_.type_names.end()) return strings_.intern(found->second);
  return strings_.intern(level == kRuntimeLevel ? well_known_task_type_names().name_or_number(type)
                                                : std::to_string(type));
}

}  // namespace npuprof::inline read
