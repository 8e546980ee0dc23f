#include "simulate/collectives.h"

#include <algorithm>

#include "simulate/collective_plan.h"
#include "simulate/driven_collectives.h"
#include "simulate/offload.h"
#include "simulate/task_logs.h"

namespace npuprof::simulate {
namespace {

// Within a host the whole collective is one task, on a chip that has subtasks. Otherwise each step
// is a task.
class HostDrivenRun {
 public:
  HostDrivenRun(const CollectivePlan& plan, uint16_t stream)
      : plan_(plan),
        size_(plan.size()),
        stream_(stream),
        as_tasks_(plan.spans_hosts() || !plan.rank(0).job().chip->has(Chip::kSubtasks)),
        sides_(size_) {}

  void perform() {
    for (uint32_t member = 0; member < size_; ++member) {
      sides_[member].actions = plan_.actions_of(member);
      plan_.rank(member).order_streams(Rank::kComputeStream, stream_);
      launch(member);
    }
    if (plan_.rank(0).runs()) run();
  }

 private:
  struct Side {
    std::vector<Action> actions;
    size_t next = 0;
    int64_t start_ns = 0, ready_ns = 0;
  };

  bool is_offloaded(const Action& action) const {
    const Job& job = plan_.rank(0).job();
    return job.records_everything && job.chip->has_wide_ids() && action.bytes > 0 && action.moves();
  }

  // Its type for the runtime, and for the scheduler.
  std::pair<RecordType, uint8_t> task_of(const Action& action) const {
    if (action.kind == Action::kWait) return {kNotifyWaitTask, kNotifyWaitEntry};
    if (plan_.spans_hosts()) return {kRdmaSendTask, kWriteValueEntry};
    if (!action.moves()) return {kNotifyRecordTask, kNotifyRecordEntry};
    return {kCopyTask, is_offloaded(action) ? kCcuEntry : kSdmaEntry};
  }

  void launch(uint32_t member) {
    Rank& rank = plan_.rank(member);
    const uint64_t name = rank.recorder.hash(plan_.type_of(member));
    rank.in_call(kNodeLaunch, name, [&] {
      if (as_tasks_) {
        launch_tasks(member, name);
      } else {
        launch_subtasks(member, name);
      }
      if (rank.launches()) plan_.report_node(member);
    });
  }

  void launch_subtasks(uint32_t member, uint64_t name) {
    Rank& rank = plan_.rank(member);
    std::vector<Action>& actions = sides_[member].actions;
    rank.in_call(kMainStreamCall, name, [&] {
      const Ticket ticket = rank.launch(stream_, kGraphTask);
      for (Action& action : actions) action.ticket = ticket;
      if (!rank.launches()) return;
      const auto last = static_cast<uint32_t>(actions.size() - 1);
      rank.recorder.additional(kTransferContexts, rank.spend(200), ContextIds{name, 2, {0, last}});
      for (uint32_t context = 0; context <= last; ++context) {
        report(member, actions[context], context);
      }
    });
  }

  void launch_tasks(uint32_t member, uint64_t name) {
    Rank& rank = plan_.rank(member);
    for (Action& action : sides_[member].actions) {
      rank.in_call(kMainStreamCall, name, [&] {
        action.ticket = rank.launch(stream_, task_of(action).first);
        if (!rank.launches()) return;
        if (task_of(action).first.number == kCopyTask.number) rank.report_copy(action.bytes, false);
        report(member, action, TransferInfo::kNone);
      });
    }
  }

  void report(uint32_t member, const Action& action, uint32_t context) {
    Rank& rank = plan_.rank(member);
    if (rank.job().level == 0) return;
    TransferInfo info = plan_.describe(member, action);
    info.context = context;
    rank.recorder.additional(kTransferInfo, rank.spend(100), info);
  }

  void run() {
    for (uint32_t member = 0; member < size_; ++member) {
      Side& side = sides_[member];
      side.start_ns = side.ready_ns = plan_.rank(member).start_of(side.actions.front().ticket);
    }
    for (size_t round = 0; round <= sides_.front().actions.back().round; ++round) {
      std::vector<int64_t> entered_ns;
      for (const Side& side : sides_) entered_ns.push_back(side.ready_ns);
      for (uint32_t member = 0; member < size_; ++member) run_round(member, round, entered_ns);
    }
    for (uint32_t member = 0; member < size_; ++member) {
      const Side& side = sides_[member];
      Rank& rank = plan_.rank(member);
      if (!as_tasks_) {
        rank.occupy(side.actions.front().ticket, kCoreEntry, {side.start_ns, side.ready_ns});
      }
      Truth::Total& total = rank.truth.collectives[plan_.type_of(member)];
      ++total.count;
      total.ns += side.ready_ns - side.start_ns - (as_tasks_ ? 0 : 2 * kSignalNs);
    }
  }

  void run_round(uint32_t member, size_t round, const std::vector<int64_t>& entered_ns) {
    static constexpr std::array<uint8_t, 4> kSubtasks = {kNotifyRecordSubtask, kNotifyWaitSubtask,
                                                         kSdmaSubtask, kSdmaSubtask};
    Side& side = sides_[member];
    Rank& rank = plan_.rank(member);
    std::vector<int64_t> plane_free_ns(size_, entered_ns[member]);
    for (; side.next < side.actions.size() && side.actions[side.next].round == round; ++side.next) {
      const Action& action = side.actions[side.next];
      const int64_t start_ns = !as_tasks_       ? plane_free_ns[action.plane] + kSignalNs
                               : side.next == 0 ? side.start_ns
                                                : rank.start_of(action.ticket);
      const int64_t end_ns = plan_.perform(member, action, start_ns, entered_ns);
      if (as_tasks_) {
        rank.occupy(action.ticket, task_of(action).second, {start_ns, end_ns});
        if (is_offloaded(action)) report_offloaded(plan_, member, action, {start_ns, end_ns});
      } else {
        log_subtask(rank.recorder, action.ticket.ids, static_cast<uint16_t>(side.next),
                    kSubtasks.at(action.kind), {start_ns, end_ns});
      }
      plane_free_ns[action.plane] = end_ns;
      side.ready_ns = std::max(side.ready_ns, end_ns + (as_tasks_ ? 0 : kSignalNs));
    }
  }

  const CollectivePlan& plan_;
  uint32_t size_;
  uint16_t stream_;
  bool as_tasks_;
  std::vector<Side> sides_;
};

}  // namespace

uint16_t stream_of(Collective::Group group) { return Rank::kComputeStream + 1 + group; }

void communicate(const Collective& collective, const std::string& group_name,
                 std::span<Rank* const> members) {
  if (collective.fused_kernel) {
    Collective tile = collective;
    tile.data.shape.front() /= kFusedTiles;
    run_fused(*collective.fused_kernel, CollectivePlan(tile, group_name, members));
    return;
  }
  const CollectivePlan plan(collective, group_name, members);
  const uint16_t stream = stream_of(collective.group);
  if (members.front()->job().collectives == Collectives::kOnAiCpu) {
    run_on_ai_cpu(plan, stream);
  } else {
    HostDrivenRun(plan, stream).perform();
  }
  for (uint32_t member = 0; member < plan.size(); ++member) {
    const bool only_sends = collective.kind == Collective::kSend && member == 0;
    if (collective.blocks && !only_sends)
      members[member]->order_streams(stream, Rank::kComputeStream);
  }
}

}  // namespace npuprof::simulate
