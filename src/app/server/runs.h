// What stands for neighbouring slices, or readings, that are too narrow to be drawn one by one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "app/server/packed_slices.h"
#include "app/server/pyramid.h"
#include "model/trace/trace.h"

namespace npuprof::inline app::server {

struct SliceRun {
  int64_t start_ns, end_ns, busy_ns, longest_ns;
  uint32_t name;  // The name of the longest slice.
  uint32_t count;

  static SliceRun of(const IndexedSlice& slice) {
    const int64_t duration_ns = slice.end_ns - slice.start_ns;
    return {slice.start_ns, slice.end_ns, duration_ns, duration_ns, slice.name, 1};
  }
  // Does for a whole block what a pyramid's visit does leaf by leaf, only faster.
  static void add_block(const PackedSlices::Block& block, size_t rows, int grain_bits,
                        std::vector<SliceRun>& runs);
  void absorb(const SliceRun& later) {
    end_ns = later.end_ns;
    busy_ns += later.busy_ns;
    count += later.count;
    if (later.longest_ns <= longest_ns) return;
    longest_ns = later.longest_ns;
    name = later.name;
  }
};

struct ReadingRun {
  int64_t start_ns, end_ns;
  double least, most, last;

  static ReadingRun of(const Reading& each) {
    return {each.time_ns, each.time_ns, each.value, each.value, each.value};
  }
  void absorb(const ReadingRun& later) {
    end_ns = later.end_ns;
    least = std::min(least, later.least);
    most = std::max(most, later.most);
    last = later.last;
  }
};

using Lane = Pyramid<PackedSlices, SliceRun>;
using Series = Pyramid<Column<Reading>, ReadingRun>;

}  // namespace npuprof::inline app::server
