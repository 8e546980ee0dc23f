#include "base/sort.h"
#include "decode/device_data.h"

namespace npuprof {

void decode_scheduler_track(SourceReader& reader, DeviceData& device) {
  reader.for_each<SchedulerRecord>([&](const SchedulerRecord& record) {
    if (record.tag != SchedulerRecord::kFlip && record.tag != SchedulerRecord::kBlockCount &&
        record.tag != SchedulerRecord::kStepMark) {
      reader.skip_type(record.tag);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    if (record.tag == SchedulerRecord::kFlip) {
      const SchedulerRecord::Flip& flip = record.flip;
      device.flips.push_back({record.ticks, flip.stream, flip.task, flip.number});
    } else if (record.tag == SchedulerRecord::kStepMark) {
      device.step_marks.push_back({record.ticks, record.step_mark});
    } else {
      device.block_counts.push_back({record.ticks, record.block_count});
    }
    return true;
  });
  sort_by_ticks(device.flips);
  sort_by_ticks(device.step_marks);
}

}  // namespace npuprof
