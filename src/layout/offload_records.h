// The 950's units that take work off its cores: the collective communication unit (CCU) of each
// die, and data processing units (DPUs).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/host_records.h"

namespace npuprof::inline layout {

inline constexpr size_t kCcuPeers = 16;

#pragma pack(push, 1)

// ccu0.instr and ccu1.instr. A loop moves data, and a wait lasts until each peer has signalled.
// A start of 0 means that the record has no such part.
struct CcuInstructionRecord {
  static constexpr uint64_t kTicksPerStep = 4;

  std::array<uint16_t, kCcuPeers> wait_steps;  // From the last peer to the first.
  uint64_t wait_ticks;
  uint16_t wait_instruction;
  uint64_t loop_end_ticks, loop_ticks;
  uint16_t loop_instruction;
  uint32_t task;
};

// ccu0.stat and ccu1.stat
struct CcuChannelRecord {
  static constexpr size_t kChannels = 128;
  static constexpr uint64_t kPacketBytes = 4096;
  // The delays of a packet, in ticks. A channel that is not in use has no time.
  struct Channel {
    uint64_t ticks;
    uint32_t mean_delay, least_delay, most_delay;
  };

  // Twelve channels share 256 bytes, and of the last eight, four share 128.
  static constexpr size_t offset_of(size_t channel) {
    constexpr size_t kRegular = 120;
    if (channel < kRegular) return channel / 12 * 256 + channel % 12 * sizeof(Channel);
    return 2560 + (channel - kRegular) / 4 * 128 + 24 + channel % 4 * sizeof(Channel);
  }

  std::array<std::byte, 2816> bytes;
};

// The rest are payloads of the host's records.

struct CcuInstructionInfo {
  uint8_t version;
  std::array<uint8_t, 7> unused_1;
  uint64_t name, group;
  uint32_t rank, ranks;
  uint8_t workflow, unused_2;
  uint16_t stream;
  uint32_t task;
  uint8_t die, unused_3;
  uint16_t instruction;
  uint8_t mission;
  uint8_t reduction, input_type, output_type;  // Of a loop.
};

struct CcuPeers {
  static constexpr uint16_t kNoChannel = UINT16_MAX;
  std::array<uint16_t, kCcuPeers> channels;
  std::array<uint32_t, kCcuPeers> ranks;
};

// ccu_group_info
struct CcuLoopInfo {
  static constexpr uint8_t kNoReduction = 255;
  CcuInstructionInfo of;
  uint64_t bytes;
  CcuPeers peers;
};

// ccu_wait_signal_info
struct CcuWaitInfo {
  CcuInstructionInfo of;
  uint32_t signal, mask;
  CcuPeers peers;
};

inline constexpr uint16_t kDpuDeviceKind = 1;  // In the top four bits of a device's number.

// dpu_track. The record's own time is the task's end.
struct DpuTrack {
  uint16_t device, stream;
  uint32_t task, type, unused;
  uint64_t start_ticks;
};

// dpu_hccl_info, likewise.
struct DpuTransferInfo {
  uint64_t name, tag, group;
  uint32_t local_rank, remote_rank, ranks, stage;
  uint64_t notify_id, start_ticks;
  double estimated_us;
  uint64_t source_address, destination_address, bytes;
  uint32_t task, ai_cpu_task;
  uint16_t stream, plane, npu, device;
  uint8_t reduction, data_type, link, transport, rdma_role, role, workflow, unused;
};

#pragma pack(pop)

static_assert(sizeof(CcuInstructionRecord) == 64 && sizeof(CcuInstructionInfo) == 48);
static_assert(offsetof(CcuLoopInfo, peers) == 56 && sizeof(DpuTransferInfo) == 112);

}  // namespace npuprof::inline layout
