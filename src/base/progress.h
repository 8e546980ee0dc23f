#pragma once

#include <atomic>
#include <cstdint>

namespace npuprof::inline base {

// How far one stage has come, in any unit. Workers add to it; a display may read it at any time.
class Progress {
 public:
  void expect(uint64_t units) { total_.fetch_add(units, std::memory_order_relaxed); }
  void advance(uint64_t units) { done_.fetch_add(units, std::memory_order_relaxed); }
  double fraction() const {
    const uint64_t total = total_.load(std::memory_order_relaxed);
    const uint64_t done = done_.load(std::memory_order_relaxed);
    if (total == 0) return 0;
    return done >= total ? 1 : static_cast<double>(done) / static_cast<double>(total);
  }

 private:
  std::atomic<uint64_t> total_ = 0;
  std::atomic<uint64_t> done_ = 0;
};

}  // namespace npuprof::inline base
