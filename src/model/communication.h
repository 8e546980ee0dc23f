// Collectives, and the tasks that carry them out.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

// In the enumerations of the HCCL tables: nothing was reported, or "none" was.
inline constexpr uint16_t kNotReported = 65534;
inline constexpr uint16_t kNotApplicable = 65535;

// One collective as the host launched it. In a graph it runs many times.
struct CollectiveLaunch {
  Row call = kNoRow;
  uint32_t model = 0;
  StringId name{}, type{}, algorithm{};
  StringId group{}, group_hash{};
  uint64_t count = UINT64_MAX;
  uint32_t ranks = 0;
  // In its group. Given only where the collectives before it were not read, and cannot be counted.
  Row place = kNoRow;
  uint16_t data_type = kNotReported;
  int8_t relays = -1, retries = -1;
};

// What tasks of collectives repeat, kept once.
struct TransferKind {
  static constexpr int32_t kNoPlane = -1;
  StringId name{}, group{}, group_hash{}, notify_id{};
  int32_t plane = kNoPlane;
  uint32_t source_rank = UINT32_MAX, destination_rank = UINT32_MAX, ranks = 0;
  uint16_t transport = kNotReported, data_type = kNotReported;
  uint16_t link = kNotReported, rdma_role = kNotReported;
  uint64_t notify_number = UINT64_MAX, bytes = UINT64_MAX;
  double estimated_us = -1;
  bool is_from_ai_cpu = false;  // The AI CPU handed the task to the device, not the host.
};

struct Transfer {
  Row task, kind, collective;
  bool is_on_main_stream;
  double gigabytes_per_s;
};

// One run of a collective. It spans its tasks on the main stream.
struct Collective {
  int64_t start_ns, end_ns;
  StringId name;  // The launch's, with the group, the place in the group, and the run.
  StringId group, group_hash;
  Row launch;
  uint16_t device;  // An index into Profile::devices.
  // Part of a kernel that also computes. Summaries list only that kernel.
  bool is_fused = false;

  bool has_span() const { return start_ns <= end_ns; }
};

struct Communication {
  std::vector<CollectiveLaunch> launches;
  std::vector<TransferKind> kinds;
  Column<Transfer> transfers;      // As their tasks: by device, and then by start.
  Column<Collective> collectives;  // By device, and then by the start of their first task.
};

}  // namespace npuprof::inline model
