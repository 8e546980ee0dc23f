#include "read/link/names.h"

#include "layout/names.h"

namespace npuprof::inline read {

StringId Names::of_row(Row row) {
  std::optional<StringId>& id = ids_[row];
  if (!id) id = strings_.intern(host_.names.name_at(row));
  return *id;
}

StringId Names::of_item(uint64_t item) {
  const Row row = item == 0 ? kNoRow : host_.names.row_of(item);
  return row == kNoRow ? strings_.intern(std::to_string(item)) : of_row(row);
}

StringId Names::of_hash(uint64_t hash) {
  return recent_.get(hash, hash, [&] {
    if (hash != 0 && !host_.names.contains(hash)) unknown_hashes_.insert(hash);
    return of_item(hash);
  });
}

StringId Names::of_type(uint16_t level, uint64_t type) {
  const auto found = host_.type_names.find(std::pair(level, type));
  if (found != host_.type_names.end()) return strings_.intern(found->second);
  return strings_.intern(level == kRuntimeLevel ? well_known_task_type_names().name_or_number(type)
                                                : std::to_string(type));
}

}  // namespace npuprof::inline read
