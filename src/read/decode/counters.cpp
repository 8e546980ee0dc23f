#include "model/profile.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

void decode(SourceReader& reader, bool keeps_blocks, DeviceData& device) {
  // Reserved memory that stays untouched costs nothing.
  device.task_counters.reserve(reader.most_records<CounterRecord>());
  reader.for_each<CounterRecord>([&](const CounterRecord& record) {
    const bool is_block = record.function == CounterRecord::kBlock;
    if (!is_block && record.function != CounterRecord::kTask) {
      reader.skip_type(record.function);
      return true;
    }
    if (!reader.is_plausible(record.end_ticks)) return false;
    if (!reader.wants(record.end_ticks)) return true;
    const bool by_subtask = record.dispatch == CounterRecord::kBySubtask;
    const unsigned type = record.subtask_type;
    const bool is_mixed = by_subtask && (type == kMixedCubeSubtask || type == kMixedVectorSubtask);
    const bool is_led_by_cube = by_subtask ? type == kCubeSubtask || type == kMixedCubeSubtask
                                           : record.dispatch == CounterRecord::kCube;
    const RawCounters counters{.end_ticks = record.end_ticks,
                               .cycles = record.cycles,
                               .counts = all_counts(record.counts),
                               .ids = record.ids,
                               .context = by_subtask ? record.context : kNoContext,
                               .is_led_by_vector = !is_led_by_cube,
                               .is_mixed = is_mixed,
                               .ran_on_vector = record.on_vector_core != 0,
                               .overflowed = record.overflowed != 0};
    if (is_block && keeps_blocks) {
      if (record.begin_ticks > record.end_ticks || !reader.is_plausible(record.begin_ticks))
        return false;
      device.counted_blocks.push_back({record.begin_ticks, record.end_ticks, record.ids,
                                       counters.context, record.block,
                                       static_cast<uint8_t>(record.core), counters.ran_on_vector});
    }
    if (!is_block) {
      device.task_counters.push_back(counters);
    } else if (is_mixed && counters.ran_on_vector != counters.is_led_by_vector) {
      // The task's own record covers its main core, so only the partner's blocks add anything.
      if (device.partner_counters.empty()) {
        device.partner_counters.reserve(reader.most_records<CounterRecord>());
      }
      device.partner_counters.push_back(counters);
    }
    return true;
  });
}

}  // namespace

void decode_counters(SourceReader& reader, DeviceData& device) { decode(reader, false, device); }

void decode_counters_and_blocks(SourceReader& reader, DeviceData& device) {
  device.counted_blocks.reserve(reader.most_records<CounterRecord>());
  decode(reader, true, device);
}

void decode_l2_cache(SourceReader& reader, DeviceData& device) {
  device.l2_cache.reserve(reader.most_records<L2CacheRecord>());
  reader.for_each<L2CacheRecord>([&](const L2CacheRecord& record) {
    device.l2_cache.push_back(record);
    return true;
  });
}

}  // namespace npuprof::inline read
