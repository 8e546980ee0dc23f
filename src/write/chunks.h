#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/progress.h"
#include "model/table.h"

namespace npuprof::inline write {

// An operator's Python stack can make an item a hundred times as long as usual. This returns how
// many items go into a chunk so that it stays within a core's cache, going by a sample of them.
template <class BytesOf>
size_t items_per_chunk(size_t first, size_t last, size_t most, BytesOf bytes_of) {
  constexpr size_t kChunkBytes = 320 << 10, kSamples = 48, kFewest = 8;
  // A prime stride does not fall in step with the kernels of a layer.
  constexpr size_t kStride = 1'000'003;
  if (last - first <= kSamples) return most;
  size_t bytes = 1;
  for (size_t sample = 0; sample < kSamples; ++sample)
    bytes += bytes_of(first + sample * kStride % (last - first));
  return std::min(most, std::max(kFewest, kChunkBytes * kSamples / bytes));
}

inline size_t rows_per_chunk(const Table& table, size_t first, size_t last, size_t most_cells) {
  std::vector<Cell> cells(table.columns.size());
  return items_per_chunk(first, last, most_cells / cells.size() + 1, [&](size_t row) {
    fill_row(table, row, cells.data());
    size_t bytes = 0;
    for (const Cell& cell : cells) bytes += cell.text_size();
    return bytes;
  });
}

// Formats items in chunks on all threads, and stores the chunks in order on one. Chunk bounds do
// not depend on the thread count, so neither does the output. Only a few chunks exist at a time,
// and each is used again: `format(begin, end, chunk)` gets it as `store(chunk)` left it.
template <class Chunk, class Format, class Store>
void write_in_chunks(size_t first, size_t last, size_t per_chunk, Progress& progress, Format format,
                     Store store) {
  constexpr size_t kMaxChunks = 16;
  const size_t count = (last - first + per_chunk - 1) / per_chunk;
  const auto threads = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
  std::vector<Chunk> chunks(std::min({count, 2 * threads, kMaxChunks}));
  const auto format_chunk = [&](size_t number) {
    const size_t begin = first + number * per_chunk;
    const size_t end = std::min(last, begin + per_chunk);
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
