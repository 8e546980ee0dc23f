#include "decode/device_data.h"
#include "model/profile.h"

namespace npuprof {

void decode_counters(SourceReader& reader, DeviceData& device) {
  // Reserved memory that stays untouched costs nothing.
  device.task_counters.reserve(reader.most_records<CounterRecord>());
  reader.for_each<CounterRecord>([&](const CounterRecord& record) {
    const bool is_block = record.function == CounterRecord::kBlock;
    if (!is_block && record.function != CounterRecord::kTask) {
      reader.skip_type(record.function);
      return true;
    }
    if (!reader.is_plausible(record.end_ticks)) return false;
    const bool by_subtask = record.dispatch == CounterRecord::kBySubtask;
    const unsigned type = record.subtask_type;
    const bool is_mixed = by_subtask && (type == kMixedCubeSubtask || type == kMixedVectorSubtask);
    const bool is_led_by_cube = by_subtask ? type == kCubeSubtask || type == kMixedCubeSubtask
                                           : record.dispatch == CounterRecord::kCube;
    const RawCounters counters{.end_ticks = record.end_ticks,
                               .cycles = record.cycles,
                               .counts = record.counts,
                               .ids = record.ids,
                               .context = by_subtask ? record.context : kNoContext,
                               .is_led_by_vector = !is_led_by_cube,
                               .is_mixed = is_mixed,
                               .ran_on_vector = record.on_vector_core != 0,
                               .overflowed = record.overflowed != 0};
    if (!is_block) {
      device.task_counters.push_back(counters);
    } else if (is_mixed && counters.ran_on_vector != counters.is_led_by_vector) {
      // The task's own record covers its main core, so only the partner's blocks add anything.
      if (device.block_counters.empty()) {
        device.block_counters.reserve(reader.most_records<CounterRecord>());
      }
      device.block_counters.push_back(counters);
    }
    return true;
  });
}

void decode_l2_cache(SourceReader& reader, DeviceData& device) {
  device.l2_cache.reserve(reader.most_records<L2CacheRecord>());
  reader.for_each<L2CacheRecord>([&](const L2CacheRecord& record) {
    device.l2_cache.push_back(record);
    return true;
  });
}

}  // namespace npuprof
