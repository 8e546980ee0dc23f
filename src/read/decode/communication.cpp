#include <bit>

#include "base/distinct.h"
#include "base/sort.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

void decode_collectives(SourceReader& reader, HostData& host) {
  reader.for_each<CompactRecord<CollectiveInfo>>([&](const auto& record) {
    if (!reader.is_plausible(record.ticks)) return false;
    host.communication.collectives.push_back({record.ticks, record.thread, record.payload});
    return true;
  });
  sort_by_ticks(host.communication.collectives);
}

void decode_transfers(SourceReader& reader, HostData& host) {
  using Record = AdditionalRecord<TransferInfo>;
  using Words = std::array<uint32_t, sizeof(TransferInfo) / sizeof(uint32_t)>;
  // Each plane becomes a track. Real collectives have a few dozen.
  constexpr uint32_t kMaxPlanes = 4096;
  Distinct<Words> details;
  Column<RawTransfer>& transfers = host.communication.transfers;
  transfers.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    TransferInfo info = record.payload;
    const bool has_sound_plane = info.plane < kMaxPlanes || info.plane == TransferInfo::kNone;
    if (!reader.is_plausible(record.ticks) || !has_sound_plane) return false;
    if (!reader.wants(record.ticks)) return true;
    const uint32_t context = info.context;
    info.tag = info.source_address = info.destination_address = 0;
    info.context = info.stage = 0;
    transfers.push_back(
        {record.ticks, record.thread, context, details.add(std::bit_cast<Words>(info))});
    return true;
  });
  for (const Words& words : details.values()) {
    host.communication.transfer_details.push_back(std::bit_cast<TransferInfo>(words));
  }
  sort_by_ticks(transfers);
}

}  // namespace npuprof::inline read
