// The blocks and totals of MindSpore's memory pool.
#pragma once

#include <cstdint>

#include "base/column.h"
#include "model/string_pool.h"
#include "read/mindspore/data_folder.h"

namespace npuprof::mindspore {

struct PoolState {
  int64_t time_ns;
  int64_t allocated_bytes, reserved_bytes;
};

struct Block {
  static constexpr int64_t kNever = -1;  // As the time of a release.
  PoolState allocation, release;         // Each just afterwards.
  int64_t bytes;
  uint64_t stream_pointer;
  StringId owner, device;
};

struct PoolSample {
  PoolState state;
  int64_t active_bytes;
};

struct PoolActivity {
  StringPool strings;
  Column<Block> blocks;        // By allocation.
  Column<PoolSample> samples;  // In time order.
};

PoolActivity read_pool_activity(DataFolder& files, uint32_t rank);

}  // namespace npuprof::mindspore
