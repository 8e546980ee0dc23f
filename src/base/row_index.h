#pragma once

#include <cstdint>

#include "base/column.h"

namespace npuprof::inline base {

// A hash table of row numbers, for values that a column holds. A capture can have a million
// distinct names or shapes. A map would keep a second copy of each, and hash them all anew to grow.
class RowIndex {
 public:
  // Returns kNoRow unless `is_it(row)` holds for a row with that hash.
  template <class IsIt>
  Row find(uint32_t hash, IsIt is_it) const {
    if (slots_.empty()) return kNoRow;
    size_t at = hash & mask();
    while (slots_[at].row != kNoRow && (slots_[at].hash != hash || !is_it(slots_[at].row)))
      at = (at + 1) & mask();
    return slots_[at].row;
  }

  // Returns the next row number.
  Row add(uint32_t hash) {
    if (4 * size_t{rows_} >= 3 * slots_.size()) grow();
    place({hash, rows_});
    return rows_++;
  }

  // Indexed by row.
  Column<uint32_t> hashes() const {
    Column<uint32_t> all(rows_);
    for (const Slot slot : slots_) {
      if (slot.row != kNoRow) all[slot.row] = slot.hash;
    }
    return all;
  }

  void prefetch(uint32_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[hash & mask()]);
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    Row row = kNoRow;
  };
  static constexpr size_t kFirstSlots = 64;

  size_t mask() const { return slots_.size() - 1; }
  void place(Slot slot) {
    size_t at = slot.hash & mask();
    while (slots_[at].row != kNoRow) at = (at + 1) & mask();
    slots_[at] = slot;
  }
  void grow() {
    Column<Slot> earlier(slots_.empty() ? kFirstSlots : 2 * slots_.size());
    earlier.swap(slots_);
    for (const Slot slot : earlier) {
      if (slot.row != kNoRow) place(slot);
    }
  }

  Column<Slot> slots_;
  Row rows_ = 0;
};

}  // namespace npuprof::inline base
