#include "decode/ai_cpu.h"

#include "base/sort.h"
#include "decode/device_data.h"

namespace npuprof {
namespace {

// A kernel need not stamp each phase. Such a phase counts as 0.
int64_t micros_between(uint64_t from, uint64_t to) {
  constexpr uint64_t kLongestMicros = uint64_t{1} << 40;
  return to < from || to - from > kLongestMicros ? 0 : static_cast<int64_t>(to - from);
}

bool add_kernel(const SourceReader& reader, TaskIds ids, const CpuKernelTimes& times,
                Column<RawCpuKernel>& kernels) {
  // Profiling was switched on or off while the kernel ran.
  if (times.start_ticks == 0 || times.end_ticks == 0) return true;
  const auto is_stretch = [&](uint64_t from, uint64_t to) {
    return from <= to && reader.is_plausible(from) && reader.is_plausible(to);
  };
  if (!is_stretch(times.start_ticks, times.end_ticks)) return false;
  const bool has_total = is_stretch(times.submit_ticks, times.after_run_ticks);
  kernels.push_back({.ticks = times.start_ticks,
                     .end_ticks = times.end_ticks,
                     .total_ticks = has_total ? times.after_run_ticks - times.submit_ticks : 0,
                     .compute_micros = micros_between(times.compute_micros, times.copy_micros),
                     .copy_micros = micros_between(times.copy_micros, times.copy_end_micros),
                     .dispatch_micros = times.dispatch_micros,
                     .ids = ids});
  return true;
}

template <class Info>
bool add_timed(const SourceReader& reader, const AiCpuRecord& record, Column<Timed<Info>>& series) {
  if (!reader.is_plausible(record.ticks)) return false;
  series.push_back({record.ticks, load<Info>(record.payload.data())});
  return true;
}

}  // namespace

void decode_ai_cpu(SourceReader& reader, DeviceData& device) {
  RawAiCpu& cpu = device.ai_cpu;
  DrivenCollectiveDecoder driven(reader);
  reader.for_each<AiCpuRecord>([&](const AiCpuRecord& record) {
    switch (record.type) {
      case CpuKernelInfo::kType: {
        const auto info = load<CpuKernelInfo>(record.payload.data());
        return add_kernel(reader, info.ids, info.times, cpu.kernels);
      }
      case QueueEventInfo::kType:
        return add_timed(reader, record, cpu.queue_events);
      case BatchWaitInfo::kType:
        return add_timed(reader, record, cpu.batch_waits);
      default:
        if (DrivenCollectiveDecoder::knows(record.type)) return driven.add(record);
        reader.skip_type(record.type);
        return true;
    }
  });
  sort_by_ticks(cpu.kernels);
  sort_by_ticks(cpu.queue_events);
  sort_by_ticks(cpu.batch_waits);
  cpu.driven = std::move(driven).finish();
}

void decode_old_ai_cpu(SourceReader& reader, DeviceData& device) {
  reader.for_each<OldCpuKernelRecord>([&](const OldCpuKernelRecord& record) {
    return record.tag == OldCpuKernelRecord::kTag &&
           add_kernel(reader, record.ids, record.times, device.ai_cpu.old_kernels);
  });
  sort_by_ticks(device.ai_cpu.old_kernels);
}

}  // namespace npuprof
