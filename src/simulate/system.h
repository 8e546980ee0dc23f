// What the collector samples beside the job, with `--system` or `--sample-cores`. The load follows
// the job's steps.
#pragma once

#include <cstdint>
#include <random>

#include "simulate/rank.h"

namespace npuprof::simulate {

// The moments at which one rank is sampled.
class Sampler {
 public:
  explicit Sampler(Rank& sampled, int64_t first_ns = 500'000);

  // False once recording has ended.
  bool advance(int64_t end_ns);
  int64_t ns() const { return ns_; }
  int64_t interval_ns() const { return interval_ns_; }
  bool is_first() const { return index_ == 1; }
  uint64_t index() const { return index_ - 1; }
  // About `busy` during a step, and about a twentieth of that between steps.
  uint64_t level(uint64_t busy);
  // What builds up in one interval at about that rate.
  uint64_t amount(uint64_t per_millisecond) {
    return level(per_millisecond * static_cast<uint64_t>(interval_ns_ / 1000) / 1000);
  }

  const Chip& chip() const { return rank.recorder.chip(); }
  uint64_t uptime_ns() const {
    return static_cast<uint64_t>(rank.recorder.machine().uptime_ns(ns_));
  }
  uint64_t ticks() const { return rank.recorder.machine().device_ticks(ns_); }
  uint64_t micros_since_sync() const { return static_cast<uint64_t>(ns_ - kClockSyncNs) / 1000; }

  Rank& rank;

 private:
  std::mt19937_64 random_;
  int64_t interval_ns_, ns_;
  uint64_t index_ = 0;
  size_t step_ = 0;
};

// One sample of what the scheduler measures across the chip.
void sample_soc(Sampler& at);
// One of each source that only `--all-sources` adds.
void sample_power(Sampler& at);
void sample_pipes(Sampler& at);
void sample_ccu_channels(Sampler& at);

void sample_device(Rank& rank, int64_t end_ns);
void sample_cores(Rank& rank, int64_t end_ns);
void sample_processors(Rank& rank, int64_t end_ns);

}  // namespace npuprof::simulate
