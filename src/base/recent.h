#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace npuprof::inline base {

// Remembers recent answers of a slower lookup, one for each slot. A hit takes a few cycles, where
// a hash map takes dozens, and any keys at all cost no more than the lookup itself.
template <class Key, class Value, int SlotBits = 8>
class Recent {
 public:
  // `spread` is any number that follows from the key, and that differs between most keys.
  template <class LookUp>
  [[gnu::always_inline]] Value get(const Key& key, uint64_t spread, LookUp look_up) {
    auto& slot = slots_[spread * kGoldenRatio >> (64 - SlotBits)];
    if (slot && slot->first == key) [[likely]] {
      return slot->second;
    }
    const Value value = look_up();
    slot = {key, value};
    return value;
  }
  void clear() { slots_.fill(std::nullopt); }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

  std::array<std::optional<std::pair<Key, Value>>, size_t{1} << SlotBits> slots_;
};

}  // namespace npuprof::inline base
