#pragma once

#include <absl/hash/hash.h>

#include <cstdint>
#include <string_view>

#include "base/row_index.h"
#include "base/text_arena.h"

namespace npuprof::inline read {

// The names that records refer to by their hash.
class Dictionary {
 public:
  void set(uint64_t hash, std::string_view name) {
    if (const Row row = row_of(hash); row == kNoRow) {
      entries_.push_back({hash, arena_.keep(name)});
      index_.add(spread(hash));
    } else if (entries_[row].name != name) {
      entries_[row].name = arena_.keep(name);
    }
  }

  // Returns kNoRow for an unknown hash.
  Row row_of(uint64_t hash) const {
    return index_.find(spread(hash), [&](Row row) { return entries_[row].hash == hash; });
  }
  bool contains(uint64_t hash) const { return row_of(hash) != kNoRow; }
  std::string_view name_at(Row row) const { return entries_[row].name; }
  std::string_view name_or(uint64_t hash, std::string_view otherwise) const {
    const Row row = row_of(hash);
    return row == kNoRow ? otherwise : name_at(row);
  }
  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    uint64_t hash;
    std::string_view name;
  };
  static uint32_t spread(uint64_t hash) {
    return static_cast<uint32_t>(absl::Hash<uint64_t>()(hash));
  }

  TextArena arena_;
  Column<Entry> entries_;
  RowIndex index_;
};

}  // namespace npuprof::inline read
