#include "simulate/kernel_counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout/hwts_records.h"
#include "layout/pipe_records.h"
#include "layout/sample_records.h"
#include "simulate/task_logs.h"

namespace npuprof::simulate {
namespace {

constexpr int64_t kFirstBlockNs = 400;

class KernelCounter {
 public:
  KernelCounter(Recorder& recorder, const CoreRun& run)
      : recorder_(recorder),
        chip_(recorder.chip()),
        run_(run),
        on_vector_(run.core == Core::kVector),
        is_mixed_(run.core == Core::kMixed) {}

  void count_task() {
    const Span inner{run_.span.start_ns + kTickNs, run_.span.end_ns - kTickNs};
    const uint64_t cycles = cycles_in(run_.span) * run_.blocks;
    if (chip_.scheduler == Scheduler::kStars) {
      write(stars_record(CounterRecord::kTask), cycles, inner, on_vector_);
    } else if (chip_.has_wide_ids()) {
      write(wide_record(WideCounterRecord::kTask, on_vector_), cycles, inner, on_vector_);
      if (is_mixed_) write(wide_record(WideCounterRecord::kTask, true), 2 * cycles, inner, true);
    } else if (chip_.scheduler == Scheduler::kHwts) {
      auto record = zeroed<HwtsCounterRecord>();
      record.magic = kStarsMagic;
      record.sequence = recorder_.next_number(untimed_stem()) & 15U;
      record.stream = run_.ids.stream;
      record.task = run_.ids.task;
      write_untimed(record, cycles);
    } else {
      auto record = zeroed<FirmwareCounterRecord>();
      record.header = {1, FirmwareCounterRecord::kTag, sizeof record, 0};
      record.ids = run_.ids;
      record.ticks = ticks(inner.end_ns);
      record.blocks = run_.blocks;
      write_untimed(record, cycles);
    }
  }

  void count_blocks() {
    for (uint16_t block = 0; block < run_.blocks; ++block)
      count_block(block, run_.blocks, on_vector_);
    const auto partners = static_cast<uint16_t>(is_mixed_ ? 2 * run_.blocks : 0);
    for (uint16_t block = 0; block < partners; ++block) count_block(block, partners, true);
  }

  void count_caches() {
    const uint64_t requests = 1 + cycles_in(run_.span) / 4;
    std::array<uint64_t, kCountersPerCore> counts{};
    for (size_t index = 0; index < counts.size(); ++index) {
      counts[index] = requests / (1 + index * index) + run_.ids.task % 7;
    }
    if (chip_.has_wide_ids()) {
      count_in_soc(SocCounterRecord::kL2Cache, counts);
      count_in_soc(SocCounterRecord::kPageFaults, {run_.ids.task % 5U});
    } else if (!chip_.simulated.l2_cache_events.empty()) {
      recorder_.on_device("l2_cache.data", L2CacheRecord{0, run_.ids, 0, counts});
    }
    if (chip_.has(Chip::kTranslationCounters)) {
      count_in_soc(SocCounterRecord::kAddressTranslation,
                   {requests / 50, requests, 0, requests * 7 / 10, requests / 4});
    }
  }

  // The first block loads, computes and stores.
  void trace_pipes() {
    constexpr uint16_t kScalar = 1, kVector = 2, kCube = 4, kLoad = 16, kStore = 32;
    SliceWriter& source = recorder_.device_source(
        fmt::format("instr.biu_perf_group0_{}", kCoresOfGroup[on_vector_ ? 1 : 0]));
    const auto add = [&](uint64_t cycles, uint16_t value, uint16_t type) {
      PipeTraceWord word{static_cast<uint16_t>(cycles), 0, 0};
      word.value = value & 0xFFFU;
      word.type = type & 15U;
      source.append(bytes_of(word));
    };
    for (unsigned part = 0; part < 4; ++part) {
      add(ticks(run_.span.start_ns) >> (16 * part), 0, PipeTraceWord::kStamp);
    }
    const uint64_t step = std::min<uint64_t>(cycles_in(run_.span) / 5, UINT16_MAX);
    const uint16_t unit = on_vector_ ? kVector : kCube;
    add(40, kScalar | kLoad, PipeTraceWord::kState);
    add(step, kLoad | unit, PipeTraceWord::kState);
    add(step, run_.ids.task % 100, on_vector_ ? 1 : 2);
    add(step, kStore, PipeTraceWord::kState);
    add(step, 0, PipeTraceWord::kState);
  }

 private:
  uint64_t ticks(int64_t ns) const { return recorder_.machine().device_ticks(ns); }
  const char* untimed_stem() const { return on_vector_ ? "aiVectorCore.data" : "aicore.data"; }
  uint64_t cycles_in(Span span) const {
    const int64_t busy_ns = (span.end_ns - span.start_ns) * 92 / 100;
    return static_cast<uint64_t>(busy_ns * chip_.simulated.core_mhz / 1000);
  }

  CounterRecord stars_record(CounterRecord::Function function) const {
    auto record = zeroed<CounterRecord>();
    record.function = function;
    record.ids = run_.ids;
    record.dispatch = is_mixed_    ? CounterRecord::kBySubtask
                      : on_vector_ ? CounterRecord::kVector
                                   : CounterRecord::kCube;
    record.subtask_type = is_mixed_ ? kMixedCubeSubtask : 0;
    return record;
  }

  WideCounterRecord wide_record(WideCounterRecord::Function function, bool on_vector) const {
    auto record = zeroed<WideCounterRecord>();
    record.function = function;
    record.task = recorder_.wide_id(run_.ids);
    record.place.is_main = on_vector == on_vector_ ? 1 : 0;
    record.place.is_mixed = is_mixed_ ? 1 : 0;
    record.place.on_vector_core = on_vector ? 1 : 0;
    return record;
  }

  template <class Record>
  void write(Record record, uint64_t cycles, Span span, bool on_vector) {
    record.magic = kStarsMagic;
    record.cycles = cycles;
    record.counts = event_counts<std::tuple_size_v<decltype(record.counts)>>(cycles, on_vector);
    record.begin_ticks = ticks(span.start_ns);
    record.end_ticks = ticks(span.end_ns);
    recorder_.on_device("ffts_profile.data", record);
  }

  template <class Record>
  void write_untimed(Record record, uint64_t cycles) {
    record.cycles = cycles;
    record.counts = event_counts<kCountersPerCore>(cycles, on_vector_);
    recorder_.on_device(untimed_stem(), record);
  }

  // Blocks start a tick apart, and end over the last quarter of the kernel.
  void count_block(uint16_t block, uint16_t blocks, bool on_vector) {
    const auto [start_ns, end_ns] = run_.span;
    const int64_t early_ns = (end_ns - start_ns) / 4 * (block * 7 % blocks) / blocks;
    const int64_t to_ns = end_ns - kTickNs - in_whole_ticks(early_ns);
    const Span span{std::min(start_ns + kFirstBlockNs + block * kTickNs, to_ns), to_ns};
    if (!chip_.has_wide_ids()) {
      CounterRecord record = stars_record(CounterRecord::kBlock);
      record.on_vector_core = on_vector ? 1 : 0;
      record.core = block & 127U;
      record.block = block;
      write(record, cycles_in(span), span, on_vector);
      return;
    }
    WideCounterRecord record = wide_record(WideCounterRecord::kBlock, on_vector);
    record.place.core = static_cast<uint8_t>(block);
    record.place.block = block;
    write(record, cycles_in(span), span, on_vector);
    auto log = zeroed<WideLogRecord>();
    log.function = WideLogRecord::kBlockStart;
    log.block = record.place;
    log_wide(recorder_, run_.ids, log, span);
  }

  void count_in_soc(SocCounterRecord::Kind kind, const std::array<uint64_t, 8>& counts) {
    const auto [stream, task] = run_.ids;
    if (chip_.has_wide_ids()) {
      recorder_.on_device(
          "socpmu.data",
          WideSocCounterRecord{{}, kind, 0, stream, recorder_.wide_id(run_.ids), counts});
    } else {
      recorder_.on_device("socpmu.data", SocCounterRecord{0, 0, stream, task, kind, counts});
    }
  }

  Recorder& recorder_;
  const Chip& chip_;
  const CoreRun& run_;
  bool on_vector_, is_mixed_;
};

}  // namespace

void count_kernel(Rank& rank, const CoreRun& run) {
  const Job& job = rank.job();
  KernelCounter counter(rank.recorder, run);
  if (!job.samples_cores) counter.count_task();
  if (!job.records_everything) return;
  if (!job.samples_cores && job.chip->has_separate_vector_cores) counter.count_blocks();
  counter.count_caches();
  if (job.chip->has_wide_ids()) counter.trace_pipes();
}

}  // namespace npuprof::simulate
