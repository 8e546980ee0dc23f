#include "base/sort.h"
#include "decode/device_data.h"

namespace npuprof {

void decode_scheduler_track(SourceReader& reader, DeviceData& device) {
  reader.for_each<SchedulerRecord>([&](const SchedulerRecord& record) {
    if (record.tag != SchedulerRecord::kFlip && record.tag != SchedulerRecord::kBlockCount) {
      reader.skip_type(record.tag);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    if (record.tag == SchedulerRecord::kFlip) {
      const SchedulerRecord::Flip& flip = record.flip;
      device.flips.push_back({record.ticks, flip.stream, flip.task, flip.number});
    } else {
      device.block_counts.push_back({record.ticks, record.block_count});
    }
    return true;
  });
  sort_by_ticks(device.flips);
}

}  // namespace npuprof
