#include "export/catalogue.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "tables/database.h"
#include "tables/summaries.h"
#include "timeline/layers.h"

namespace npuprof {
namespace {

constexpr auto kCatalogue = std::to_array<CatalogueEntry>({
    {.key = "op_summary",
     .description = "Each kernel run: times, shapes and counters",
     .summary = op_summary_table},
    {.key = "op_statistic",
     .description = "Kernel time by operator type (level 1 and above)",
     .summary = op_statistic_table},
    {.key = "task_time",
     .description = "Each device task, on its stream",
     .summary = task_time_table,
     .layers = task_layers},
    {.key = "api_statistic", .description = "Host time by API", .summary = api_statistic_table},
    {.key = "l2_cache", .description = "L2 cache use of each kernel", .summary = l2_cache_table},
    {.key = "communication_statistic",
     .description = "Time in collectives by type (level 1 and above)",
     .summary = communication_statistic_table},
    {.key = "step_trace",
     .description = "Each iteration, with its forward and backward passes",
     .summary = step_trace_table,
     .layers = step_layers,
     .own_timeline_stem = "step_trace"},
    {.key = "fusion_op",
     .description = "Operators that a graph compiler fused",
     .summary = fusion_op_table},
    {.key = "communication",
     .description = "Each collective, and its tasks on their planes",
     .layers = communication_layers,
     .database_table = collective_table},
    {.key = "communication_task_info",
     .description = "Ranks, link, size and bandwidth of each task of a collective",
     .database_table = transfer_table},
    {.key = "api",
     .description = "Each host API call, on its thread",
     .layers = api_layers,
     .database_table = cann_api_table},
    {.key = "freq",
     .description = "The AI cores' frequency",
     .layers = frequency_layers,
     .database_table = frequency_table},
    {.key = "voltage",
     .description = "Core and bus voltage",
     .layers = voltage_layers,
     .database_table = voltage_table},
    {.key = "overlap_analysis",
     .description = "When each device computes, communicates or is idle",
     .layers = overlap_layers,
     .database_table = overlap_table},
    {.key = "task", .description = "Each device task and subtask", .database_table = task_table},
    {.key = "compute_task_info",
     .description = "The operator of each launched kernel",
     .database_table = compute_task_table},
    {.key = "communication_schedule_task_info",
     .description = "AI CPU kernels that drive collectives",
     .database_table = schedule_task_table},
    {.key = "task_pmu_info",
     .description = "Each counter metric of each kernel",
     .database_table = task_pmu_table},
    {.key = "memcpy_info",
     .description = "Size and direction of each copy",
     .database_table = memcpy_table},
});

}  // namespace

std::span<const CatalogueEntry> catalogue() { return kCatalogue; }

std::vector<CatalogueEntry> select_entries(const std::vector<std::string>& keys) {
  std::set<std::string, std::less<>> wanted;
  for (const std::string& typed : keys) {
    const std::string key = absl::AsciiStrToLower(std::string(trim(typed)));
    const bool is_known = std::any_of(kCatalogue.begin(), kCatalogue.end(),
                                      [&](const auto& entry) { return entry.key == key; });
    if (!is_known && key != kWholeTimelineKey) {
      throw UsageError(
          fmt::format("--only: there is no \"{}\"; `npuprof tables` lists the keys", typed));
    }
    wanted.insert(key);
  }
  std::vector<CatalogueEntry> entries;
  for (const CatalogueEntry& entry : kCatalogue) {
    if (keys.empty() || wanted.contains(entry.key)) {
      entries.push_back(entry);
    } else if (wanted.contains(kWholeTimelineKey) && entry.layers != nullptr) {
      entries.push_back(
          {.key = entry.key, .description = entry.description, .layers = entry.layers});
    }
  }
  return entries;
}

}  // namespace npuprof
