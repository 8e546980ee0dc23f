#include "base/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <string_view>
#include <utility>

namespace npuprof::inline base {
namespace {

struct PassTime {
  std::string_view name;
  int64_t wall_ns = 0, processor_ns = 0;
};

struct Timings {
  // Whoever takes this may write the passes.
  std::atomic<bool> may_begin = false;
  PassTime start;
  std::array<PassTime, 64> passes;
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
    pass = {spent.name, pass.wall_ns + spent.wall_ns, pass.processor_ns + spent.processor_ns};
    break;
  }
  timings().may_begin = true;
}

std::string describe_timings() {
  std::string text =
      fmt::format("{:>10}  {:>14}  {:>5}  Pass\n", "Wall (ms)", "Processor (ms)", "Cores");
  const auto add = [&](const PassTime& pass) {
    const auto wall_ms = static_cast<double>(pass.wall_ns) / 1e6,
               processor_ms = static_cast<double>(pass.processor_ns) / 1e6;
    text += fmt::format("{:10.1f}  {:14.1f}  {:5.2f}  {}\n", wall_ms, processor_ms,
                        processor_ms / std::max(wall_ms, 1e-3), pass.name);
  };
  const PassTime all = since(timings().start);
  PassTime rest{"all else", all.wall_ns, all.processor_ns};
  for (const PassTime& pass : timings().passes) {
    if (!pass.name.empty()) add(pass);
    rest = {rest.name, rest.wall_ns - pass.wall_ns, rest.processor_ns - pass.processor_ns};
  }
  add(rest);
  add(all);
  return text;
}

}  // namespace npuprof::inline base
