#include "read/link/batches.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "layout/host_records.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

struct IssuedTask {
  uint64_t ticks;
  uint16_t stream, task;
  uint32_t batch;
};

// Hands out ids as a runtime does, and so knows each task's true batch.
void play_stream(uint16_t stream, Dice& dice, std::vector<IssuedTask>& tasks, Column<Flip>& flips) {
  uint64_t ticks = 0;
  uint32_t batch = 0;
  uint16_t next_id = 0;
  const auto issue = [&](uint64_t count) {
    for (; count > 0; --count) {
      tasks.push_back({ticks += 1 + dice.below(9), stream, next_id++, batch});
    }
  };
  for (uint64_t left = dice.below(5); left > 0; --left) {
    issue(dice.below(6));
    if (dice.one_in(3)) {
      flips.push_back({++ticks, stream, std::exchange(next_id, 0), kStreamDestroyed});
      ++batch;
      continue;
    }
    next_id = UINT16_MAX - 1;
    issue(2);
    ++batch;
    issue(dice.below(4));  // Other threads get in ahead of the flip.
    flips.push_back({++ticks, stream, next_id++, static_cast<uint16_t>(batch)});
  }
  issue(1 + dice.below(6));
}

RC_GTEST_PROP(BatchCounter, FindsTheBatchThatEachTaskWasIssuedIn, ()) {
  Dice dice;
  std::vector<IssuedTask> tasks;
  Column<Flip> flips;
  for (size_t stream = pick(1, 4); stream > 0; --stream) {
    play_stream(static_cast<uint16_t>(stream), dice, tasks, flips);
  }
  const auto by_ticks = [](const auto& a, const auto& b) { return a.ticks < b.ticks; };
  std::sort(tasks.begin(), tasks.end(), by_ticks);
  std::sort(flips.begin(), flips.end(), by_ticks);
  BatchCounter counter(flips);
  Column<uint32_t> batches(tasks.size(), UINT32_MAX);
  for (Row row = 0; row < tasks.size(); ++row) {
    counter.assign(row, tasks[row].stream, tasks[row].task, tasks[row].ticks, batches);
  }
  for (Row row = 0; row < tasks.size(); ++row) RC_ASSERT(batches[row] == tasks[row].batch);
}

// Stream 1 flips at ticks 10, 20 and so on, and has its last task at `ticks`.
BatchCounter counter_after(const std::vector<uint16_t>& flip_numbers, uint64_t ticks) {
  Column<Flip> flips;
  for (const uint16_t number : flip_numbers)
    flips.push_back({10 * flips.size() + 10, 1, 0, number});
  BatchCounter counter(flips);
  Column<uint32_t> batches(1);
  counter.assign(0, 1, 5, ticks, batches);
  return counter;
}

TEST(BatchCounter, SidesAgreeUnlessOneLostAFlipThatMatters) {
  EXPECT_TRUE(counter_after({1, 2}, 25).agrees_with(counter_after({1, 2}, 25), 1));
  EXPECT_TRUE(counter_after({1, 2}, 15).agrees_with(counter_after({1}, 15), 1));
  EXPECT_TRUE(counter_after({1}, 15).agrees_with(counter_after({}, 15), 2));
  EXPECT_FALSE(counter_after({1, 2}, 25).agrees_with(counter_after({1}, 25), 1));
  EXPECT_FALSE(counter_after({}, 15).agrees_with(counter_after({1}, 15), 1));
  EXPECT_FALSE(counter_after({1, 2}, 15).agrees_with(counter_after({2}, 15), 1));
}

}  // namespace
}  // namespace npuprof
