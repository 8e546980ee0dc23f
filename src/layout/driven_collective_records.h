// Collectives whose tasks the AI CPU hands to the device, and so reports itself. HCCL's name for
// that service is KFC, and for a kernel that both computes and communicates, MC2.
//
// The host launches only an AI CPU kernel. Such a kernel runs on a group's kernel stream, or its
// name ends in "AicpuKernel", and it never counts as computing. It reports in aicpu.data: the
// collective (type 10), its first and last task on the main stream (12), and two tasks to a record
// (13). A task belongs to the run of its group's kernel within which it ends.
//
// - If the kernel's call lies inside a collective's call, its tasks join that collective from plane
//   1.
// - A kernel stream without type 10 records serves fused kernels, whose collectives have the group
//   "NAME Aicpu". Their main stream is the one with C_CORE_SQE tasks, or on the 950 CONDITION_SQE.
//   The 310P has neither, so there it is the stream that ends last. As in the vendor's files, they
//   are not in op_summary or communication_statistic.
// - On the 950 the AI CPU numbers its tasks from 2^31, and only type 13 says which stream they are
//   on. Level 0 lacks those records, so the tasks are on stream 65535 and in no collective, and
//   fused collectives are missing. Types 4, 5 and 12 hold a 32-bit id in their stream and task
//   fields, and type 0 holds its lower half.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/communication_records.h"
#include "layout/device_records.h"

namespace npuprof::inline layout {

#pragma pack(push, 1)

// On the host, once for each group.
struct GroupStreams {
  uint64_t group;
  uint32_t ranks, rank, user_rank;
  uint32_t kernel_stream;  // Where the AI CPU kernels run that drive the group's collectives.
  uint32_t count;
  std::array<uint32_t, 8> task_streams;
};

// The rest are payloads in aicpu.data.

// One collective, reported while its kernel runs. Fused ones have none.
struct DrivenCollectiveInfo {
  static constexpr uint32_t kType = 10;
  CollectiveInfo collective;
  uint32_t ranks;
  uint16_t kernel_stream;
  uint32_t kernel_task;
};

// The task ids of a stream that the AI CPU fills have started over.
struct DrivenFlipInfo {
  static constexpr uint32_t kType = 11;
  TaskIds ids;
  uint32_t number;
};

// The first or the last task of a collective on its main stream, reported while its kernel runs.
struct BoundaryTaskInfo {
  static constexpr uint32_t kType = 12;
  enum End : uint16_t { kFirst = 0, kLast = 1 };
  TaskIds kernel, task;
  uint16_t end;
};

// As TransferInfo, with enumerations of one byte.
struct DrivenTransferInfo {
  uint64_t name, tag, group;
  uint32_t local_rank, remote_rank, ranks, stage;
  uint64_t notify_id, ticks;
  double estimated_us;
  uint64_t source_address, destination_address, bytes;
  uint32_t task, unused;
  uint16_t stream, plane;
  uint8_t reduction, data_type, link, transport, rdma_role, role, workflow;
  std::array<uint8_t, 9> spare;
};

// A slot whose group is 0 is empty.
struct DrivenTransferPair {
  static constexpr uint32_t kType = 13;
  std::array<DrivenTransferInfo, 2> slots;
};

#pragma pack(pop)

static_assert(sizeof(GroupStreams) == 60 && sizeof(DrivenCollectiveInfo) == 36);
static_assert(sizeof(DrivenTransferPair) == 232 && offsetof(DrivenTransferInfo, stream) == 96);

}  // namespace npuprof::inline layout
