#include "app/server/runs.h"

#include <array>
#include <bit>
#include <utility>

namespace npuprof::inline app::server {

// Where a run ends cannot be predicted, so the first loop has no branch and only marks those
// places.
void SliceRun::add_block(const PackedSlices::Block& block, size_t rows, int grain_bits,
                         std::vector<SliceRun>& runs) {
  constexpr size_t kLastRow = PackedSlices::kBlockRows - 1;
  constexpr int kRowBits = std::bit_width(kLastRow);
  // Up to each row: the time in all, and the longest of its run, with that one's row in the low
  // bits.
  std::array<int64_t, kLastRow + 2> busy_before;
  std::array<int64_t, kLastRow + 1> longest;
  const int64_t grain_ns = int64_t{1} << grain_bits;
  int64_t before_ns = runs.empty() ? ~block[0].start_ns : runs.back().start_ns;
  int64_t best = 0, sum_ns = busy_before[0] = 0;
  uint32_t firsts = 0;
  for (size_t row = 0; row < rows; ++row) {
    const IndexedSlice slice = block[row];
    const int64_t duration_ns = slice.end_ns - slice.start_ns;
    const int64_t apart = (slice.start_ns ^ std::exchange(before_ns, slice.start_ns)) >> grain_bits;
    const uint32_t is_first = (apart | (grain_ns - duration_ns) >> 63) != 0 ? 1 : 0;
    firsts |= is_first << row;
    best = std::max(best & (int64_t{is_first} - 1),
                    duration_ns << kRowBits | static_cast<int64_t>(kLastRow - row));
    longest[row] = best;
    busy_before[row + 1] = sum_ns += duration_ns;
  }
  const auto run_of = [&](size_t first, size_t end) {
    return SliceRun{block[first].start_ns,
                    block[end - 1].end_ns,
                    busy_before[end] - busy_before[first],
                    longest[end - 1] >> kRowBits,
                    block[~longest[end - 1] & kLastRow].name,
                    static_cast<uint32_t>(end - first)};
  };
  firsts |= 1U << rows;
  size_t first = std::countr_zero(firsts);
  if (first > 0) runs.back().absorb(run_of(0, first));
  while ((firsts &= firsts - 1) != 0) {
    const size_t end = std::countr_zero(firsts);
    runs.emplace_back() = run_of(std::exchange(first, end), end);
  }
}

}  // namespace npuprof::inline app::server
