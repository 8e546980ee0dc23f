#include "read/link/ai_cpu.h"

#include <cmath>

#include "base/sort.h"
#include "layout/wide_records.h"

namespace npuprof::inline read {
namespace {

constexpr uint16_t kOnAiCpu = 0, kElsewhere = 1;

// A kernel's record has room for only the lower half of a 32-bit id, which the tasks that it drives
// may share. So in place of a stream, each run says whether it can be such a kernel's.
Column<Run> with_short_ids(const DeviceRuns& runs) {
  Column<Run> shortened = runs.runs;
  for (Row row = 0; row < shortened.size(); ++row) {
    const uint8_t type = runs.types[row];
    const bool is_on_cpu =
        type == kWideCpuEntry || type == kWideHostCpuEntry || type == kWideFusionEntry;
    shortened[row].ids = {is_on_cpu ? kOnAiCpu : kElsewhere, shortened[row].ids.stream};
  }
  return shortened;
}

Column<CpuKernel> link_kernels(const DeviceRuns& runs, const RawAiCpu& raw, Row first_task,
                               const Tasks& tasks) {
  Column<CpuKernel> kernels;
  if (raw.kernels.empty() && raw.old_kernels.empty()) return kernels;
  kernels.reserve(raw.kernels.size() + raw.old_kernels.size());
  const Column<Run> by_lower_half = runs.has_wide_ids() ? with_short_ids(runs) : Column<Run>{};
  const RunFinder finder(runs.has_wide_ids() ? by_lower_half : runs.runs);
  const Clock& clock = runs.clock;
  const auto add = [&](const RawCpuKernel& kernel, TaskIds ids) {
    // A kernel runs inside its task, which tells apart the tasks that share an id.
    const Row run = finder.find(runs.has_wide_ids() ? TaskIds{kOnAiCpu, ids.task} : ids, kNoContext,
                                kernel.end_ticks, false);
    kernels.push_back({.time_ns = clock.to_ns(kernel.ticks),
                       .run_ns = std::llround(clock.duration_ns(kernel.end_ticks - kernel.ticks)),
                       .compute_ns = kernel.compute_micros * 1000,
                       .copy_ns = kernel.copy_micros * 1000,
                       .dispatch_ns = int64_t{kernel.dispatch_micros} * 1000,
                       .total_ns = std::llround(clock.duration_ns(kernel.total_ticks)),
                       .op = run == kNoRow ? kNoRow : tasks.op[first_task + run],
                       .stream = run == kNoRow ? ids.stream : tasks.stream[first_task + run],
                       .task = run == kNoRow ? ids.task : tasks.task[first_task + run]});
  };
  for (const RawCpuKernel& kernel : raw.kernels) {
    add(kernel, runs.ids_of(kernel.ids, kCpuEntry));
  }
  for (const RawCpuKernel& kernel : raw.old_kernels) {
    add(kernel, {runs.stream_of(kernel.ids.stream), kernel.ids.task});
  }
  sort_nearly_sorted(kernels, [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
  return kernels;
}

}  // namespace

void attach_ai_cpu(size_t device_index, const DeviceRuns& runs, const DeviceData& data,
                   Profile& profile) {
  Device& device = profile.devices[device_index];
  AiCpuActivity& cpu = device.ai_cpu;
  cpu.kernels = link_kernels(runs, data.ai_cpu, device.first_task, profile.tasks);
  const RawAiCpu& raw = data.ai_cpu;
  for (const auto& event : raw.queue_events.empty() ? raw.old_queue_events : raw.queue_events) {
    cpu.queue_events.push_back({runs.clock.to_ns(event.ticks), profile.strings.intern(event.action),
                                profile.strings.intern(event.source), event.queue_size});
  }
  cpu.batch_waits.reserve(data.ai_cpu.batch_waits.size());
  for (const auto& [ticks, wait] : data.ai_cpu.batch_waits) {
    cpu.batch_waits.push_back({runs.clock.to_ns(ticks), wait.start_micros, wait.end_micros,
                               wait.queue_size, wait.node == BatchWaitInfo::kGetNext});
  }
}

}  // namespace npuprof::inline read
