#include "analyse/answers/kernel_groups.h"

#include <algorithm>

#include "analyse/answers/kernel_cost.h"
#include "base/amounts.h"
#include "base/distinct.h"
#include "base/say.h"
#include "base/statistics.h"
#include "layout/chips.h"
#include "model/trace/forms.h"
#include "model/trace/kernel_class.h"

namespace npuprof::inline analyse {
namespace {

// A cube core multiplies two 16 by 16 matrices in each cycle.
constexpr double kOperationsPerCycle = 2 * 16 * 16 * 16;
constexpr double kBusyCube = 0.8;
// A first run is warm-up if it is this much slower than nine in ten of the later half.
constexpr double kWarmUpFactor = 1.05, kMaxWarmUpShare = 0.25;

// Where the peaks are unknown, a rate is still impossible beyond those of the fastest NPU that we
// know.
Peaks limits_of(Peaks peaks) {
  constexpr double kMaxTeraflops = 500;
  return {peaks.teraflops > 0 ? peaks.teraflops : kMaxTeraflops,
          peaks.gigabytes_per_s > 0 ? peaks.gigabytes_per_s
                                    : chips::kSettledModels.front().gigabytes_per_s};
}

class Costs {
 public:
  explicit Costs(const Trace& trace) : trace_(trace), costs_(trace.kinds.size()) {}
  const KernelCost& of(const Work& kernel) {
    std::optional<KernelCost>& cost = costs_[kernel.kind];
    if (!cost) cost = cost_of(trace_, trace_.kind_of(kernel));
    return *cost;
  }

 private:
  const Trace& trace_;
  std::vector<std::optional<KernelCost>> costs_;
};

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

// The peak allows so many operations in a nanosecond. Wider types are slower than FP16, by a factor
// that depends on settings which are not recorded.
double most_operations_per_ns(const KernelCost& cost, Peaks limits) {
  return limits.teraflops * 1e3 * std::max(1.0, cost.peak_factor);
}

class GroupTally {
 public:
  // A rate above the peak means that the kernel did less than its shapes say, or read from the L2
  // cache. Such a kernel gets no rate.
  void add(const Work& kernel, const KernelCost& cost, Peaks limits) {
    const auto ns = static_cast<double>(kernel.duration_ns());
    if (kernel.duration_ns() > longest_.end_ns - longest_.start_ns)
      longest_ = {kernel.start_ns, kernel.end_ns};
    durations_ns_.push_back(ns);
    total_ns_ += ns;
    if (cost.operations <= ns * most_operations_per_ns(cost, limits)) {
      operations_.add(cost.operations, ns);
      if (cost.peak_factor > 0) operations_as_fp16_.add(cost.operations / cost.peak_factor, ns);
    }
    if (cost.bytes <= ns * limits.gigabytes_per_s) bytes_.add(cost.bytes, ns);
    if (cost.operations > 0) bytes_of_products_.add(cost.bytes, cost.operations);
    if (!kernel.shares.are_known()) return;
    counted_ns_ += ns;
    for (size_t pipe = 0; pipe < busy_ns_.size(); ++pipe)
      busy_ns_[pipe] += ns * kernel.shares.of(static_cast<Pipe>(pipe));
  }

  static std::vector<Field> fields() {
    return {field("count", "Count", Unit::kCount),
            field("total_us", "Total", Unit::kTime),
            field("p50_us", "Median", Unit::kTime),
            for_programs("p90_us", Unit::kTime),
            field("p99_us", "p99", Unit::kTime),
            for_programs("longest"),
            field("bound", "Bound", Unit::kWord),
            field("busiest_pipe", "Busiest pipe", Unit::kWord),
            field("bound_share", "Its share", Unit::kShare),
            field("tflops", "TFLOP/s", Unit::kNumber),
            for_programs("share_of_peak_flops", Unit::kShare),
            field("gb_per_s", "GB/s", Unit::kNumber),
            for_programs("share_of_peak_bandwidth", Unit::kShare),
            for_programs("flop_per_byte", Unit::kNumber),
            field("headroom_us", "Headroom", Unit::kTime)};
  }

  // Adds a value for each of the fields. There must be at least one kernel.
  void finish(Peaks peaks, AnswerRow& row) {
    const auto of_flops = operations_as_fp16_.per_ns(total_ns_, peaks.teraflops * 1e3);
    const auto of_bandwidth = bytes_.per_ns(total_ns_, peaks.gigabytes_per_s);
    std::optional<double> share;
    Phrase bound, pipe;
    if (counted_ns_ > 0) {
      // Loads run ahead of a busy cube, so their pipe may look even busier.
      const auto* busiest = busy_ns_.front() >= kBusyCube * counted_ns_
                                ? busy_ns_.data()
                                : std::ranges::max_element(busy_ns_);
      const auto index = static_cast<size_t>(busiest - busy_ns_.data());
      share = *busiest / counted_ns_;
      pipe = kPipeNames[index].view();
      bound = say(std::array{to_say("cube"), to_say("vector"), to_say("scalar"),
                             to_say("memory")}[std::min<size_t>(index, 3)]);
    } else if (of_flops || of_bandwidth) {
      share = std::max(of_flops, of_bandwidth);
      bound = of_flops >= of_bandwidth ? say("cube") : say("memory");
    }
    if (share < kLeastShareToBound) bound = {};
    // The time that would be saved if the kernels reached the nearer peak, or else kept one pipe
    // busy.
    const std::optional<double> reached =
        of_flops || of_bandwidth ? std::max(of_flops, of_bandwidth) : share;
    const auto [p50_ns, p90_ns, p99_ns] = percentiles(durations_ns_, std::array{50.0, 90.0, 99.0});
    const auto bytes_per_operation = bytes_of_products_.per_ns(0);
    row.values.insert(
        row.values.end(),
        {durations_ns_.size(), total_ns_, p50_ns, p90_ns, p99_ns, NamedSpan{"", longest_}, bound,
         pipe, share, operations_.per_ns(total_ns_, 1e3), of_flops, bytes_.per_ns(total_ns_),
         of_bandwidth, bytes_per_operation ? Value(1 / *bytes_per_operation) : Value(),
         reached ? Value(total_ns_ * (1 - *reached)) : Value()});
    row.spot->span = longest_;
  }

  std::span<const double> durations_ns() const { return durations_ns_; }
  std::optional<double> share_of(Pipe pipe) const {
    return counted_ns_ > 0 ? std::optional(busy_ns_[static_cast<size_t>(pipe)] / counted_ns_)
                           : std::nullopt;
  }

 private:
  Column<double> durations_ns_;
  double total_ns_ = 0, counted_ns_ = 0;
  Interval longest_{};
  Rate operations_, operations_as_fp16_, bytes_;
  Rate bytes_of_products_;  // Here the operations take the place of the time.
  std::array<double, kPipeNames.size()> busy_ns_{};
};

AnswerTable table_with(std::vector<Field> first, std::initializer_list<Field> last = {}) {
  const std::vector<Field> own = GroupTally::fields();
  first.insert(first.end(), own.begin(), own.end());
  first.insert(first.end(), last);
  return {std::move(first)};
}

size_t count_warm_up(std::span<const Work* const> runs) {
  std::vector<int64_t> later_ns;
  for (const Work* run : runs.subspan(runs.size() / 2)) later_ns.push_back(run->duration_ns());
  const double limit_ns = kWarmUpFactor * static_cast<double>(percentile(later_ns, 90));
  const auto most = static_cast<size_t>(kMaxWarmUpShare * static_cast<double>(runs.size()));
  size_t count = 0;
  while (count<most&& static_cast<double>(runs[count]->duration_ns())> limit_ns) ++count;
  return count;
}

}  // namespace

Peaks peaks_of(const Trace& trace, Peaks given) {
  if (given.teraflops == 0) given.teraflops = trace.cube_mhz * kOperationsPerCycle / 1e6;
  const chips::Model* model = chips::find_model(trace.cube_mhz);
  if (given.gigabytes_per_s > 0 || model == nullptr) return given;
  return {given.teraflops, model->gigabytes_per_s, true};
}

AnswerTable top_kernels(const Trace& trace, GroupBy grouping, Peaks peaks, size_t most) {
  constexpr Row kPhases = 3;
  Distinct<std::tuple<StringId, StringId, StringId>> keys;
  std::vector<Row> key_of_kind;
  key_of_kind.reserve(trace.kinds.size());
  for (const KernelKind& kind : trace.kinds) {
    const TensorList inputs = grouping == GroupBy::kShape ? kind.inputs : TensorList();
    key_of_kind.push_back(keys.add({kind.type, inputs.shapes, inputs.data_types}));
  }
  const auto for_each_kernel = [&](auto visit) {
    auto step = trace.steps.begin();
    for (const Work& kernel : trace.kernels) {
      while (grouping == GroupBy::kPhase && step + 1 < trace.steps.end() &&
             step[1].span.start_ns <= kernel.start_ns)
        ++step;
      const Row phase = grouping == GroupBy::kPhase ? static_cast<Row>(step->phase) : 0;
      visit(kernel, key_of_kind[kernel.kind] * kPhases + phase);
    }
  };
  std::vector<double> totals_ns(keys.values().size() * kPhases);
  for_each_kernel([&](const Work& kernel, Row group) {
    totals_ns[group] += static_cast<double>(kernel.duration_ns());
  });
  Column<Row> top = select_rows(0, totals_ns.size(), [&](Row group) {
    return totals_ns[group] > 0 && (grouping != GroupBy::kPhase || group % kPhases != 0) &&
           (grouping != GroupBy::kShape ||
            !tidy_list(trace, std::get<1>(keys[group / kPhases])).empty());
  });
  const auto last = top.begin() + static_cast<ptrdiff_t>(std::min(top.size(), most));
  std::ranges::partial_sort(top, last, {},
                            [&](Row group) { return std::pair(-totals_ns[group], group); });
  top.erase(last, top.end());

  std::vector<GroupTally> tallies(top.size());
  std::vector<GroupTally*> tally_of_group(totals_ns.size());
  for (size_t index = 0; index < top.size(); ++index) tally_of_group[top[index]] = &tallies[index];
  Costs costs(trace);
  const Peaks limits = limits_of(peaks);
  for_each_kernel([&](const Work& kernel, Row group) {
    if (GroupTally* tally = tally_of_group[group]) tally->add(kernel, costs.of(kernel), limits);
  });
  AnswerTable table =
      table_with({field("phase", "Phase", Unit::kWord), field("type", "Type")},
                 {field("data_types", "Data types"), field("shapes", "Input shapes")});
  for (size_t index = 0; index < top.size(); ++index) {
    const auto [type, shapes, data_types] = keys[top[index] / kPhases];
    AnswerRow row{{say(name_of(static_cast<StepPhase>(top[index] % kPhases)).view()),
                   trace.strings.view(type)},
                  Spot{trace.rank_or_device(), {}},
                  {share_of(totals_ns[top[index]], totals_ns[top.front()])}};
    tallies[index].finish(peaks, row);
    row.values.insert(row.values.end(), {tidy_list(trace, data_types), tidy_list(trace, shapes)});
    table.rows.push_back(std::move(row));
  }
  return table;
}

AnswerTable tuning_table(const Trace& trace, Peaks peaks, std::optional<size_t> warm_up) {
  std::vector<std::vector<const Work*>> runs(trace.kinds.size());
  for (const Work& kernel : trace.kernels) runs[kernel.kind].push_back(&kernel);
  std::erase_if(runs, [&](const auto& own) { return own.size() <= warm_up.value_or(0); });
  std::ranges::sort(runs, {}, [](const auto& own) { return own.front(); });
  AnswerTable table = table_with(
      {field("name", "Kernel"), for_programs("type"), field("blocks", "Blocks", Unit::kCount),
       field("warm_up", "Warm-up", Unit::kCount)},
      {for_programs("min_us", Unit::kTime), for_programs("mean_us", Unit::kTime),
       field("stdev_us", "Deviation", Unit::kTime), for_programs("cube_share", Unit::kShare),
       for_programs("vector_share", Unit::kShare), for_programs("scalar_share", Unit::kShare),
       for_programs("mte1_share", Unit::kShare), for_programs("mte2_share", Unit::kShare),
       for_programs("mte3_share", Unit::kShare), for_programs("fixpipe_share", Unit::kShare),
       for_programs("data_types"), field("shapes", "Input shapes")});
  Costs costs(trace);
  for (const std::vector<const Work*>& own : runs) {
    const size_t left_out = warm_up ? *warm_up : count_warm_up(own);
    GroupTally tally;
    for (const Work* kernel : std::span(own).subspan(left_out))
      tally.add(*kernel, costs.of(*kernel), limits_of(peaks));
    const KernelKind& kind = trace.kind_of(*own.front());
    AnswerRow row{
        {trace.strings.view(kind.role == KernelRole::kScheduler ? kind.type : kind.name),
         trace.strings.view(kind.type), kind.blocks == 0 ? Value() : Value(kind.blocks), left_out},
        Spot{trace.rank_or_device(), {}}};
    tally.finish(peaks, row);
    const std::span durations_ns = tally.durations_ns();
    row.values.insert(row.values.end(), {std::ranges::min(durations_ns), mean_of(durations_ns),
                                         std::sqrt(variance_of(durations_ns))});
    for (size_t pipe = 0; pipe < kPipeNames.size(); ++pipe)
      row.values.emplace_back(tally.share_of(static_cast<Pipe>(pipe)));
    row.values.insert(row.values.end(), {tidy_list(trace, kind.inputs.data_types),
                                         tidy_list(trace, kind.inputs.shapes)});
    table.rows.push_back(std::move(row));
  }
  return table;
}

Utilisation utilisation_of(const Trace& trace, Peaks peaks) {
  absl::flat_hash_map<StringId, bool> by_type;
  std::vector<bool> uses_cube;
  uses_cube.reserve(trace.kinds.size());
  for (const KernelKind& kind : trace.kinds) {
    const auto [known, is_new] = by_type.try_emplace(kind.type);
    if (is_new) known->second = is_heavy(class_of_kernel(trace.strings.view(kind.type)));
    uses_cube.push_back(known->second);
  }
  Costs costs(trace);
  double operations = 0, all_ns = 0, covered_ns = 0, uncounted_ns = 0;
  for (const Work& kernel : trace.kernels) {
    const auto ns = static_cast<double>(kernel.duration_ns());
    all_ns += ns;
    if (!uses_cube[kernel.kind]) continue;
    const KernelCost& cost = costs.of(kernel);
    const bool is_counted = cost.operations > 0 &&
                            cost.operations <= ns * most_operations_per_ns(cost, limits_of(peaks));
    (is_counted ? covered_ns : uncounted_ns) += ns;
    if (is_counted) operations += cost.operations / std::max(1.0, cost.peak_factor);
  }
  const double possible = peaks.teraflops * 1e3 * static_cast<double>(trace.split.total_ns());
  return {operations > 0 && operations <= possible ? std::optional(operations / possible)
                                                   : std::nullopt,
          share_of(covered_ns, all_ns), share_of(uncounted_ns, all_ns)};
}

}  // namespace npuprof::inline analyse
