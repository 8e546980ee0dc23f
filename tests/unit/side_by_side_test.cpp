#include "base/side_by_side.h"

#include <gtest/gtest.h>
#include <tbb/parallel_for.h>

#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/threads.h"

namespace npuprof {
namespace {

TEST(SideBySide, ConcludesInOrderAndKeepsToItsLimit) {
  std::vector<size_t> concluded, expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  std::atomic<size_t> under_way = 0, too_many = 0;
  ThreadPool(8).run([&] {
    run_side_by_side(expected.size(), 3, [&](size_t index) -> Conclusion {
      if (++under_way > 3) ++too_many;
      std::this_thread::yield();
      return [&, index] {
        concluded.push_back(index);
        --under_way;
      };
    });
  });
  EXPECT_EQ(concluded, expected);
  EXPECT_EQ(too_many, 0U);
}

TEST(SideBySide, AFailureDoesNotCutShortTheJobBesideIt) {
  constexpr size_t kRounds = 50, kItems = 1000;
  std::atomic<bool> has_begun = false, is_failing = false;
  std::atomic<size_t> items = 0;
  std::vector<size_t> concluded;
  const auto job = [&](size_t index) -> Conclusion {
    if (index == 0) {
      while (!has_begun) std::this_thread::yield();
      is_failing = true;
      throw Error("the disk is full");
    }
    has_begun = true;
    while (!is_failing) std::this_thread::yield();
    for (size_t round = 0; round < kRounds; ++round) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      tbb::parallel_for(size_t{0}, kItems, [&](size_t /*item*/) { ++items; });
    }
    return [&, index] { concluded.push_back(index); };
  };
  EXPECT_THROW(ThreadPool(4).run([&] { run_side_by_side(100, 2, job); }), Error);
  EXPECT_EQ(items, kRounds * kItems);
  EXPECT_EQ(concluded, std::vector<size_t>{1});
}

}  // namespace
}  // namespace npuprof
