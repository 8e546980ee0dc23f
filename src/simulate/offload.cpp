#include "simulate/offload.h"

#include <algorithm>

#include "layout/offload_records.h"
#include "simulate/task_logs.h"

namespace npuprof::simulate {
namespace {

constexpr RecordType kCcuWait{kCommunicationLevel, 0x10010, "ccu_wait_signal_info"};
constexpr RecordType kCcuLoop{kCommunicationLevel, 0x10011, "ccu_group_info"};
constexpr RecordType kDpuTransfer{kCommunicationLevel, 0x10012, "dpu_hccl_info"};
constexpr RecordType kDpuTrack{kRuntimeLevel, 806, "dpu_track"};
constexpr uint16_t kLoopInstruction = 12;
constexpr uint16_t kWaitInstruction = 7;
constexpr uint16_t kDpuStream = 900;

class Offloaded {
 public:
  Offloaded(const CollectivePlan& plan, uint32_t member, const Action& action)
      : plan_(plan),
        member_(member),
        action_(action),
        recorder_(plan.rank(member).recorder),
        task_(recorder_.wide_id(action.ticket.ids)),
        die_(action.peer % 2) {}

  void log_ccu(Span task) {
    constexpr int64_t kStepNs = CcuInstructionRecord::kTicksPerStep * kTickNs;
    const int64_t steps =
        std::min<int64_t>((task.end_ns - task.start_ns) / 4 / kStepNs, UINT16_MAX);
    const std::string_view stem = die_ == 0 ? "ccu0.instr" : "ccu1.instr";
    auto record = zeroed<CcuInstructionRecord>();
    record.task = task_;
    record.loop_instruction = kLoopInstruction;
    record.loop_ticks = ticks(task.start_ns + steps * kStepNs);
    record.loop_end_ticks = ticks(task.end_ns - kTickNs);
    recorder_.on_device(stem, record);
    // A wait's record repeats the times of a loop.
    record.loop_instruction = kLoopInstruction + 1;
    record.wait_instruction = kWaitInstruction;
    record.wait_ticks = ticks(task.start_ns);
    std::array<uint16_t, kCcuPeers> wait_steps{};
    wait_steps[kCcuPeers - 1 - action_.peer % kCcuPeers] = static_cast<uint16_t>(steps);
    record.wait_steps = wait_steps;
    recorder_.on_device(stem, record);
  }

  void describe_ccu() {
    CcuPeers peers{};
    peers.channels.fill(CcuPeers::kNoChannel);
    peers.ranks.fill(UINT32_MAX);
    peers.channels[0] = static_cast<uint16_t>(die_ * 64 + action_.plane % kCcuChannels);
    peers.ranks[0] = plan_.rank_in_group(action_.peer);
    const int64_t ns = action_.ticket.launched_ns;
    recorder_.additional(kCcuLoop, ns,
                         CcuLoopInfo{describe(kLoopInstruction), action_.bytes, peers});
    recorder_.additional(
        kCcuWait, ns,
        CcuWaitInfo{describe(kWaitInstruction), 3, 1U << action_.peer % kCcuPeers, peers});
  }

  void report_dpu(Span task) {
    const Machine& machine = recorder_.machine();
    const auto device = static_cast<uint16_t>(kDpuDeviceKind << 12 | machine.device());
    const int64_t half_ns = task.start_ns + in_whole_ticks((task.end_ns - task.start_ns) / 2);
    recorder_.compact(kDpuTrack, half_ns,
                      DpuTrack{device, kDpuStream, task_, recorder_.number_of(kCpuKernelTask), 0,
                               machine.host_ticks(task.start_ns)});
    const TransferInfo transfer = plan_.describe(member_, action_);
    recorder_.additional(kDpuTransfer, task.end_ns,
                         DpuTransferInfo{.name = recorder_.hash("Write_With_Notify"),
                                         .group = recorder_.hash(plan_.group()),
                                         .local_rank = plan_.rank_in_group(member_),
                                         .remote_rank = plan_.rank_in_group(action_.peer),
                                         .ranks = plan_.ranks_in_group(),
                                         .notify_id = 100 + action_.peer,
                                         .start_ticks = machine.host_ticks(half_ns),
                                         .bytes = action_.bytes,
                                         .task = task_,
                                         .ai_cpu_task = task_,
                                         .stream = kDpuStream + 1,
                                         .plane = static_cast<uint16_t>(action_.plane),
                                         .npu = machine.device(),
                                         .device = machine.device(),
                                         .data_type = static_cast<uint8_t>(transfer.data_type),
                                         .link = static_cast<uint8_t>(transfer.link)});
  }

 private:
  uint64_t ticks(int64_t ns) const { return recorder_.machine().device_ticks(ns); }

  CcuInstructionInfo describe(uint16_t instruction) {
    const auto type = static_cast<uint8_t>(plan_.describe(member_).data_type);
    return {.name = recorder_.hash(plan_.type_of(member_)),
            .group = recorder_.hash(plan_.group()),
            .rank = plan_.rank_in_group(member_),
            .ranks = plan_.ranks_in_group(),
            .stream = action_.ticket.ids.stream,
            .task = task_,
            .die = die_,
            .instruction = instruction,
            .reduction = action_.kind == Action::kReduce ? uint8_t{0} : CcuLoopInfo::kNoReduction,
            .input_type = type,
            .output_type = type};
  }

  const CollectivePlan& plan_;
  uint32_t member_;
  const Action& action_;
  Recorder& recorder_;
  uint32_t task_;
  uint8_t die_;
};

}  // namespace

void log_fusion_parts(Recorder& recorder, TaskIds ids, Span task) {
  const int64_t prepared_ns = task.start_ns + in_whole_ticks((task.end_ns - task.start_ns) / 10);
  auto record = zeroed<WideLogRecord>();
  record.function = WideLogRecord::kFusionStart;
  record.entry_type = kWideFusionEntry;
  record.fusion.kinds = 1U << WideLogRecord::FusionPart::kAiCpu;
  log_wide(recorder, ids, record, {task.start_ns + kTickNs, prepared_ns});
  record.fusion.kinds = 1U << WideLogRecord::FusionPart::kCore;
  record.fusion.accelerator = 1;
  log_wide(recorder, ids, record, {prepared_ns + kTickNs, task.end_ns - kTickNs});
}

void report_offloaded(const CollectivePlan& plan, uint32_t member, const Action& action,
                      Span task) {
  Offloaded offloaded(plan, member, action);
  offloaded.log_ccu(task);
  offloaded.describe_ccu();
  offloaded.report_dpu(task);
}

}  // namespace npuprof::simulate
