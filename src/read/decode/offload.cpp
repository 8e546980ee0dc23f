// The 950's CCUs and DPUs, as host and device report them.
#include "read/decode/device_data.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {
namespace {

bool is_interval(const SourceReader& reader, uint64_t from, uint64_t to) {
  return from <= to && reader.is_plausible(from) && reader.is_plausible(to);
}

void decode_ccu(SourceReader& reader, Column<CcuInstructionRecord>& instructions) {
  instructions.reserve(reader.most_records<CcuInstructionRecord>());
  reader.for_each<CcuInstructionRecord>([&](const CcuInstructionRecord& record) {
    if (record.loop_ticks == 0 && record.wait_ticks == 0) return true;  // Padding.
    if (record.loop_ticks != 0 && !is_interval(reader, record.loop_ticks, record.loop_end_ticks)) {
      return false;
    }
    if (record.wait_ticks != 0 && !reader.is_plausible(record.wait_ticks)) return false;
    instructions.push_back(record);
    return true;
  });
}

template <class Info>
void decode_ccu_infos(SourceReader& reader,
                      absl::flat_hash_map<std::pair<uint32_t, uint16_t>, Info>& infos) {
  reader.for_each<AdditionalRecord<Info>>([&](const auto& record) {
    const Info info = record.payload;
    infos.try_emplace({uint32_t{info.of.task}, uint16_t{info.of.instruction}}, info);
    return true;
  });
}

template <class Record, class Info>
void decode_dpu(SourceReader& reader, Column<DpuRecord<Info>>& tasks) {
  reader.for_each<Record>([&](const Record& record) {
    if (!is_interval(reader, record.payload.start_ticks, record.ticks)) return false;
    tasks.push_back({record.ticks, record.thread, record.payload});
    return true;
  });
}

}  // namespace

void decode_first_ccu(SourceReader& reader, DeviceData& device) {
  decode_ccu(reader, device.ccu_instructions[0]);
}

void decode_second_ccu(SourceReader& reader, DeviceData& device) {
  decode_ccu(reader, device.ccu_instructions[1]);
}

void decode_ccu_loops(SourceReader& reader, HostData& host) {
  decode_ccu_infos(reader, host.offload.ccu_loops);
}

void decode_ccu_waits(SourceReader& reader, HostData& host) {
  decode_ccu_infos(reader, host.offload.ccu_waits);
}

void decode_dpu_tasks(SourceReader& reader, HostData& host) {
  decode_dpu<CompactRecord<DpuTrack>>(reader, host.offload.dpu_tasks);
}

void decode_dpu_transfers(SourceReader& reader, HostData& host) {
  decode_dpu<AdditionalRecord<DpuTransferInfo>>(reader, host.offload.dpu_transfers);
}

}  // namespace npuprof::inline read
