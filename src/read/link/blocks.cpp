#include "read/link/blocks.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <span>

#include "base/sort.h"
#include "model/core_rows.h"

namespace npuprof::inline read {
namespace {

// In this order, each core's blocks of one kernel are together, by start.
struct Member {
  Row task;
  bool on_vector;
  uint8_t core;
  Row block;

  auto operator<=>(const Member&) const = default;
};

// Takes the leading items of `rest` that are like the first.
template <class IsAlike>
std::span<const Member> take_alike(std::span<const Member>& rest, IsAlike is_alike) {
  const auto end = std::find_if_not(
      rest.begin(), rest.end(), [&](const Member& each) { return is_alike(rest.front(), each); });
  const std::span<const Member> taken(rest.begin(), end);
  rest = rest.subspan(taken.size());
  return taken;
}

struct Range {
  int64_t least = INT64_MAX, most = INT64_MIN;

  void add(int64_t value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
};

// `members` are one run's blocks on one kind of core.
KernelBalance weigh(std::span<const Member> members, const Column<Block>& blocks,
                    const Tasks& tasks) {
  const Row task = members.front().task;
  KernelBalance balance{.time_ns = tasks.start_ns[task],
                        .op = tasks.op[task],
                        .task = tasks.task[task],
                        .blocks = static_cast<uint32_t>(members.size()),
                        .stream = tasks.stream[task],
                        .on_vector = members.front().on_vector};
  Range busy;
  Range starts;
  Range ends;
  while (!members.empty()) {
    const auto of_core = take_alike(members, [](auto& a, auto& b) { return a.core == b.core; });
    // A core runs one block at a time, so what overlaps counts once.
    int64_t busy_ns = 0;
    int64_t end_ns = blocks[of_core.front().block].time_ns;
    starts.add(end_ns);
    for (const Member& member : of_core) {
      const Block& block = blocks[member.block];
      const int64_t from_ns = std::max(end_ns, block.time_ns);
      end_ns = std::max(end_ns, block.time_ns + block.duration_ns);
      busy_ns += end_ns - from_ns;
    }
    ends.add(end_ns);
    if (busy_ns > busy.most) balance.busiest_core = of_core.front().core;
    busy.add(busy_ns);
    balance.mean_busy_ns += static_cast<double>(busy_ns);
    ++balance.cores;
  }
  balance.mean_busy_ns /= balance.cores;
  balance.least_busy_ns = busy.least;
  balance.most_busy_ns = busy.most;
  balance.start_spread_ns = starts.most - starts.least;
  balance.end_spread_ns = ends.most - ends.least;
  return balance;
}

Column<Member> place_blocks(const DeviceRuns& runs, Column<RawBlock> raw, const Tasks& tasks,
                            Row first_task, Column<Block>& blocks) {
  sort_by_ticks(raw);
  const RunFinder finder(runs.runs);
  Column<Member> members;
  members.reserve(raw.size());
  blocks.reserve(raw.size());
  for (const RawBlock& each : raw) {
    const TaskIds ids = runs.ids_of(each.ids);
    const Row run = finder.find_overlapping(ids, each.context, each.ticks, each.end_ticks);
    const Row task = first_task + run;
    if (run != kNoRow)
      members.push_back({task, each.on_vector, each.core, static_cast<Row>(blocks.size())});
    const ReportedIds shown = runs.shown(ids);
    blocks.push_back(
        {.time_ns = runs.clock.task_time(each.ticks, true).ns,
         .duration_ns = std::llround(runs.clock.duration_ns(each.end_ticks - each.ticks)),
         .op = run == kNoRow ? kNoRow : tasks.op[task],
         .global_id = run == kNoRow ? kNoRow : tasks.global_id[task],
         .task = shown.task,
         .context = each.context,
         .stream = shown.stream,
         .number = each.number,
         .core = each.core,
         .on_vector = each.on_vector});
  }
  return members;
}

}  // namespace

void attach_blocks(const DeviceRuns& runs, DeviceData& data, const Tasks& tasks, Device& device) {
  Column<RawBlock>& raw = data.counted_blocks.empty() ? data.logged_blocks : data.counted_blocks;
  if (raw.empty()) return;
  Column<Block>& blocks = device.samples.add<Block>().rows;
  Column<Member> members = place_blocks(runs, std::move(raw), tasks, device.first_task, blocks);
  tbb::parallel_sort(members.begin(), members.end());
  Column<KernelBalance>& balances = device.samples.add<KernelBalance>().rows;
  for (std::span<const Member> rest = members; !rest.empty();) {
    const auto of_run = take_alike(
        rest, [](auto& a, auto& b) { return a.task == b.task && a.on_vector == b.on_vector; });
    const auto [earliest, latest] =
        std::minmax_element(of_run.begin(), of_run.end(),
                            [](const Member& a, const Member& b) { return a.block < b.block; });
    blocks[earliest->block].is_earliest = true;
    blocks[latest->block].is_latest = true;
    balances.push_back(weigh(of_run, blocks, tasks));
  }
}

}  // namespace npuprof::inline read
