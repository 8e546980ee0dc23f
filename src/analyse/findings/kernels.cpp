// Kernels that should not run at all, or that leave much of the chip unused.
#include <algorithm>

#include "analyse/answers/kernel_groups.h"
#include "analyse/findings/diagnosis.h"
#include "base/say.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

// In a shorter kernel, starting up takes much of the time, and tuning gains little.
constexpr int64_t kShortestToTuneNs = 20'000;
constexpr double kLeastShareOfCores = 0.75;
// A well tuned kernel keeps one pipe at least this busy.
constexpr double kBusyPipe = 0.8;

class KernelFinder {
 public:
  KernelFinder(const Evidence& evidence, std::vector<Diagnosis>& all)
      : trace_(evidence.trace), graph_(evidence.graph), all_(all) {}

  void find() {
    check_fallbacks();
    check_conversions();
    check_blocks();
    check_pipes();
    check_clock();
  }

 private:
  std::string_view text(StringId id) const { return trace_.strings.view(id); }

  template <class Measure>
  std::vector<double> by_kind(Measure measure) const {
    std::vector<double> values;
    values.reserve(trace_.kinds.size());
    for (const KernelKind& kind : trace_.kinds) values.push_back(measure(kind));
    return values;
  }

  // `share_of` gives the share of a kernel's time that could go. Only the time in which nothing
  // else runs is at stake. `achieved` is how much of that share each outlook saves.
  template <class Share>
  void add(Diagnosis found, const char* summary, std::array<double, 3> achieved, Share share_of,
           bool removes_launches = false) {
    std::vector<std::pair<Row, double>> shares;
    size_t count = 0;
    double at_stake_ns = 0;
    int64_t others_until_ns = INT64_MIN, own_until_ns = INT64_MIN;
    double own_share = 0;
    for_each_work(trace_, [&](const auto& work) {
      double share = 0;
      if constexpr (std::is_same_v<decltype(work), const Work&>) share = share_of(work);
      if (share == 0) {
        // Other work that starts during a suspect hides the rest of it.
        const Interval hidden{std::max(work.start_ns, others_until_ns),
                              std::min(work.end_ns, own_until_ns)};
        if (hidden.start_ns < hidden.end_ns)
          at_stake_ns -= own_share * static_cast<double>(hidden.end_ns - hidden.start_ns);
        others_until_ns = std::max(others_until_ns, work.end_ns);
        return;
      }
      ++count;
      const int64_t from_ns = std::max({work.start_ns, others_until_ns, own_until_ns});
      at_stake_ns += share * static_cast<double>(std::max<int64_t>(0, work.end_ns - from_ns));
      own_until_ns = std::max(own_until_ns, work.end_ns);
      own_share = share;
      found.offer_evidence(trace_.name_of(work), {work.start_ns, work.end_ns});
      if (graph_.window.contains(work.start_ns))
        shares.emplace_back(
            static_cast<Row>(static_cast<const Work*>(&work) - trace_.kernels.data()), share);
    });
    if (count == 0) return;
    found.at_stake_ns = std::llround(at_stake_ns);
    found.summary = say(summary, how_many(count, "{} kernels"), found.evidence.front().name);
    found.change = [shares, achieved, removes_launches](Scenario& scenario, Outlook outlook) {
      const double part = achieved[static_cast<size_t>(outlook)];
      for (const auto& [row, share] : shares) {
        part == 1 && removes_launches ? scenario.remove_kernel(row)
                                      : scenario.scale_kernel(row, 1 - part * share);
      }
    };
    all_.push_back(std::move(found));
  }

  void add_kinds(Diagnosis found, const char* summary, std::array<double, 3> achieved,
                 const std::vector<double>& shares, int64_t shortest_ns = 0) {
    if (std::ranges::count(shares, 0.0) == std::ssize(shares)) return;
    const bool removes = found.kind == "conversion";
    add(
        std::move(found), summary, achieved,
        [&](const Work& kernel) {
          return kernel.duration_ns() >= shortest_ns ? shares[kernel.kind] : 0;
        },
        removes);
  }

  void check_fallbacks() {
    add_kinds({"ai_cpu",
               {},
               say("Move AI CPU kernels to the AI cores"),
               say("Give them a data type or shape that the AI cores support; int64 and float64 "
                   "often lack one."),
               say("On the AI cores they take a fifth of the time.")},
              to_say("{0} fell back to the AI CPU, such as {1}"), {0.5, 0.8, 0.95},
              by_kind([&](const KernelKind& kind) {
                return kind.role == KernelRole::kNamed && is_ai_cpu(text(kind.core)) ? 1 : 0;
              }));
  }

  void check_conversions() {
    const bool has_formats = trace_.strings.find("TransData").has_value();
    add_kinds(
        {"conversion",
         {},
         say("Avoid casts and transposes"),
         has_formats ? say("Keep one data type and layout. To avoid TransData in PyTorch, set "
                           "torch_npu.npu.config.allow_internal_format = False.")
                     : say("Keep one data type and layout, or fuse them into their neighbours."),
         say("Half of their time is saved, and at best all.")},
        to_say("{0} only cast or rearranged data"), {0, 0.5, 1},
        by_kind([&](const KernelKind& kind) {
          const std::string_view type = text(kind.type);
          return type == "Cast" || type.starts_with("TransData") || type.starts_with("Transpose")
                     ? 1
                     : 0;
        }));
  }

  // Blocks run in waves of one for each core, and a last wave that is not full leaves cores idle.
  void check_blocks() {
    const auto idle_share = [&](const KernelKind& kind) -> double {
      const bool is_vector = mentions_any(text(kind.core), {"VECTOR", "AIV"});
      const uint32_t cores = is_vector ? trace_.vector_cores : trace_.cube_cores;
      if (cores == 0 || kind.blocks == 0 ||
          !(is_vector || mentions_any(text(kind.core), {"AI_CORE", "AIC"})) ||
          is_ai_cpu(text(kind.core))) {
        return 0;
      }
      const double used = kind.blocks / (std::ceil(1.0 * kind.blocks / cores) * cores);
      return used < kLeastShareOfCores ? 1 - used : 0;
    };
    add_kinds({"block_count",
               {},
               say("Use all cores"),
               say("Tile the work into a multiple of the core count: {} for cube kernels and {} "
                   "for vector kernels.",
                   trace_.cube_cores, trace_.vector_cores),
               say("More cores help only if memory is not the limit, so this is an upper limit.")},
              to_say("{0} left over a quarter of the cores without a block, such as {1}"),
              {0, 0, 1}, by_kind(idle_share), kShortestToTuneNs);
  }

  void check_pipes() {
    if (std::ranges::none_of(trace_.kernels,
                             [](const Work& kernel) { return kernel.shares.are_known(); }))
      return;
    const auto idle_share = [](const Work& kernel) {
      const double busiest = std::ranges::max(kernel.shares.parts) / PipeShares::kWhole;
      const bool is_loose =
          busiest > 0 && busiest < kLeastShareToBound && kernel.duration_ns() >= kShortestToTuneNs;
      return is_loose ? 1 - busiest / kBusyPipe : 0;
    };
    add({"no_bound",
         {},
         say("Tune kernels that keep no pipe busy"),
         say("Their pipes wait for each other. Use double buffering or larger tiles; `npuprof "
             "kernels` shows each pipe's share."),
         say("At best the busiest pipe reaches 80%, so this is an upper limit.")},
        to_say("{0} kept no pipe busy for half of their time, such as {1}"), {0, 0, 1}, idle_share);
  }

  void check_clock() {
    double full_mhz = trace_.nominal_mhz;
    for (const Reading& level : trace_.core_mhz) full_mhz = std::max(full_mhz, level.value);
    const auto is_low = [&](const Reading& level) {
      return level.value > 0 && level.value < full_mhz;
    };
    if (std::ranges::none_of(trace_.core_mhz, is_low)) return;
    const Coverage computing = coverage_of(trace_.kernels);
    Diagnosis found{"lowered_clock",
                    {},
                    say("Keep the full clock"),
                    say("Look at the card's power limit and temperature."),
                    say("A kernel's time follows the clock, unless memory is its limit.")};
    std::vector<std::pair<Row, double>> factors;
    double lowest_mhz = full_mhz;
    for (size_t index = 0; index < trace_.core_mhz.size(); ++index) {
      const Reading& level = trace_.core_mhz[index];
      const bool is_last = index + 1 == trace_.core_mhz.size();
      const Interval span{level.time_ns, is_last ? std::max(level.time_ns, trace_.span.end_ns)
                                                 : trace_.core_mhz[index + 1].time_ns};
      // An idle chip lowers its clock at no cost.
      if (!is_low(level) || computing.within(span) == 0) continue;
      found.at_stake_ns +=
          std::llround(static_cast<double>(computing.within(span)) * (1 - level.value / full_mhz));
      lowest_mhz = std::min(lowest_mhz, level.value);
      found.offer_evidence(fmt::format("{:.0f} MHz", level.value), span);
      for (const Work& kernel :
           starting_in(trace_.kernels, {std::max(span.start_ns, graph_.window.start_ns),
                                        std::min(span.end_ns, graph_.window.end_ns)})) {
        factors.emplace_back(static_cast<Row>(&kernel - trace_.kernels.data()),
                             level.value / full_mhz);
      }
    }
    found.summary =
        say("Kernels ran with the clock as low as {:.0f} of {:.0f} MHz", lowest_mhz, full_mhz);
    found.change = [factors](Scenario& scenario, Outlook outlook) {
      for (const auto& [row, factor] : factors)
        scenario.scale_kernel(row, by_outlook(outlook, 1, factor, factor));
    };
    if (!found.evidence.empty()) all_.push_back(std::move(found));
  }

  const Trace& trace_;
  const StepGraph& graph_;
  std::vector<Diagnosis>& all_;
};

}  // namespace

void find_costly_kernels(const Evidence& evidence, std::vector<Diagnosis>& all) {
  KernelFinder(evidence, all).find();
}

}  // namespace npuprof::inline analyse
