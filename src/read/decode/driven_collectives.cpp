#include "read/decode/driven_collectives.h"

#include <algorithm>
#include <bit>

#include "base/sort.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

void decode_group_streams(SourceReader& reader, HostData& host) {
  reader.for_each<AdditionalRecord<GroupStreams>>([&](const auto& record) {
    const GroupStreams info = record.payload;
    const std::array streams = info.task_streams;
    const auto is_stream = [](uint32_t id) { return id <= UINT16_MAX; };
    if (!reader.is_plausible(record.ticks) || !is_stream(info.kernel_stream) ||
        info.count > streams.size() ||
        !std::all_of(streams.begin(), streams.begin() + info.count, is_stream)) {
      return false;
    }
    host.communication.group_streams.push_back(info);
    return true;
  });
}

bool DrivenCollectiveDecoder::knows(uint32_t type) {
  return type == DrivenCollectiveInfo::kType || type == DrivenFlipInfo::kType ||
         type == BoundaryTaskInfo::kType || type == DrivenTransferPair::kType;
}

bool DrivenCollectiveDecoder::add(const AiCpuRecord& record) {
  const std::byte* payload = record.payload.data();
  // Each slot has a time of its own.
  if (record.type == DrivenTransferPair::kType) {
    const auto pair = load<DrivenTransferPair>(payload);
    const bool is_first_sound = add_transfer(pair.slots[0]);
    return add_transfer(pair.slots[1]) && is_first_sound;
  }
  if (!reader_.is_plausible(record.ticks)) return false;
  if (record.type == DrivenCollectiveInfo::kType) {
    const auto info = load<DrivenCollectiveInfo>(payload);
    const ReportedIds kernel{info.kernel_stream, info.kernel_task};
    decoded_.collectives.push_back({record.ticks, kernel, info.ranks, info.collective});
  } else if (record.type == BoundaryTaskInfo::kType) {
    const auto info = load<BoundaryTaskInfo>(payload);
    if (info.end > BoundaryTaskInfo::kLast) return false;
    decoded_.boundaries.push_back(
        {record.ticks, info.kernel, info.task, info.end == BoundaryTaskInfo::kFirst});
  }
  // Flips are not kept: a record goes to the nearest run with its ids, even if a flip was lost.
  return true;
}

bool DrivenCollectiveDecoder::add_transfer(const DrivenTransferInfo& info) {
  if (info.group == 0) return true;
  if (!reader_.is_plausible(info.ticks)) return false;
  // The plane is left out, since tracks follow the streams.
  const TransferInfo detail{.name = info.name,
                            .group = info.group,
                            .local_rank = info.local_rank,
                            .remote_rank = info.remote_rank,
                            .ranks = info.ranks,
                            .notify_id = info.notify_id,
                            .estimated_us = info.estimated_us,
                            .bytes = info.bytes,
                            .data_type = info.data_type,
                            .link = info.link,
                            .transport = info.transport,
                            .rdma_role = info.rdma_role};
  decoded_.transfers.push_back(
      {info.ticks, {info.stream, info.task}, details_.add(std::bit_cast<Words>(detail))});
  return true;
}

RawDrivenCollectives DrivenCollectiveDecoder::finish() && {
  for (const Words& words : details_.values()) {
    decoded_.transfer_details.push_back(std::bit_cast<TransferInfo>(words));
  }
  sort_by_ticks(decoded_.collectives);
  sort_by_ticks(decoded_.boundaries);
  return std::move(decoded_);
}

}  // namespace npuprof::inline read
