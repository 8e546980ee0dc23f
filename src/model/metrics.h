// Turns a core's hardware counters into the metrics of the group that the user asked for.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layout/chip.h"
#include "layout/device_records.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

// What one kind of core counted during one task, summed over its blocks.
struct CoreSample {
  uint64_t cycles = 0;
  double time_us = 0;
  double nominal_mhz = 0;
  std::array<uint64_t, kMaxCounters> counts{};
};

template <size_t Size>
std::array<uint64_t, kMaxCounters> all_counts(const std::array<uint64_t, Size>& recorded) {
  std::array<uint64_t, kMaxCounters> counts{};
  std::copy(recorded.begin(), recorded.end(), counts.begin());
  return counts;
}

enum class CoreKind : uint8_t { kCube, kVector, kCombined };

struct Metric {
  enum class Formula : uint8_t {
    kCoreTime,
    kCycles,
    kTotal,       // The weighted sum of the terms.
    kCycleShare,  // That sum per cycle.
    kBusyTime,    // That share of the core's time.
    kBandwidth,   // That sum is bits; GiB per second.
    kQuotient,    // The first term over the second.
  };
  struct Term {
    size_t slot;
    double weight;
  };

  StringId name{};  // In the database.
  std::string heading;
  CoreKind core = CoreKind::kCombined;
  bool is_in_summary = true;  // Summaries leave out units that this kind of core lacks.
  bool is_measurable = true;  // Otherwise summaries have the column, but no values.
  Formula formula = Formula::kTotal;
  std::vector<Term> terms;

  bool is_time() const { return formula == Formula::kCoreTime || formula == Formula::kBusyTime; }
  double evaluate(const CoreSample& sample) const;
};

// What sample.json says about one kind of core.
struct CounterSetup {
  std::string group;
  std::vector<uint32_t> events;  // In the order of a record's counters.
};

// A group that we do not know gives a column per raw event, as "Custom" does.
std::vector<Metric> make_metrics(const CounterSetup& setup, CoreKind core, CoreDesign design,
                                 bool script_metrics, StringPool& strings);

}  // namespace npuprof::inline model
