// What the AI CPU reported about the collectives that it drove, decoded.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/column.h"
#include "base/distinct.h"
#include "layout/ai_cpu_records.h"
#include "layout/driven_collective_records.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

// Chips with short task ids use only the lower half.
struct ReportedIds {
  uint16_t stream;
  uint32_t task;
};

struct RawDrivenCollective {
  uint64_t ticks;
  ReportedIds kernel;
  uint32_t ranks;
  CollectiveInfo info;
};

struct RawBoundaryTask {
  uint64_t ticks;
  TaskIds kernel, task;
  bool is_first;
};

struct RawDrivenTransfer {
  uint64_t ticks;
  ReportedIds task;
  Row detail;
};

struct RawDrivenCollectives {
  Column<RawDrivenCollective> collectives;  // By time.
  Column<RawBoundaryTask> boundaries;       // By time.
  Column<RawDrivenTransfer> transfers;
  std::vector<TransferInfo> transfer_details;  // Without what differs from task to task.
};

// Takes its share of the records of aicpu.data.
class DrivenCollectiveDecoder {
 public:
  static bool knows(uint32_t type);

  explicit DrivenCollectiveDecoder(const SourceReader& reader) : reader_(reader) {}

  // Returns false for a record whose content is impossible.
  bool add(const AiCpuRecord& record);
  RawDrivenCollectives finish() &&;

 private:
  using Words = std::array<uint32_t, sizeof(TransferInfo) / sizeof(uint32_t)>;

  bool add_transfer(const DrivenTransferInfo& info);

  const SourceReader& reader_;
  RawDrivenCollectives decoded_;
  Distinct<Words> details_;
};

}  // namespace npuprof::inline read
