#include "model/offload_rows.h"

#include "model/sample_rows.h"

namespace npuprof::inline model {
namespace {

double bytes_per_second(uint64_t bytes, int64_t ns) {
  return ns <= 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(ns) * 1e9;
}

void add_wait(const CcuInstruction& row, Arguments& out) {
  out.add("Notify Instruction ID", row.wait_instruction);
  out.add("Notify Rank ID", row.last_peer);
  if (!row.die) return;
  out.add("Die Id", *row.die);
  out.add("Mask", row.mask);
  if (!row.slowest) return;
  out.add("Maximum Delay Channel", row.slowest->channel);
  out.add("Maximum Channel Delay", row.slowest->delay_ticks);
}

void add_loop(const CcuInstruction& row, const StringPool& text, ArgumentsFor use, Arguments& out) {
  out.add("Instruction ID", row.loop_instruction);
  if (!row.die) return;
  out.add("Die Id", *row.die);
  out.add("Data Size", row.bytes);
  const double rate = bytes_per_second(row.bytes, row.duration_ns);
  if (row.duration_ns > 0 && use == ArgumentsFor::kDatabase) {
    out.add("Bandwidth (B/s)", Real{rate});
  } else if (row.duration_ns > 0) {
    out.add("Bandwidth (MB/s)", Real{rate / kMegabyte});
  }
  if (!row.reduction) return;
  out.add("Reduce Op Type", text[row.reduction->kind]);
  out.add("Input Data Type", text[row.reduction->input_type]);
  out.add("Output Data Type", text[row.reduction->output_type]);
}

}  // namespace

Arguments arguments_of(const CcuInstruction& row, const StringPool& text, ArgumentsFor use) {
  Arguments out;
  out.add("Physic Stream Id", row.stream);
  out.add("Task Id", row.task);
  if (row.is_wait) {
    add_wait(row, out);
  } else {
    add_loop(row, text, use, out);
  }
  return out;
}

Arguments arguments_of(const DpuTask& row, const StringPool& text, ArgumentsFor use) {
  Arguments out;
  out.add("Thread Id", row.thread);
  out.add("Physic Stream Id", row.stream);
  out.add("Task Id", row.task);
  if (!row.transfer) {
    out.add("Task Type", Text("AI_CPU"));
    return out;
  }
  const DpuTask::Transfer& transfer = *row.transfer;
  out.add("OP Type", text[transfer.reduction]);
  out.add("AI CPU Device Id", transfer.npu);
  out.add("AI CPU Task Id", transfer.ai_cpu_task);
  out.add("Group Name", text[transfer.group]);
  out.add("Plane Id", transfer.plane);
  out.add("Notify Id", text[transfer.notify_id]);
  out.add("Duration Estimated(us)", Real{transfer.estimated_us});
  out.add("Rank Size", transfer.ranks);
  out.add("Src Rank", transfer.local_rank);
  out.add("Dst Rank", transfer.remote_rank);
  out.add("Transport Type", text[transfer.transport]);
  out.add("Size(Byte)", transfer.bytes);
  const double rate = bytes_per_second(transfer.bytes, row.end_ns - row.time_ns);
  if (use == ArgumentsFor::kDatabase) {
    out.add("Bandwidth(B/s)", Real{rate});
  } else {
    out.add("Bandwidth(GB/s)", Real{rate / 1e9, 6});
  }
  out.add("Data Type", text[transfer.data_type]);
  out.add("Link Type", text[transfer.link]);
  out.add("Rdma Type", text[transfer.rdma_role]);
  return out;
}

}  // namespace npuprof::inline model
