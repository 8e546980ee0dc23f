// Events in time order under a tree of summaries. A window is answered by going down the tree only
// as far as a summary is wider than a pixel, so its cost follows the pixels and not the events.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/column.h"
#include "model/graphs.h"

namespace npuprof::inline app::server {

// Returns the first of `size` rows for which `is_before` is false.
template <class Predicate>
size_t first_row_not(size_t size, Predicate is_before) {
  size_t first = 0;
  for (size_t end = size; first < end;) {
    const size_t middle = first + (end - first) / 2;
    is_before(middle) ? first = middle + 1 : end = middle;
  }
  return first;
}

// A Run stands for consecutive leaves. It has `start_ns`, `end_ns`, `absorb(later_run)` and
// `Run::of(leaf)`. Leaves must not overlap. They are a Column, or PackedSlices, whose
// Run also has `count` and `add_block`.
template <class Leaves, class Run>
class Pyramid {
 public:
  static constexpr size_t kFanOut = 16;

  Pyramid() = default;
  explicit Pyramid(Leaves leaves) : leaves_(std::move(leaves)) {
    for (size_t level = 0; size_of(level) > 1; ++level) {
      Column<Run> above;
      above.reserve((size_of(level) + kFanOut - 1) / kFanOut);
      for (size_t first = 0; first < size_of(level); first += kFanOut) {
        with_siblings(level, first, [&](size_t count, auto run_at) {
          Run all = run_at(0);
          for (size_t at = 1; at < count; ++at) all.absorb(run_at(at));
          above.push_back(all);
        });
      }
      levels_.push_back(std::move(above));
    }
  }

  const Leaves& leaves() const { return leaves_; }
  // The pyramid must have at least one leaf.
  Run whole() const { return levels_.empty() ? Run::of(leaves_[0]) : levels_.back().front(); }

  // Visits what touches the window, in order. Leaves no wider than the grain that start in the same
  // grain of time come as one run, so there are at most two runs for each grain.
  template <class Visit>
  void visit(Interval window, int grain_bits, Visit visit_run) const {
    if (leaves_.size() == 0) return;
    thread_local std::vector<Run> runs;
    runs.clear();
    descend(levels_.size(), 0, window, grain_bits, runs);
    for (const Run& run : runs) visit_run(run);
  }

 private:
  static constexpr bool kIsPacked = requires { Leaves::kBlockRows; };

  size_t size_of(size_t level) const {
    return level == 0 ? leaves_.size() : levels_[level - 1].size();
  }

  // Calls `use(count, run_at)` for the children of one summary.
  template <class Use>
  void with_siblings(size_t level, size_t first, Use use) const {
    const size_t count = std::min(kFanOut, size_of(level) - first);
    if (level > 0) return use(count, [&](size_t at) { return levels_[level - 1][first + at]; });
    if constexpr (kIsPacked) {
      static_assert(Leaves::kBlockRows == kFanOut);
      use(count, [block = leaves_.block_at(first)](size_t at) { return Run::of(block[at]); });
    } else {
      use(count, [&](size_t at) { return Run::of(leaves_[first + at]); });
    }
  }

  void descend(size_t level, size_t first, Interval window, int grain_bits,
               std::vector<Run>& runs) const {
    with_siblings(level, first, [&](size_t count, auto run_at) {
      for (size_t at = 0; at < count; ++at) {
        const Run run = run_at(at);
        if (run.start_ns > window.end_ns) return;
        if (run.end_ns < window.start_ns) continue;
        const bool is_narrow = run.end_ns - run.start_ns <= int64_t{1} << grain_bits;
        if (level > 0 && !is_narrow) {
          if constexpr (kIsPacked) {
            if (level == 1 && run.start_ns >= window.start_ns && run.end_ns <= window.end_ns) {
              Run::add_block(leaves_.block_at((first + at) * kFanOut), run.count, grain_bits, runs);
              continue;
            }
          }
          descend(level - 1, (first + at) * kFanOut, window, grain_bits, runs);
        } else if (is_narrow && !runs.empty() &&
                   run.start_ns >> grain_bits == runs.back().start_ns >> grain_bits) {
          runs.back().absorb(run);
        } else {
          runs.push_back(run);
        }
      }
    });
  }

  Leaves leaves_;
  std::vector<Column<Run>> levels_;  // The finest level comes first.
};

}  // namespace npuprof::inline app::server
