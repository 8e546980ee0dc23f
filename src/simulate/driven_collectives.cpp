#include "simulate/driven_collectives.h"

#include <algorithm>

#include "layout/driven_collective_records.h"
#include "simulate/ai_cpu.h"
#include "simulate/kernels.h"

namespace npuprof::simulate {
namespace {

// Each kind of group has a stream for its kernels, and these many for its tasks.
constexpr uint32_t kTaskStreams = std::tuple_size_v<decltype(GroupStreams::task_streams)>;
constexpr uint16_t kFirstKernelStream = 4;
constexpr uint16_t kFirstTaskStream = 8;

constexpr int64_t kPlanningNs = 12'000;  // From a kernel's start to its first task.
constexpr int64_t kQueueingNs = 200;     // For each task.
constexpr int64_t kWindDownNs = 6'000;

uint16_t kernel_stream(const CollectivePlan& plan) {
  return kFirstKernelStream + plan.collective().group;
}

uint16_t task_stream(const CollectivePlan& plan, uint32_t plane) {
  return static_cast<uint16_t>(kFirstTaskStream + plan.collective().group * kTaskStreams +
                               plane % kTaskStreams);
}

uint8_t entry_type_of(const Action& action) {
  if (action.moves()) return kSdmaEntry;
  if (action.kind == Action::kSignal) return kNotifyRecordEntry;
  return action.kind == Action::kWait ? kNotifyWaitEntry : kWriteValueEntry;
}

// The scheduler visits one stream in each tick, so tasks side by side never start together.
int64_t next_turn(uint32_t plane, int64_t ns) {
  return ns + (plane + kTaskStreams - ns / kTickNs % kTaskStreams) % kTaskStreams * kTickNs;
}

void announce_group(const CollectivePlan& plan, uint32_t member) {
  Rank& rank = plan.rank(member);
  if (!rank.announced_groups.insert(plan.group()).second) return;
  const uint32_t count = plan.spans_hosts() ? 1 : std::min(plan.size() - 1, kTaskStreams);
  std::array<uint32_t, kTaskStreams> streams{};
  for (uint32_t plane = 0; plane < count; ++plane) {
    streams[plane] = rank.device_stream(task_stream(plan, plane));
  }
  rank.recorder.keep_records(true);
  rank.recorder.additional(kGroupStreams, rank.spend(400),
                           GroupStreams{rank.recorder.hash(plan.group()), plan.ranks_in_group(),
                                        plan.rank_in_group(member), rank.id(),
                                        rank.device_stream(kernel_stream(plan)), count, streams});
  rank.recorder.keep_records(false);
}

// One member's AI CPU kernel, as it queues tasks and reports them.
class Driver {
 public:
  Driver(const CollectivePlan& plan, uint32_t member, int64_t start_ns)
      : plan_(plan), member_(member), rank_(plan.rank(member)), ns_(start_ns + kPlanningNs) {}

  int64_t ns() const { return ns_; }

  Ticket queue(const Action& action) {
    ns_ += kQueueingNs;
    const Ticket ticket = rank_.queue_on_device(task_stream(plan_, action.plane), ns_);
    if (ticket.follows_flip) {
      report_on_ai_cpu(rank_.recorder, ns_ - kQueueingNs / 2,
                       DrivenFlipInfo{{ticket.ids.stream, 0}, ticket.flips});
    }
    if (rank_.job().level > 0) describe(action, ticket.ids);
    return ticket;
  }

  // These two run on the main stream, and concern no other rank.
  Span wait(uint8_t entry_type, int64_t until_ns) {
    last_local_ = queue({Action::kWait, 0, member_});
    return rank_.run(last_local_, entry_type, kSignalNs, until_ns);
  }

  Span signal(uint8_t entry_type, int64_t after_ns) {
    last_local_ = queue({Action::kSignal, 0, member_});
    const int64_t start_ns = std::max(rank_.start_of(last_local_), after_ns + kSignalNs);
    const Span span{start_ns, start_ns + rank_.vary(kSignalNs)};
    rank_.occupy(last_local_, entry_type, span);
    return span;
  }

  void report_boundary(const Ticket& kernel, BoundaryTaskInfo::End end) {
    Recorder& recorder = rank_.recorder;
    report_on_ai_cpu(
        recorder, ns_,
        BoundaryTaskInfo{recorder.id_fields(kernel.ids), recorder.id_fields(last_local_.ids), end});
  }

  void flush() {
    if (std::exchange(filled_, 0) == 0) return;
    report_on_ai_cpu(rank_.recorder, ns_, std::exchange(pair_, {}));
  }

 private:
  void describe(const Action& action, TaskIds ids) {
    const TransferInfo info = plan_.describe(member_, action);
    pair_.slots[filled_++] = {.name = info.name,
                              .group = info.group,
                              .local_rank = info.local_rank,
                              .remote_rank = info.remote_rank,
                              .ranks = info.ranks,
                              .notify_id = info.notify_id,
                              .ticks = rank_.recorder.machine().device_ticks(ns_),
                              .estimated_us = info.estimated_us,
                              .bytes = info.bytes,
                              .task = rank_.recorder.task_field(ids),
                              .stream = ids.stream,
                              .plane = static_cast<uint16_t>(info.plane),
                              .data_type = static_cast<uint8_t>(info.data_type),
                              .link = static_cast<uint8_t>(info.link),
                              .transport = static_cast<uint8_t>(info.transport),
                              .rdma_role = static_cast<uint8_t>(info.rdma_role)};
    if (filled_ == pair_.slots.size()) flush();
  }

  const CollectivePlan& plan_;
  uint32_t member_;
  Rank& rank_;
  int64_t ns_;
  Ticket last_local_{};
  DrivenTransferPair pair_{};
  size_t filled_ = 0;
};

// Runs the plan on all members, each from its `ready_ns`, which becomes the time when it is done.
void exchange(const CollectivePlan& plan, std::vector<Driver>& drivers,
              std::vector<int64_t>& ready_ns) {
  std::vector<std::vector<Action>> actions;
  actions.reserve(plan.size());
  for (uint32_t member = 0; member < plan.size(); ++member) {
    actions.push_back(plan.actions_of(member));
  }
  std::vector<size_t> next(plan.size());
  for (size_t round = 0; round <= actions.front().back().round; ++round) {
    const std::vector<int64_t> entered_ns = ready_ns;
    for (uint32_t member = 0; member < plan.size(); ++member) {
      Rank& rank = plan.rank(member);
      for (size_t& index = next[member];
           index < actions[member].size() && actions[member][index].round == round; ++index) {
        const Action& action = actions[member][index];
        const Ticket ticket = drivers[member].queue(action);
        const int64_t start_ns =
            next_turn(action.plane, std::max(rank.start_of(ticket), entered_ns[member]));
        const int64_t end_ns = plan.perform(member, action, start_ns, entered_ns);
        rank.occupy(ticket, entry_type_of(action), {start_ns, end_ns});
        ready_ns[member] = std::max(ready_ns[member], end_ns);
      }
    }
  }
}

struct HostSide {
  Kernel kernel;
  Ticket signal, driver, wait;
};

HostSide launch_on_host(const CollectivePlan& plan, uint32_t member, uint16_t stream) {
  Rank& rank = plan.rank(member);
  const std::string type = plan.type_of(member);
  const uint64_t name = rank.recorder.hash(type);
  const auto launch_local = [&](Action::Kind kind, const RecordType& task_type) {
    Ticket ticket{};
    rank.in_call(kMainStreamCall, name, [&] {
      ticket = rank.launch(stream, task_type);
      if (rank.job().level == 0) return;
      rank.recorder.additional(kTransferInfo, rank.spend(100),
                               plan.describe(member, {kind, 0, member}));
    });
    return ticket;
  };
  HostSide side{.kernel = {.type = type + "AicpuKernel", .core = Core::kCpu}};
  rank.in_call(kNodeLaunch, name, [&] {
    side.signal = launch_local(Action::kSignal, kNotifyRecordTask);
    side.driver = launch_kernel(side.kernel, rank, kernel_stream(plan));
    side.wait = launch_local(Action::kWait, kNotifyWaitTask);
    plan.report_node(member);
  });
  return side;
}

}  // namespace

void run_on_ai_cpu(const CollectivePlan& plan, uint16_t stream) {
  std::vector<HostSide> sides;
  std::vector<Driver> drivers;
  std::vector<int64_t> signal_start_ns, kernel_start_ns, ready_ns;
  for (uint32_t member = 0; member < plan.size(); ++member) {
    Rank& rank = plan.rank(member);
    announce_group(plan, member);
    rank.order_streams(Rank::kComputeStream, stream);
    const HostSide& side = sides.emplace_back(launch_on_host(plan, member, stream));
    const Span signal = rank.run(side.signal, kNotifyRecordEntry, kSignalNs);
    signal_start_ns.push_back(signal.start_ns);
    kernel_start_ns.push_back(std::max(rank.start_of(side.driver), signal.end_ns));
    Driver& driver = drivers.emplace_back(plan, member, kernel_start_ns.back());
    report_on_ai_cpu(
        rank.recorder, driver.ns(),
        DrivenCollectiveInfo{plan.describe(member), plan.ranks_in_group(), side.driver.ids.stream,
                             rank.recorder.task_field(side.driver.ids)});
    ready_ns.push_back(driver.wait(kNotifyWaitEntry, signal.end_ns).end_ns);
    driver.report_boundary(side.driver, BoundaryTaskInfo::kFirst);
  }
  exchange(plan, drivers, ready_ns);
  for (uint32_t member = 0; member < plan.size(); ++member) {
    Rank& rank = plan.rank(member);
    Driver& driver = drivers[member];
    const HostSide& side = sides[member];
    const Span last = driver.signal(kNotifyRecordEntry, ready_ns[member]);
    driver.report_boundary(side.driver, BoundaryTaskInfo::kLast);
    driver.flush();
    run_kernel(side.kernel, rank, side.driver,
               {kernel_start_ns[member], driver.ns() + kWindDownNs});
    const Span wait = rank.run(side.wait, kNotifyWaitEntry, kSignalNs, last.end_ns);
    Truth::Total& total = rank.truth.collectives[plan.type_of(member)];
    ++total.count;
    total.ns += wait.end_ns - signal_start_ns[member];
  }
}

void run_fused(const Kernel& kernel, const CollectivePlan& tile) {
  struct Side {
    Ticket server, kernel;
    int64_t server_start_ns, kernel_start_ns, tile_ns;
    Span tasks;
  };
  const Kernel server{.type = kernel.type + "Aicpu", .core = Core::kCpu};
  std::vector<Side> sides(tile.size());
  std::vector<Driver> drivers;
  for (uint32_t member = 0; member < tile.size(); ++member) {
    Rank& rank = tile.rank(member);
    Side& side = sides[member];
    announce_group(tile, member);
    rank.order_streams(Rank::kComputeStream, kernel_stream(tile));
    side.server = launch_kernel(server, rank, kernel_stream(tile));
    side.kernel = launch_kernel(kernel, rank, Rank::kComputeStream);
    side.server_start_ns = rank.start_of(side.server);
    side.kernel_start_ns = rank.start_of(side.kernel);
    side.tile_ns = in_whole_ticks(computing_ns(kernel, rank) / kFusedTiles);
    drivers.emplace_back(tile, member, side.server_start_ns);
  }
  std::vector<int64_t> ready_ns(tile.size());
  // The HWTS has no entry of its own for signals to and from a running kernel.
  const bool has_stars = tile.rank(0).job().chip->has_stars();
  const uint8_t wait_entry = has_stars ? kCoreSignalEntry : kNotifyWaitEntry;
  const uint8_t signal_entry = has_stars ? kCoreSignalEntry : kNotifyRecordEntry;
  for (uint32_t done = 1; done <= kFusedTiles; ++done) {
    for (uint32_t member = 0; member < tile.size(); ++member) {
      Side& side = sides[member];
      const Span wait =
          drivers[member].wait(wait_entry, side.kernel_start_ns + done * side.tile_ns);
      if (done == 1) side.tasks.start_ns = wait.start_ns;
      ready_ns[member] = wait.end_ns;
    }
    const std::vector<int64_t> began_ns = ready_ns;
    exchange(tile, drivers, ready_ns);
    for (uint32_t member = 0; member < tile.size(); ++member) {
      Side& side = sides[member];
      side.tasks.end_ns = drivers[member].signal(signal_entry, ready_ns[member]).end_ns;
      if (!tile.rank(member).job().records_everything) continue;
      const int64_t product_end_ns = side.kernel_start_ns + done * side.tile_ns;
      report_turn(tile.rank(member).recorder, {side.kernel.ids,
                                               side.server.ids,
                                               static_cast<uint8_t>(done - 1),
                                               kFusedTiles,
                                               {product_end_ns - side.tile_ns, product_end_ns},
                                               {began_ns[member], side.tasks.end_ns}});
    }
  }
  for (uint32_t member = 0; member < tile.size(); ++member) {
    Rank& rank = tile.rank(member);
    const Side& side = sides[member];
    drivers[member].flush();
    run_kernel(kernel, rank, side.kernel,
               {side.kernel_start_ns, side.tasks.end_ns + kWindDownNs / 2});
    run_kernel(server, rank, side.server, {side.server_start_ns, side.tasks.end_ns + kWindDownNs});
    Truth::Total& total = rank.truth.fused_collectives[server.type];
    ++total.count;
    total.ns += side.tasks.end_ns - side.tasks.start_ns;
  }
}

}  // namespace npuprof::simulate
