#include "link/counters.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "link/key_order.h"

namespace npuprof {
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
    const PowerSeries* log = &data.frequency_log;
    if (!*log && dialect_.core_time_follows_power_info) {
      log = &data.power_info[PowerRecord::kCoreMhz];
    }
    // A log that claims 0 Hz is not trusted at all.
    if (*log && std::none_of((*log)->begin(), (*log)->end(),
                             [](const PowerChange& change) { return change.value == 0; })) {
      frequencies_ = **log;
    }
  }

  void add_task_record(const RawCounters& record) {
    if (record.overflowed && dialect_.drops_overflowed_counters) return;
    const Row task = find_task(record);
    if (task == kNoRow || profile_.tasks.counters[task] != kNoRow) return;
    const bool on_vector = has_vector_cores_ && record.is_led_by_vector;
    CoreSample sample{record.cycles, 0, cores_.nominal_mhz, record.counts};
    const double mhz = mhz_at(record.end_ticks);
    sample.time_us = core_time_us(sample.cycles, operator_of(task).blocks, on_vector, mhz);
    TaskCounters counters;
    (on_vector ? counters.vector : counters.cube) = add_sample(sample);
    profile_.tasks.counters[task] = static_cast<Row>(profile_.task_counters.size());
    profile_.task_counters.push_back(counters);
    if (record.is_mixed && has_vector_cores_ && operator_of(task).partner_blocks > 0) {
      partners_[task] = {.mhz = mhz};
    }
  }

  void add_block_record(const RawCounters& record) {
    if (partners_.empty()) return;
    const auto found = partners_.find(find_task(record));
    if (found == partners_.end()) return;
    auto& [task, partner] = *found;
    const uint32_t blocks = operator_of(task).partner_blocks;
    if (partner.blocks_seen == blocks) return;
    TaskCounters& counters = profile_.task_counters[profile_.tasks.counters[task]];
    Row& row = record.ran_on_vector ? counters.vector : counters.cube;
    if (row == 0) row = add_sample({.nominal_mhz = cores_.nominal_mhz});
    ++partner.blocks_seen;
    CoreSample& sample = profile_.core_samples[row];
    sample.cycles += record.cycles;
    for (size_t slot = 0; slot < kCountersPerCore; ++slot)
      sample.counts[slot] += record.counts[slot];
    sample.time_us = core_time_us(sample.cycles, blocks, record.ran_on_vector, partner.mhz);
  }

 private:
  struct Partner {
    double mhz;
    uint32_t blocks_seen = 0;
  };

  Row find_task(const RawCounters& record) const {
    const Row run = finder_.find(untangle(record.ids, runs_.has_expanded_streams), record.context,
                                 record.end_ticks, dialect_.matches_counters_outside_task);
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
  double core_time_us(uint64_t cycles, uint64_t blocks, bool on_vector, double mhz) const {
    const uint64_t cores = on_vector ? cores_.vector_cores : cores_.cube_cores;
    if (blocks == 0 || cores == 0 || mhz == 0) return 0;
    const uint64_t waves = (blocks + cores - 1) / cores;
    const double time = static_cast<double>(cycles) * 1e6 / (mhz * 1e6) /
                        static_cast<double>(blocks) * static_cast<double>(waves);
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
  const Operators& operators_;
  Profile& profile_;
  std::span<const PowerChange> frequencies_;
  absl::flat_hash_map<Row, Partner> partners_;  // By task.
};

}  // namespace

void attach_counters(const Capture& capture, size_t device_index, const DeviceRuns& runs,
                     const DeviceData& data, const Operators& operators, Profile& profile) {
  if (data.task_counters.empty()) return;
  if (profile.core_samples.empty()) profile.core_samples.emplace_back();
  const size_t mixed = std::count_if(data.task_counters.begin(), data.task_counters.end(),
                                     [](const RawCounters& record) { return record.is_mixed; });
  profile.core_samples.reserve(profile.core_samples.size() + data.task_counters.size() + mixed);
  CounterLinker linker(capture, device_index, runs, data, operators, profile);
  for (const RawCounters& record : data.task_counters) linker.add_task_record(record);
  for (const RawCounters& record : data.block_counters) linker.add_block_record(record);
}

void choose_metrics(const Capture& capture, Profile& profile) {
  if (profile.task_counters.empty()) return;
  const auto add = [&](const CounterSetup& setup, CoreKind core) {
    for (Metric& metric :
         make_metrics(setup, core, capture.dialect.device.uses_script_metrics, profile.strings)) {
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
  if (data.l2_cache.empty()) return;
  Device& device = profile.devices[device_index];
  const Tasks& tasks = profile.tasks;
  Column<RunKey> kernels;
  for (Row row = device.first_task; row < device.end_task; ++row) {
    if (tasks.op[row] == kNoRow) continue;
    kernels.push_back(
        {task_key(tasks.stream[row], static_cast<uint16_t>(tasks.task[row]), 0), row});
  }
  sort_by_key(kernels);
  const std::vector<uint32_t>& events = capture.options.l2_cache_events;
  absl::flat_hash_map<uint64_t, size_t> records_seen;
  for (const L2CacheRecord& record : data.l2_cache) {
    const auto count = [&](uint32_t event) {
      const auto slot = std::find(events.begin(), events.end(), event);
      return slot == events.end() ? 0 : static_cast<double>(record.counts[slot - events.begin()]);
    };
    constexpr uint32_t kReadRequests = 0xFB;
    constexpr uint32_t kWriteRequests = 0xFC;
    constexpr uint32_t kVictims = 0x9C;
    const double requests = count(kReadRequests) + count(kWriteRequests);
    const uint64_t key = task_key(record.ids.stream, record.ids.task, 0);
    const std::span<const RunKey> same_id = with_key(kernels, key);
    const size_t turn = records_seen[key]++;
    device.l2_cache.push_back(
        {record.ids.stream, record.ids.task,
         same_id.empty() ? kNoRow : tasks.op[same_id[std::min(turn, same_id.size() - 1)].run],
         requests == 0 ? 0 : count(kVictims) / requests});
  }
}

}  // namespace npuprof
