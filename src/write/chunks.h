#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/progress.h"

namespace npuprof::inline write {

// Formats items in chunks on all threads, and stores the chunks in order on one. Chunk bounds do
// not depend on the thread count, so neither does the output. Only a few chunks exist at a time,
// and each is used again: `format(begin, end, chunk)` gets it as `store(chunk)` left it.
template <class Chunk, class Format, class Store>
void write_in_chunks(size_t first, size_t last, size_t items_per_chunk, Progress& progress,
                     Format format, Store store) {
  constexpr size_t kMaxChunks = 16;
  const size_t count = (last - first + items_per_chunk - 1) / items_per_chunk;
  const auto threads = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
  std::vector<Chunk> chunks(std::min({count, 2 * threads, kMaxChunks}));
  const auto format_chunk = [&](size_t number) {
    const size_t begin = first + number * items_per_chunk;
    const size_t end = std::min(last, begin + items_per_chunk);
    Chunk& chunk = chunks[number % chunks.size()];
    format(begin, end, chunk);
    progress.advance(end - begin);
    return &chunk;
  };
  if (count <= 1) {
    if (count == 1) store(*format_chunk(0));
    return;
  }
  size_t next = 0;
  const auto take_number = [&](tbb::flow_control& flow) {
    if (next == count) flow.stop();
    return next++;
  };
  tbb::parallel_pipeline(
      chunks.size(),
      tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, take_number) &
          tbb::make_filter<size_t, Chunk*>(tbb::filter_mode::parallel, format_chunk) &
          tbb::make_filter<Chunk*, void>(tbb::filter_mode::serial_in_order,
                                         [&](Chunk* chunk) { store(*chunk); }));
}

}  // namespace npuprof::inline write
