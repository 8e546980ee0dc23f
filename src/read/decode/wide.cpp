// The logs and counters of the 950.
#include <absl/container/flat_hash_map.h>

#include "base/sort.h"
#include "layout/wide_records.h"
#include "model/profile.h"
#include "read/decode/device_data.h"

namespace npuprof::inline read {
namespace {

bool is_end(const WideLogRecord& record) { return (record.function & 1U) != 0; }

RawBlock make_block(uint64_t ticks, uint64_t end_ticks, uint32_t task, const BlockPlace& place) {
  return {ticks,       end_ticks,  split_id(task),           kNoContext,
          place.block, place.core, place.on_vector_core != 0};
}

// The parts of a task overlap, and `part_of(record)` tells them apart. Returns how many records
// have no other end.
template <class PartOf, class Add>
uint64_t pair_parts(Column<WideLogRecord> records, PartOf part_of, Add add) {
  sort_by_ticks(records);
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, const WideLogRecord*> open;
  uint64_t unpaired = records.size();
  for (const WideLogRecord& record : records) {
    const std::pair key(record.task, part_of(record));
    if (!is_end(record)) {
      open[key] = &record;
    } else if (const auto start = open.extract(key)) {
      add(*start.mapped(), record.ticks);
      unpaired -= 2;
    }
  }
  return unpaired;
}

uint64_t pair_blocks(Column<WideLogRecord> records, Column<RawBlock>& blocks) {
  blocks.reserve(records.size() / 2);
  return pair_parts(
      std::move(records),
      [](const WideLogRecord& record) {
        const BlockPlace& place = record.block;
        return uint32_t{place.block} << 16 | uint32_t{place.core} << 1 | place.on_vector_core;
      },
      [&](const WideLogRecord& start, uint64_t end_ticks) {
        blocks.push_back(make_block(start.ticks, end_ticks, start.task, start.block));
      });
}

uint64_t pair_fusion_parts(Column<WideLogRecord> records, Column<RawFusionPart>& parts) {
  return pair_parts(
      std::move(records),
      [](const WideLogRecord& record) {
        return uint32_t{record.fusion.kinds} << 4 | record.fusion.mission;
      },
      [&](const WideLogRecord& start, uint64_t end_ticks) {
        parts.push_back({start.ticks, end_ticks, start.task, start.fusion.accelerator,
                         static_cast<uint8_t>(start.entry_type),
                         static_cast<uint8_t>(start.fusion.kinds),
                         static_cast<uint8_t>(start.fusion.mission)});
      });
}

}  // namespace

void decode_wide_logs(SourceReader& reader, DeviceData& device) {
  using enum WideLogRecord::Function;
  Column<WideLogRecord> blocks;
  Column<WideLogRecord> fusion_parts;
  // Reserved memory that stays untouched costs nothing.
  blocks.reserve(reader.most_records<WideLogRecord>());
  device.logs.reserve(reader.most_records<WideLogRecord>());
  reader.for_each<WideLogRecord>([&](const WideLogRecord& record) {
    const unsigned start = record.function & ~1U;
    if (start != kTaskStart && start != kFusionStart && start != kBlockStart) {
      reader.skip_type(record.function);
      return true;
    }
    if (!reader.is_plausible(record.ticks)) return false;
    if (!reader.wants(record.ticks)) return true;
    if (start == kTaskStart) {
      device.logs.push_back(
          make_log(record.ticks, split_id(record.task), record.entry_type, is_end(record)));
    } else {
      (start == kBlockStart ? blocks : fusion_parts).push_back(record);
    }
    return true;
  });
  sort_by_ticks(device.logs);
  device.unpaired_parts = pair_blocks(std::move(blocks), device.logged_blocks) +
                          pair_fusion_parts(std::move(fusion_parts), device.fusion_parts);
}

void decode_wide_counters(SourceReader& reader, DeviceData& device) {
  device.task_counters.reserve(reader.most_records<WideCounterRecord>());
  device.counted_blocks.reserve(reader.most_records<WideCounterRecord>());
  reader.for_each<WideCounterRecord>([&](const WideCounterRecord& record) {
    const bool is_block = record.function == WideCounterRecord::kBlock;
    if (!is_block && record.function != WideCounterRecord::kTask) {
      reader.skip_type(record.function);
      return true;
    }
    if (record.begin_ticks > record.end_ticks || !reader.is_plausible(record.begin_ticks) ||
        !reader.is_plausible(record.end_ticks)) {
      return false;
    }
    if (!reader.wants(record.end_ticks)) return true;
    const BlockPlace& place = record.place;
    if (is_block) {
      device.counted_blocks.push_back(
          make_block(record.begin_ticks, record.end_ticks, record.task, place));
      return true;
    }
    const bool on_vector = place.on_vector_core != 0;
    const bool is_main = place.is_main != 0;
    (is_main ? device.task_counters : device.partner_counters)
        .push_back({.end_ticks = record.end_ticks,
                    .cycles = record.cycles,
                    .counts = record.counts,
                    .ids = split_id(record.task),
                    .context = kNoContext,
                    .span_ticks = record.end_ticks - record.begin_ticks,
                    .is_led_by_vector = on_vector == is_main,
                    .is_mixed = place.is_mixed != 0,
                    .ran_on_vector = on_vector});
    return true;
  });
}

}  // namespace npuprof::inline read
