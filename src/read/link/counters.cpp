// The cores report hardware (PMU) counters in records of their own, apart from the log of tasks. A
// record has its task's ids, but ids are used again, so the record's end time picks the run. Chips
// before STARS give no time, and their records go to the kernels with those ids in turn.
//
// A mixed kernel runs on both cube and vector cores. Its task record covers the leading kind of
// core, and partner records add the other kind. Where a record gives cycles but no duration, the
// core time follows from the cycles, the frequency at that moment and the number of blocks.
#include "read/link/counters.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cassert>
#include <cmath>

#include "model/kernel_turns.h"
#include "model/sample_rows.h"
#include "model/sampled.h"

namespace npuprof::inline read {
namespace {

class CounterLinker {
 public:
  CounterLinker(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                const DeviceData& data, const Operators& operators, Profile& profile)
      : dialect_(capture.dialect.device),
        has_vector_cores_(capture.chip.has_separate_vector_cores),
        cores_(capture.devices[device_index].cores),
        first_task_(profile.devices[device_index].first_task),
        runs_(runs),
        finder_(runs.runs),
        operators_(operators),
        profile_(profile) {
    if (!capture.chip.has_stars()) {
      turns_.emplace(profile.tasks, profile.devices[device_index],
                     [&](Row task) { return runs_on_core(task); });
    }
    const PowerSeries* log = &data.frequency_log;
    if (!*log && dialect_.core_time_follows_power_info) {
      log = &data.power_info[PowerRecord::kCoreMhz];
    }
    // A log that claims 0 Hz is not trusted at all.
    if (*log && std::none_of((*log)->begin(), (*log)->end(),
                             [](const PowerChange& change) { return change.value == 0; })) {
      frequencies_ = **log;
      assert(std::ranges::is_sorted(frequencies_, {}, &PowerChange::ticks));
    }
  }

  void add_task_record(const RawCounters& record) {
    if (record.overflowed && dialect_.drops_overflowed_counters) return;
    const Row task = find_task(record);
    if (task == kNoRow || profile_.tasks.counters[task] != kNoRow) return;
    const bool on_vector = has_vector_cores_ && record.is_led_by_vector;
    CoreSample sample{record.cycles, 0, cores_.nominal_mhz, record.counts};
    const double mhz = mhz_at(record.end_ticks);
    if (runs_.has_wide_ids()) {
      sample.time_us = span_us(record);
    } else if (runs_.scheduler == Scheduler::kFirmware) {
      // The 310's bandwidths are of all its cores together.
      sample.time_us = exact_core_time_us(sample.cycles, record.blocks, false, mhz);
      sample.nominal_mhz =
          sample.time_us == 0 ? 0 : static_cast<double>(sample.cycles) / sample.time_us;
    } else {
      sample.time_us = core_time_us(sample.cycles, operator_of(task).blocks,
                                    on_vector || (turns_ && record.ran_on_vector), mhz);
    }
    TaskCounters counters;
    (on_vector ? counters.vector : counters.cube) = add_sample(sample);
    profile_.tasks.counters[task] = static_cast<Row>(profile_.task_counters.size());
    profile_.task_counters.push_back(counters);
    if (record.is_mixed && has_vector_cores_ && partner_records(task) > 0) {
      partners_[task] = {.mhz = mhz};
    }
  }

  void add_partner_record(const RawCounters& record) {
    if (partners_.empty()) return;
    const auto found = partners_.find(find_task(record));
    if (found == partners_.end()) return;
    auto& [task, partner] = *found;
    const uint32_t blocks = partner_records(task);
    if (partner.blocks_seen == blocks) return;
    TaskCounters& counters = profile_.task_counters[profile_.tasks.counters[task]];
    Row& row = record.ran_on_vector ? counters.vector : counters.cube;
    if (row == 0) row = add_sample({.nominal_mhz = cores_.nominal_mhz});
    ++partner.blocks_seen;
    CoreSample& sample = profile_.core_samples[row];
    sample.cycles += record.cycles;
    for (size_t slot = 0; slot < sample.counts.size(); ++slot)
      sample.counts[slot] += record.counts[slot];
    sample.time_us = runs_.has_wide_ids()
                         ? span_us(record)
                         : core_time_us(sample.cycles, blocks, record.ran_on_vector, partner.mhz);
  }

 private:
  struct Partner {
    double mhz;
    uint32_t blocks_seen = 0;
  };

  // The 950 sums a partner's blocks itself, and times each kind of core.
  uint32_t partner_records(Row task) const {
    return runs_.has_wide_ids() ? 1 : operator_of(task).partner_blocks;
  }
  double span_us(const RawCounters& record) const {
    return round_to_hundredths(runs_.clock.duration_ns(record.span_ticks) / 1e3);
  }

  bool runs_on_core(Row task) const {
    const uint8_t type = runs_.types[task - first_task_];
    return type == kCoreEntry || type == kVectorEntry ||
           (type == kUntypedEntry && profile_.tasks.op[task] != kNoRow);
  }

  Row find_task(const RawCounters& record) {
    if (turns_) return turns_->take(runs_.stream_of(record.ids.stream), record.ids.task);
    const Row run = finder_.find(runs_.ids_of(record.ids), record.context, record.end_ticks,
                                 dialect_.matches_counters_outside_task);
    return run == kNoRow ? kNoRow : first_task_ + run;
  }

  const Operator& operator_of(Row task) const {
    static const Operator unknown;
    const Row op = profile_.tasks.op[task];
    return op == kNoRow ? unknown : operators_[op];
  }

  Row add_sample(const CoreSample& sample) {
    profile_.core_samples.push_back(sample);
    return static_cast<Row>(profile_.core_samples.size() - 1);
  }

  double mhz_at(uint64_t ticks) const {
    const auto later = std::partition_point(frequencies_.begin(), frequencies_.end(),
                                            [&](const auto& each) { return each.ticks <= ticks; });
    return later == frequencies_.begin() ? cores_.nominal_mhz : std::prev(later)->value;
  }

  // Cycles are summed over all blocks, and blocks run in waves of as many as there are cores.
  double exact_core_time_us(uint64_t cycles, uint64_t blocks, bool on_vector, double mhz) const {
    const uint64_t cores = on_vector ? cores_.vector_cores : cores_.cube_cores;
    if (blocks == 0 || cores == 0 || mhz == 0) return 0;
    const uint64_t waves = (blocks + cores - 1) / cores;
    return static_cast<double>(cycles) * 1e6 / (mhz * 1e6) / static_cast<double>(blocks) *
           static_cast<double>(waves);
  }

  double core_time_us(uint64_t cycles, uint64_t blocks, bool on_vector, double mhz) const {
    const double time = exact_core_time_us(cycles, blocks, on_vector, mhz);
    return dialect_.rounds_core_time ? round_to_hundredths(time) : time;
  }

  // By the exact value: scaling first would turn near misses into ties.
  static double round_to_hundredths(double value) {
    const double scaled = value * 100;
    const double error = std::fma(value, 100, -scaled);
    const bool seems_tied = scaled - std::floor(scaled) == 0.5;
    if (seems_tied && error != 0) return (error > 0 ? std::ceil(scaled) : std::floor(scaled)) / 100;
    return std::nearbyint(scaled) / 100;
  }

  DeviceDialect dialect_;
  bool has_vector_cores_;
  CoreInfo cores_;
  Row first_task_;
  const DeviceRuns& runs_;
  RunFinder finder_;
  std::optional<KernelTurns> turns_;  // For records without a time.
  const Operators& operators_;
  Profile& profile_;
  std::span<const PowerChange> frequencies_;
  absl::flat_hash_map<Row, Partner> partners_;  // By task.
};

// An event that the vector cores did not count is 0.
RawCounters in_cube_order(RawCounters record, const RecordingOptions& options) {
  const auto counts = std::exchange(record.counts, {});
  const std::vector<uint32_t>& counted = options.vector_counters.events;
  for (size_t slot = 0; slot < options.cube_counters.events.size(); ++slot) {
    const auto found =
        std::find(counted.begin(), counted.end(), options.cube_counters.events[slot]);
    if (found != counted.end()) record.counts[slot] = counts[found - counted.begin()];
  }
  return record;
}

}  // namespace

void attach_counters(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                     const DeviceData& data, const Operators& operators, Profile& profile) {
  if (data.task_counters.empty() && data.vector_counters.empty()) return;
  if (profile.core_samples.empty()) profile.core_samples.emplace_back();
  const size_t mixed = std::count_if(data.task_counters.begin(), data.task_counters.end(),
                                     [](const RawCounters& record) { return record.is_mixed; });
  profile.core_samples.reserve(profile.core_samples.size() + data.task_counters.size() + mixed);
  CounterLinker linker(capture, device_index, runs, data, operators, profile);
  for (const RawCounters& record : data.task_counters) linker.add_task_record(record);
  for (const RawCounters& record : data.vector_counters) {
    linker.add_task_record(in_cube_order(record, capture.options));
  }
  for (const RawCounters& record : data.partner_counters) linker.add_partner_record(record);
}

void choose_metrics(const Capture& capture, Profile& profile) {
  if (profile.task_counters.empty()) return;
  const auto add = [&](const CounterSetup& setup, CoreKind core) {
    for (Metric& metric :
         make_metrics(setup, core, capture.chip.design, capture.dialect.device.uses_script_metrics,
                      profile.strings)) {
      profile.metrics.push_back(std::move(metric));
    }
  };
  if (capture.chip.has_separate_vector_cores) {
    add(capture.options.cube_counters, CoreKind::kCube);
    add(capture.options.vector_counters, CoreKind::kVector);
  } else {
    add(capture.options.cube_counters, CoreKind::kCombined);
  }
}

void attach_l2_cache(const Capture& capture, size_t device_index, const DeviceData& data,
                     Profile& profile) {
  Device& device = profile.devices[device_index];
  const auto with_translation = device.samples.all<L2CacheCounts>();
  if (data.l2_cache.empty() && with_translation.empty()) return;
  KernelTurns turns(profile.tasks, device);
  const std::vector<uint32_t>& events = capture.options.l2_cache_events;
  const L2CacheEvents& roles = capture.chip.l2_cache;
  const auto add = [&](const L2CacheCounts& record) {
    const auto count = [&](uint32_t event) {
      const auto slot =
          static_cast<size_t>(std::find(events.begin(), events.end(), event) - events.begin());
      return slot < std::min(events.size(), record.counts.size())
                 ? static_cast<double>(record.counts[slot])
                 : 0;
    };
    const double requests = count(roles.requests[0]) + count(roles.requests[1]);
    const Row task = turns.take(record.stream, record.task);
    CacheSample sample{record.stream, record.task, task == kNoRow ? kNoRow : profile.tasks.op[task],
                       ratio(count(roles.victims[0]) + count(roles.victims[1]), requests)};
    if (roles.hits != L2CacheEvents::kNone) sample.hit_rate = ratio(count(roles.hits), requests);
    device.l2_cache.push_back(sample);
  };
  for (const L2CacheRecord& record : data.l2_cache)
    add({record.ids.stream, record.ids.task, record.counts});
  for (const auto* series : with_translation)
    std::for_each(series->rows.begin(), series->rows.end(), add);
}

}  // namespace npuprof::inline read
