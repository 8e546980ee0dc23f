#include "base/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <string_view>
#include <utility>

namespace npuprof::inline base {
namespace {

struct PassTime {
  std::string_view name;
  int64_t wall_ns = 0, processor_ns = 0, busiest_ns = 0;
};

using ThreadTimes = std::map<std::string, int64_t>;  // Processor time, by thread id.

struct Timings {
  // Whoever takes this may write the passes.
  std::atomic<bool> may_begin = false;
  PassTime start;
  std::array<PassTime, 64> passes;
  ThreadTimes threads_at_begin;
};

Timings& timings() {
  static Timings all;
  return all;
}

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

ThreadTimes read_thread_times() {
  ThreadTimes times;
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored))
    std::ifstream(thread.path() / "schedstat") >> times[thread.path().filename()];
  return times;
}

int64_t busiest_thread_since(ThreadTimes& before) {
  int64_t busiest_ns = 0;
  for (const auto& [id, ns] : read_thread_times())
    busiest_ns = std::max(busiest_ns, ns - before[id]);
  return busiest_ns;
}

PassTime since(const PassTime& start) {
  return {start.name, read_clock(CLOCK_MONOTONIC) - start.wall_ns,
          read_clock(CLOCK_PROCESS_CPUTIME_ID) - start.processor_ns};
}

}  // namespace

void start_timings() {
  timings().start = since({"in all"});
  timings().may_begin = true;
}

void TimedPass::begin(const char* name) {
  if (!timings().may_begin.exchange(false)) return;
  timings().threads_at_begin = read_thread_times();
  const PassTime now = since({});
  name_ = name;
  wall_ns_ = now.wall_ns;
  processor_ns_ = now.processor_ns;
}

void TimedPass::end() {
  if (name_ == nullptr) return;
  const PassTime spent = since({std::exchange(name_, nullptr), wall_ns_, processor_ns_});
  for (PassTime& pass : timings().passes) {
    if (!pass.name.empty() && pass.name != spent.name) continue;
    pass = {spent.name, pass.wall_ns + spent.wall_ns, pass.processor_ns + spent.processor_ns,
            pass.busiest_ns + busiest_thread_since(timings().threads_at_begin)};
    break;
  }
  timings().may_begin = true;
}

std::string describe_timings() {
  std::string text = fmt::format("{:>10}  {:>14}  {:>5}  {:>19}  Pass\n", "Wall (ms)",
                                 "Processor (ms)", "Cores", "Busiest thread (ms)");
  const auto add = [&](const PassTime& pass) {
    const auto wall_ms = static_cast<double>(pass.wall_ns) / 1e6,
               processor_ms = static_cast<double>(pass.processor_ns) / 1e6;
    text += fmt::format("{:10.1f}  {:14.1f}  {:5.2f}  {:19.1f}  {}\n", wall_ms, processor_ms,
                        processor_ms / std::max(wall_ms, 1e-3),
                        static_cast<double>(pass.busiest_ns) / 1e6, pass.name);
  };
  PassTime all = since(timings().start);
  PassTime rest{"all else", all.wall_ns, all.processor_ns};
  for (const PassTime& pass : timings().passes) {
    if (!pass.name.empty()) add(pass);
    rest = {rest.name, rest.wall_ns - pass.wall_ns, rest.processor_ns - pass.processor_ns};
    all.busiest_ns += pass.busiest_ns;
  }
  // What lies between the passes counts as serial.
  rest.busiest_ns = std::min(rest.wall_ns, rest.processor_ns);
  all.busiest_ns += rest.busiest_ns;
  add(rest);
  add(all);
  return text;
}

}  // namespace npuprof::inline base
