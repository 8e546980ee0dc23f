#include "read/decode/ai_cpu.h"

#include <algorithm>

#include "base/sort.h"
#include "base/split.h"
#include "base/strings.h"
#include "model/phase_rows.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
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
  const auto is_interval = [&](uint64_t from, uint64_t to) {
    return from <= to && reader.is_plausible(from) && reader.is_plausible(to);
  };
  if (!is_interval(times.start_ticks, times.end_ticks)) return false;
  const bool has_total = is_interval(times.submit_ticks, times.after_run_ticks);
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

bool add_queue_event(const SourceReader& reader, uint64_t ticks, const QueueEventInfo& event,
                     Column<RawQueueEvent>& events) {
  if (!reader.is_plausible(ticks)) return false;
  events.push_back({ticks, std::string(event.action.view()), std::string(event.source.view()),
                    event.queue_size});
  return true;
}

// "[TICKS] Last queue dequeue, source:iterator_default, index:1, size:131"
bool add_queue_line(const SourceReader& reader, std::string_view line,
                    Column<RawQueueEvent>& events) {
  constexpr std::string_view kAction = "Last queue dequeue";
  if (line.find(kAction) == std::string_view::npos) return line.starts_with('[');
  const auto fields = split(trim(line), ',');
  if (fields.size() != 4 || !line.starts_with('[')) return false;
  const auto value = [](std::string_view field) { return field.substr(field.rfind(':') + 1); };
  const auto ticks = parse_number<uint64_t>(fields[0].substr(1, fields[0].find(']') - 1));
  const auto size = parse_number<uint64_t>(value(fields[3]));
  if (!ticks || !size || !reader.is_plausible(*ticks)) return false;
  events.push_back({*ticks, std::string(kAction), std::string(value(fields[1])), *size});
  return true;
}

bool add_model_mark(const SourceReader& reader, uint64_t ticks, const ModelMarkInfo& info,
                    Column<RawStepMark>& marks) {
  if (!reader.is_plausible(ticks)) return false;
  marks.push_back({ticks, {info.index, info.model, info.tag, 0, 0}});
  return true;
}

template <class Info>
bool add_turn(const SourceReader& reader, const AiCpuRecord& record, uint8_t first_phase,
              Column<RawTurnPhase>& phases) {
  const auto info = load<Info>(record.payload.data());
  const auto is_sound = [&](uint64_t ticks) { return ticks == 0 || reader.is_plausible(ticks); };
  if (!std::all_of(info.ticks.begin(), info.ticks.end(), is_sound)) return false;
  for (size_t index = 0; index + 1 < info.ticks.size(); ++index) {
    const uint64_t start = info.ticks[index];
    if (start == 0) continue;  // The turn has no such phase.
    phases.push_back({start, std::max(start, info.ticks[index + 1]), info.ids, info.turn,
                      static_cast<uint8_t>(first_phase + index)});
  }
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
        return add_queue_event(reader, record.ticks, load<QueueEventInfo>(record.payload.data()),
                               cpu.queue_events);
      case ModelMarkInfo::kType:
        return add_model_mark(reader, record.ticks, load<ModelMarkInfo>(record.payload.data()),
                              device.model_marks);
      case BatchWaitInfo::kType:
        return add_timed(reader, record, cpu.batch_waits);
      case ServerTurnInfo::kType:
        return add_turn<ServerTurnInfo>(reader, record, 0, cpu.turn_phases);
      case CoreTurnInfo::kType:
        return add_turn<CoreTurnInfo>(reader, record, TurnPhase::kFirstOfCores, cpu.turn_phases);
      default:
        if (DrivenCollectiveDecoder::knows(record.type)) return driven.add(record);
        reader.skip_type(record.type);
        return true;
    }
  });
  sort_by_ticks(cpu.kernels);
  sort_by_ticks(cpu.queue_events);
  sort_by_ticks(cpu.batch_waits);
  sort_by_ticks(cpu.turn_phases);
  cpu.driven = std::move(driven).finish();
}

void decode_old_ai_cpu(SourceReader& reader, DeviceData& device) {
  reader.for_each<OldCpuKernelRecord>([&](const OldCpuKernelRecord& record) {
    return record.tag == OldCpuKernelRecord::kTag &&
           add_kernel(reader, record.ids, record.times, device.ai_cpu.old_kernels);
  });
  sort_by_ticks(device.ai_cpu.old_kernels);
}

// The oldest drivers write text, in which each line ends in a zero.
void decode_old_queue_events(SourceReader& reader, DeviceData& device) {
  Column<RawQueueEvent>& events = device.ai_cpu.old_queue_events;
  if (reader.head(1) == std::vector{std::byte{'['}}) {
    reader.for_each_line([&](auto line) { return add_queue_line(reader, line, events); }, '\0');
  } else {
    reader.for_each<OldQueueEventRecord>([&](const OldQueueEventRecord& record) {
      return record.tag == OldQueueEventRecord::kTag &&
             add_queue_event(reader, record.ticks, record.event, events);
    });
  }
  sort_by_ticks(events);
}

void decode_old_model_marks(SourceReader& reader, DeviceData& device) {
  reader.for_each<OldModelMarkRecord>([&](const OldModelMarkRecord& record) {
    return record.tag == OldModelMarkRecord::kTag &&
           add_model_mark(reader, record.ticks, record.mark, device.old_model_marks);
  });
}

void gather_step_marks(DeviceData& device) {
  const Column<RawStepMark>& more =
      device.model_marks.empty() ? device.old_model_marks : device.model_marks;
  if (more.empty()) return;
  device.step_marks.insert(device.step_marks.end(), more.begin(), more.end());
  sort_by_ticks(device.step_marks);
}

}  // namespace npuprof::inline read
