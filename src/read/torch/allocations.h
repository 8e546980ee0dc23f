// The life of each block of the framework's allocators, and the running totals beside those of the
// graph engine.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "model/memory.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

// Rows of HostTrace::memory. The later two are kNoRow where recording ended first.
struct Block {
  Row allocated, freed = kNoRow, deactivated = kNoRow;
  StringId op_name = StringId::kEmpty;
};

// In order of allocation.
Column<Block> follow_blocks(const Recorded& recorded);

// A capture of one device knows better which that is than the framework, which counts only those
// that the process may see.
inline int device_of(const Recorded& recorded, const AllocatorEvent& event) {
  const bool is_known = recorded.profile != nullptr && recorded.profile->devices.size() == 1;
  return is_known ? static_cast<int>(recorded.profile->devices.front().id) : event.device;
}

// A row of the memory records: an event of either side alone, or with the other side's totals.
struct TotalsRow {
  enum Component : uint8_t { kFramework, kWorkspace, kEngine, kBoth };

  Row framework, engine;  // Rows of each side's events, or kNoRow.
  Component component;
  bool is_engines_turn;
};

// In time order, with the engine's events shifted by that much.
Column<TotalsRow> merge_totals(const Recorded& recorded, std::span<const MemoryEvent> engine,
                               int64_t shift_ns);

struct Totals {
  int64_t time_ns = 0, allocated_bytes = 0, reserved_bytes = 0, active_bytes = 0;
  std::optional<int64_t> stream;
  int device = 0;
};
Totals totals_of(const Recorded& recorded, std::span<const MemoryEvent> engine, int64_t shift_ns,
                 const TotalsRow& row);

inline constexpr std::array<Text, 4> kComponentNames = {"PTA", "WORKSPACE", "GE", "PTA+GE"};

}  // namespace npuprof::torch
