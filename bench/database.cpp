// Writes one table through our page writer and through libsqlite3. It needs libbenchmark-dev:
//
//   cmake --preset release -DNPUPROF_BENCHMARKS=ON
//   cmake --build build --target bench_database && build/bin/bench_database
#include "write/database.h"

#include <benchmark/benchmark.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include "tests/support/library_database.h"
#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

constexpr int64_t kRows = 1'000'000;

// The columns and magnitudes of an export's TASK table.
Table task_table() {
  Table table{.name = "TASK", .rows = kRows};
  for (const char* name : {"startNs", "endNs", "deviceId", "connectionId", "globalTaskId",
                           "globalPid", "taskType", "contextId", "streamId", "taskId", "modelId"}) {
    table.columns.push_back({name});
  }
  table.fill = [](size_t row, RowBuilder out) {
    const size_t start_ns = 1'780'000'000'000'000'000 + row * 25'000;
    out.add(start_ns, start_ns + row % 20'000, 0, row * 5, row, 82'442, 300 + row % 7, UINT32_MAX,
            2 + row % 3, row % 65'535, UINT32_MAX);
  };
  return table;
}

template <class Write>
void time_writer(benchmark::State& state, Write write) {
  const Table table = task_table();
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "task.db";
  while (state.KeepRunning()) {
    write(table, path);
    state.PauseTiming();
    state.counters["file_bytes"] = static_cast<double>(std::filesystem::file_size(path));
    std::filesystem::remove(path);
    state.ResumeTiming();
  }
  state.SetItemsProcessed(state.iterations() * kRows);
}

void page_writer(benchmark::State& state, int threads) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<size_t>(threads));
  time_writer(state, [](const Table& table, const std::filesystem::path& path) {
    OutputFile file(path);
    Progress progress;
    write_database({&table, 1}, file, progress);
    file.finish();
    file.publish();
  });
}

void library(benchmark::State& state) {
  time_writer(state, [](const Table& table, const std::filesystem::path& path) {
    LibraryDatabase(path).add(table);
  });
}

BENCHMARK_CAPTURE(page_writer, one_thread, 1)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(page_writer, all_threads, tbb::info::default_concurrency())
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(library)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace npuprof
