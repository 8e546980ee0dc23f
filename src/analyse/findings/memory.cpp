// Memory that grows from step to step, and memory that is reserved but never used.
#include <algorithm>

#include "analyse/findings/diagnosis.h"
#include "base/amounts.h"
#include "base/say.h"
#include "base/statistics.h"

namespace npuprof::inline analyse {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kLeastGrowthBytes = kMebibyte, kLeastGrowingShare = 0.75;
constexpr double kLeastUnusedBytes = 256 * kMebibyte, kLeastUnusedShare = 0.2;
constexpr size_t kMaxHoldersNamed = 3;

// Each step's level is the lowest reading of its later half, when it has freed its activations.
// What the first step allocates for good is then already in the first level.
std::vector<double> levels_of(const Trace& trace, const Column<Reading>& readings) {
  std::vector<double> levels;
  for (const TraceStep& step : trace.steps) {
    const Interval span =
        step.host_end_ns == kNoTime ? step.span : Interval{step.host_start_ns, step.host_end_ns};
    const auto first = std::ranges::lower_bound(readings, span.start_ns, {}, &Reading::time_ns);
    const auto end = std::ranges::lower_bound(readings, span.end_ns, {}, &Reading::time_ns);
    if (first >= end || step.is_partial) continue;
    levels.push_back(
        std::ranges::min(std::span(first + (end - first) / 2, end), {}, &Reading::value).value);
  }
  return levels;
}

std::optional<double> growth_per_step(const std::vector<double>& levels) {
  std::vector<double> rises;
  for (size_t step = 1; step < levels.size(); ++step)
    rises.push_back(levels[step] - levels[step - 1]);
  const auto growing =
      std::ranges::count_if(rises, [](double bytes) { return bytes >= kLeastGrowthBytes; });
  if (rises.size() < 2 || share_of(growing, rises.size()) < kLeastGrowingShare) return std::nullopt;
  return lower_median(rises);
}

void check_growth(const Trace& trace, std::vector<Diagnosis>& all) {
  const MemoryUse& memory = trace.memory;
  std::optional<double> bytes = growth_per_step(levels_of(trace, memory.allocated));
  if (!bytes) bytes = growth_per_step(levels_of(trace, memory.of_process));
  if (!bytes) return;
  Phrase holders;
  for (const NamedBytes& each :
       std::span(memory.unreleased).first(std::min(memory.unreleased.size(), kMaxHoldersNamed)))
    add_item(fmt::format("{:.60} ({})", each.name, show_bytes(each.bytes)), holders);
  all.push_back({.kind = "memory_growth",
                 .summary = holders.empty()
                                ? say("Memory grows by {} in each step", show_bytes(*bytes))
                                : say("Memory grows by {} in each step; never released: {}",
                                      show_bytes(*bytes), holders),
                 .action = say("Stop the growth of memory"),
                 .advice = say("Unless this is a KV cache, something keeps each step's tensors, "
                               "such as a list of losses without .detach()."),
                 .evidence = {{"the peak", {memory.peak->time_ns, memory.peak->time_ns}}},
                 .bytes = bytes});
}

void check_fragmentation(const Trace& trace, std::vector<Diagnosis>& all) {
  const MemoryUse& memory = trace.memory;
  if (memory.reserved.empty()) return;
  const Reading reserved = std::ranges::max(memory.reserved, {}, &Reading::value);
  const double unused = reserved.value - memory.peak->value;
  if (unused < kLeastUnusedBytes || unused < kLeastUnusedShare * reserved.value) return;
  all.push_back(
      {.kind = "fragmentation",
       .summary = say("The allocator reserved {}, of which {} was unused even at the peak",
                      show_bytes(reserved.value), show_bytes(unused)),
       .action = say("Reduce fragmentation"),
       .advice = trace.options.expandable_segments || trace.is_of_mindspore
                     ? say("This matters only if memory runs out. Keep tensor sizes the same from "
                           "step to step.")
                     : say("This matters only if memory runs out. Set "
                           "PYTORCH_NPU_ALLOC_CONF=expandable_segments:True."),
       .evidence = {{"the peak", {memory.peak->time_ns, memory.peak->time_ns}}},
       .bytes = unused});
}

}  // namespace

void find_memory_waste(const Trace& trace, std::vector<Diagnosis>& all) {
  if (!trace.memory.peak) return;
  check_growth(trace, all);
  check_fragmentation(trace, all);
}

}  // namespace npuprof::inline analyse
