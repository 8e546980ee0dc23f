// What HCCL, the library of collectives, writes under host/data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "layout/host_records.h"

namespace npuprof::inline layout {

#pragma pack(push, 1)

// One collective, reported inside its node call.
struct CollectiveInfo {
  uint8_t relays : 1, retries : 1;
  uint8_t data_type;
  uint64_t algorithm;
  uint64_t count;  // Elements.
  uint64_t group;
};

// One task or subtask of a collective, reported inside a call at the communication level.
struct TransferInfo {
  enum Link : uint32_t { kOnChip = 0, kHccs = 1, kPcie = 2, kRoce = 3, kSio = 4, kHccsSwitch = 5 };
  enum Transport : uint32_t { kSdma = 0, kRdma = 1, kLocal = 2 };
  enum RdmaRole : uint32_t { kNotify = 0, kPayload = 1 };
  static constexpr uint32_t kNone = UINT32_MAX;

  uint64_t name, tag, group;
  uint32_t local_rank, remote_rank, ranks, workflow, plane, context;
  uint64_t notify_id;
  uint32_t stage, role;
  double estimated_us;
  uint64_t source_address, destination_address, bytes;
  uint32_t reduction, data_type, link, transport, rdma_role;
};

#pragma pack(pop)

static_assert(sizeof(CompactRecord<CollectiveInfo>) == 64 && offsetof(CollectiveInfo, group) == 18);
static_assert(sizeof(AdditionalRecord<TransferInfo>) == 256 && offsetof(TransferInfo, bytes) == 88);

}  // namespace npuprof::inline layout
