#include "read/link/pairing.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/threads.h"

namespace npuprof {
namespace {

// With few ids, starts and ends come twice, alone, and far apart.
Column<TaskLog> random_logs(uint32_t seed, uint16_t ids) {
  std::mt19937 random(seed);
  Column<TaskLog> logs;
  for (uint64_t ticks = 0; ticks < 70'000; ++ticks) {
    const auto task = static_cast<uint16_t>(random() % ids);
    logs.push_back(make_log(ticks, {1, task}, 0, random() % 2 == 0));
  }
  return logs;
}

struct Pairs {
  std::vector<std::pair<uint64_t, uint64_t>> runs;
  uint64_t lone_ends = 0;
};

Pairs pair_by_the_rule(const Column<TaskLog>& logs) {
  Pairs pairs;
  std::map<uint16_t, size_t> running;
  for (const TaskLog& log : logs) {
    const uint16_t task = log.ids.task;
    if (log.is_end == 0) {
      running[task] = pairs.runs.size();
      pairs.runs.emplace_back(uint64_t{log.ticks}, UINT64_MAX);
    } else if (const auto start = running.extract(task)) {
      pairs.runs[start.mapped()].second = log.ticks;
    } else {
      ++pairs.lone_ends;
    }
  }
  return pairs;
}

TEST(Pairing, AnEndBelongsToTheLatestOpenStartOnAnyNumberOfThreads) {
  for (const uint16_t ids : {1, 3, 100, 30'000}) {
    const Column<TaskLog> logs = random_logs(ids, ids);
    const Pairs expected = pair_by_the_rule(logs);
    for (const int threads : {1, 4, 7}) {
      DeviceRuns device;
      device.scheduler = Scheduler::kHwts;
      ThreadPool(threads).run([&] { pair_starts_with_ends(logs, device); });
      std::vector<std::pair<uint64_t, uint64_t>> runs;
      for (const auto& run : device.runs) runs.emplace_back(run.start_ticks, run.end_ticks);
      EXPECT_TRUE(runs == expected.runs) << ids << " ids, " << threads << " threads";
      EXPECT_EQ(device.unpaired_logs, expected.lone_ends);
    }
  }
}

}  // namespace
}  // namespace npuprof
