#include "simulate/ai_cpu.h"

#include <fmt/core.h>

#include <algorithm>

namespace npuprof::simulate {
namespace {

constexpr int64_t kAiCpuDispatchNs = 9'000;
constexpr int64_t kCopyNs = 3'000;
constexpr int64_t kHandOverNs = 1'000;
constexpr int64_t kBatchWaitNs = 14'000;
constexpr uint64_t kQueueSize = 16;

uint64_t micros(const Machine& machine, int64_t ns) {
  return machine.device_ticks(ns) * kTickNs / 1000;
}

bool has_old_records(const Recorder& recorder) {
  return recorder.job().records != Records::kCurrent;
}

template <class Record>
Record old_record() {
  auto record = zeroed<Record>();
  record.magic = kHostMagic;
  record.tag = Record::kTag;
  return record;
}

void report_old_queue_event(Recorder& recorder, int64_t ns, const QueueEventInfo& event) {
  SliceWriter& source = recorder.device_source("DATA_PREPROCESS.DP");
  const uint64_t ticks = recorder.machine().device_ticks(ns);
  if (recorder.job().records == Records::kOldest) {
    source.append(fmt::format("[{}] Last queue dequeue, source:{}, index:{}, size:{}\n{}", ticks,
                              event.source.view(), event.index, event.queue_size, '\0'));
    return;
  }
  auto record = old_record<OldQueueEventRecord>();
  record.ticks = ticks;
  record.event = event;
  source.append(bytes_of(record));
}

}  // namespace

void report_cpu_kernel(Recorder& recorder, TaskIds ids, Span task) {
  const Machine& machine = recorder.machine();
  const int64_t submit_ns = task.start_ns + kHandOverNs;
  const int64_t start_ns = submit_ns + kAiCpuDispatchNs;
  const int64_t done_ns = task.end_ns - kHandOverNs;
  const int64_t end_ns = done_ns - kHandOverNs;
  const CpuKernelTimes times{.start_micros = micros(machine, start_ns),
                             .start_ticks = machine.device_ticks(start_ns),
                             .compute_micros = micros(machine, start_ns),
                             .copy_micros = micros(machine, end_ns - kCopyNs),
                             .copy_end_micros = micros(machine, end_ns),
                             .end_micros = micros(machine, end_ns),
                             .end_ticks = machine.device_ticks(end_ns),
                             .device = machine.device(),
                             .submit_ticks = machine.device_ticks(submit_ns),
                             .schedule_ticks = machine.device_ticks(start_ns),
                             .before_run_ticks = machine.device_ticks(start_ns),
                             .after_run_ticks = machine.device_ticks(done_ns),
                             .dispatch_micros = kAiCpuDispatchNs / 1000,
                             .total_micros = static_cast<uint32_t>((done_ns - submit_ns) / 1000)};
  if (has_old_records(recorder)) {
    auto record = old_record<OldCpuKernelRecord>();
    record.ids = ids;
    record.times = times;
    return recorder.on_device("DATA_PREPROCESS.AICPU", record);
  }
  ids.task = static_cast<uint16_t>(recorder.task_field(ids));
  report_on_ai_cpu(recorder, done_ns, CpuKernelInfo{ids, 0, times});
}

void report_turn(Recorder& recorder, const FusedTurn& turn) {
  constexpr int64_t kPhaseNs = 200;
  const Machine& machine = recorder.machine();
  const auto report = [&](auto info, TaskIds ids, std::initializer_list<int64_t> times) {
    std::transform(times.begin(), times.end(), info.ticks.begin(),
                   [&](int64_t ns) { return machine.device_ticks(ns); });
    info.ids = recorder.id_fields(ids);
    info.turns = turn.turns;
    info.turn = turn.turn;
    report_on_ai_cpu(recorder, *std::rbegin(times), info);
  };
  const auto [start_ns, end_ns] = turn.exchange;
  report(CoreTurnInfo{}, turn.kernel,
         {turn.product.start_ns, turn.product.start_ns + kPhaseNs, turn.product.end_ns});
  report(ServerTurnInfo{}, turn.server,
         {start_ns, start_ns + kPhaseNs, start_ns + 3 * kPhaseNs, start_ns + 6 * kPhaseNs,
          start_ns + 10 * kPhaseNs, end_ns - kPhaseNs, end_ns});
}

void report_model_mark(Recorder& recorder, int64_t ns, const ModelMarkInfo& mark) {
  if (!has_old_records(recorder)) return report_on_ai_cpu(recorder, ns, mark);
  auto record = old_record<OldModelMarkRecord>();
  record.ticks = recorder.machine().device_ticks(ns);
  record.mark = mark;
  recorder.on_device("DATA_PREPROCESS.AICPU_MODEL", record);
}

void report_batch(Recorder& recorder, int64_t ns, uint32_t step) {
  const Machine& machine = recorder.machine();
  const uint64_t waiting = kQueueSize - step % 3;
  const QueueEventInfo event{FixedText<16>::of("Last dequeue"),
                             FixedText<64>::of("iterator_default"), step, waiting};
  if (has_old_records(recorder)) return report_old_queue_event(recorder, ns, event);
  report_on_ai_cpu(recorder, ns, event);
  report_on_ai_cpu(recorder, ns,
                   BatchWaitInfo{BatchWaitInfo::kGetNext, 0, waiting,
                                 micros(machine, ns - kBatchWaitNs), micros(machine, ns)});
}

}  // namespace npuprof::simulate
