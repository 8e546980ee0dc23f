// The rows of series (model/samples.h) about the 950's CCUs and DPUs. Their texts are in
// Profile::strings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/column.h"
#include "layout/offload_records.h"
#include "model/layer.h"

namespace npuprof::inline model {

// A record that has a wait counts as that wait, and otherwise as its loop.
struct CcuInstruction {
  struct Reduction {
    StringId kind, input_type, output_type;
  };
  struct SlowestChannel {
    uint32_t delay_ticks;
    uint16_t channel;
  };

  int64_t time_ns, duration_ns;
  std::optional<int64_t> loop_start_ns;
  int64_t loop_ns;
  std::array<uint32_t, kCcuPeers> wait_ns;  // By peer.
  Row global_id;
  StringId name, arguments;
  uint32_t task;
  uint16_t stream, loop_instruction, wait_instruction;
  uint8_t last_peer;
  bool is_wait;
  // What the host says of the instruction, if anything.
  std::optional<uint8_t> die;
  uint64_t bytes;
  uint32_t mask;
  std::optional<Reduction> reduction;
  std::optional<SlowestChannel> slowest;
};

struct CcuChannelSample {
  int64_t time_ns;
  double tick_ns;
  uint32_t least_delay, most_delay, mean_delay;  // Of a packet, in ticks.
  uint8_t channel;
};

struct DpuTask {
  struct Transfer {
    uint64_t bytes;
    double estimated_us;
    StringId reduction, group, notify_id, transport, data_type, link, rdma_role;
    uint32_t ai_cpu_task, ranks, local_rank, remote_rank;
    uint16_t npu, plane;
  };

  int64_t time_ns, end_ns;
  Row global_id;
  StringId name, arguments;
  uint32_t thread, task;
  uint16_t device, stream;
  std::optional<Transfer> transfer;
};

class Arguments {
 public:
  void add(Text name, Cell value) { items_.at(size_++) = {name, value}; }
  std::span<const Argument> all() const { return std::span(items_).first(size_); }

 private:
  std::array<Argument, 20> items_;
  size_t size_ = 0;
};

// Timeline and database have the same arguments, but for the unit of bandwidth.
enum class ArgumentsFor : uint8_t { kTimeline, kDatabase };

Arguments arguments_of(const CcuInstruction& row, const StringPool& text, ArgumentsFor use);
Arguments arguments_of(const DpuTask& row, const StringPool& text, ArgumentsFor use);

}  // namespace npuprof::inline model
