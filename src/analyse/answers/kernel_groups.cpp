#include "analyse/answers/kernel_groups.h"

#include <algorithm>

#include "analyse/answers/kernel_cost.h"
#include "base/distinct.h"
#include "layout/chips.h"

namespace npuprof::inline analyse {
namespace {

// A cube core multiplies two 16 by 16 matrices in each cycle.
constexpr double kOperationsPerCycle = 2 * 16 * 16 * 16;
constexpr double kLeastShareToBound = 0.5, kBusyCube = 0.8;

struct Rate {
  double amount = 0, ns = 0;

  void add(double more, double duration_ns) {
    if (more == 0) return;
    amount += more;
    ns += duration_ns;
  }
  // Returns nothing unless the measured kernels take most of the group's time.
  std::optional<double> per_ns(double total_ns, double divisor = 1) const {
    return 2 * ns > total_ns && divisor > 0 ? std::optional(amount / ns / divisor) : std::nullopt;
  }
};

struct GroupTally {
  KernelGroup group;
  Column<int64_t> durations_ns;
  Rate operations, operations_as_fp16, bytes;
  std::array<double, kPipeNames.size()> busy_ns{};
  double counted_ns = 0;

  void add(const Work& kernel, const KernelCost& cost) {
    const auto ns = static_cast<double>(kernel.duration_ns());
    if (kernel.duration_ns() > group.longest.end_ns - group.longest.start_ns) {
      group.longest = {kernel.start_ns, kernel.end_ns};
    }
    durations_ns.push_back(kernel.duration_ns());
    operations.add(cost.operations, ns);
    if (cost.peak_factor > 0) operations_as_fp16.add(cost.operations / cost.peak_factor, ns);
    bytes.add(cost.bytes, ns);
    if (kernel.shares.parts == PipeShares().parts) return;
    counted_ns += ns;
    for (size_t pipe = 0; pipe < busy_ns.size(); ++pipe) {
      busy_ns[pipe] += ns * kernel.shares.parts[pipe] / PipeShares::kWhole;
    }
  }

  // The smallest duration that so many percent do not exceed.
  int64_t percentile(ptrdiff_t percent) {
    const auto at = durations_ns.begin() + (std::ssize(durations_ns) * percent + 99) / 100 - 1;
    std::ranges::nth_element(durations_ns, at);
    return *at;
  }

  KernelGroup finish(Peaks peaks) {
    group.count = durations_ns.size();
    group.median_ns = percentile(50);
    group.p90_ns = percentile(90);
    group.p99_ns = percentile(99);
    group.teraflops = operations.per_ns(group.total_ns, 1e3);
    group.gigabytes_per_s = bytes.per_ns(group.total_ns);
    group.share_of_peak_flops = operations_as_fp16.per_ns(group.total_ns, peaks.teraflops * 1e3);
    group.share_of_peak_bandwidth = bytes.per_ns(group.total_ns, peaks.gigabytes_per_s);
    std::array<double, kPipeNames.size()> shares = {group.share_of_peak_flops.value_or(0), 0,
                                                    group.share_of_peak_bandwidth.value_or(0), 0};
    for (size_t pipe = 0; counted_ns > 0 && pipe < shares.size(); ++pipe)
      shares[pipe] = busy_ns[pipe] / counted_ns;
    // Loads run ahead of a busy cube, so their pipe may look even busier.
    const auto* const busiest =
        shares.front() >= kBusyCube ? shares.data() : std::ranges::max_element(shares);
    if (counted_ns > 0 || *busiest >= kLeastShareToBound) {
      group.bound = static_cast<Pipe>(busiest - shares.data());
      group.bound_share = *busiest;
    }
    return std::move(group);
  }
};

}  // namespace

Peaks peaks_of(const Trace& trace, Peaks given) {
  if (given.teraflops == 0) given.teraflops = trace.cube_mhz * kOperationsPerCycle / 1e6;
  for (const Chip& chip : chips::kAll) {
    // An export may name the chip's model, such as Ascend910B3.
    if (given.gigabytes_per_s == 0 && trace.chip.starts_with(chip.name)) {
      given.gigabytes_per_s = chip.usual_gigabytes_per_s;
    }
  }
  return given;
}

std::vector<KernelGroup> top_kernels(const Trace& trace, GroupBy grouping, Peaks peaks,
                                     size_t most) {
  Distinct<std::tuple<StringId, StringId, StringId>> keys;
  std::vector<Row> group_of_kind;
  group_of_kind.reserve(trace.kinds.size());
  for (const KernelKind& kind : trace.kinds) {
    const TensorList inputs = grouping == GroupBy::kShape ? kind.inputs : TensorList();
    group_of_kind.push_back(keys.add({kind.type, inputs.shapes, inputs.data_types}));
  }
  std::vector<double> totals_ns(keys.values().size());
  for (const Work& kernel : trace.kernels)
    totals_ns[group_of_kind[kernel.kind]] += static_cast<double>(kernel.duration_ns());
  Column<Row> top = select_rows(0, totals_ns.size(), [&](Row row) {
    return totals_ns[row] > 0 &&
           (grouping == GroupBy::kType || !tidy_list(trace, std::get<1>(keys[row])).empty());
  });
  std::ranges::stable_sort(top, std::greater(), [&](Row row) { return totals_ns[row]; });
  top.resize(std::min(top.size(), most));

  std::vector<GroupTally> tallies(top.size());
  std::vector<GroupTally*> tally_of_group(totals_ns.size());
  for (size_t index = 0; index < top.size(); ++index) {
    const auto [type, shapes, data_types] = keys[top[index]];
    tallies[index].group = {std::string(trace.strings.view(type)),

                            std::string(tidy_list(trace, shapes)),
                            std::string(tidy_list(trace, data_types)), 0, totals_ns[top[index]]};
    tally_of_group[top[index]] = &tallies[index];
  }
  std::vector<std::optional<KernelCost>> costs(trace.kinds.size());
  for (const Work& kernel : trace.kernels) {
    GroupTally* tally = tally_of_group[group_of_kind[kernel.kind]];
    if (tally == nullptr) continue;
    if (!costs[kernel.kind]) costs[kernel.kind] = cost_of(trace, trace.kind_of(kernel));
    tally->add(kernel, *costs[kernel.kind]);
  }
  std::vector<KernelGroup> groups;
  groups.reserve(tallies.size());
  for (GroupTally& tally : tallies) groups.push_back(tally.finish(peaks));
  return groups;
}

}  // namespace npuprof::inline analyse
