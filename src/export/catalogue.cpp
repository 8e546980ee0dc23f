#include "export/catalogue.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "export/communication_documents.h"
#include "tables/ai_cpu.h"
#include "tables/database.h"
#include "tables/marks.h"
#include "tables/memory.h"
#include "tables/samples/tables.h"
#include "tables/summaries.h"
#include "timeline/layers.h"
#include "timeline/mark_layers.h"
#include "timeline/memory_layer.h"
#include "timeline/samples/layers.h"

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
     .own_timeline_stem = "step_trace",
     .follows_chosen_iterations = true},
    {.key = "fusion_op",
     .description = "Operators that a graph compiler fused",
     .summary = fusion_op_table},
    {.key = "communication",
     .description = "Each collective: its tasks, and its transit and waiting time",
     .layers = communication_layers,
     .database_table = collective_table,
     .document = {"communication", has_transit_details, write_communication_times}},
    {.key = "communication_matrix",
     .description = "What each collective moved between each pair of ranks",
     .document = {"communication_matrix", has_transit_details, write_communication_matrix}},
    {.key = "communication_task_info",
     .description = "Ranks, link, size and bandwidth of each task of a collective",
     .database_table = transfer_table},
    {.key = "api",
     .description = "Each host API call, on its thread",
     .layers = api_layers,
     .database_table = cann_api_table,
     .follows_chosen_iterations = true},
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
    {.key = "task",
     .description = "Each device task and subtask",
     .database_table =
         [](const Profile& profile) { return with_device_marks(profile, task_table(profile)); }},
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
    {.key = "npu_mem",
     .description = "Memory in use on each device, by the process and in all",
     .summary = npu_mem_table,
     .layers = memory_layers,
     .database_table = memory_sample_table},
    {.key = "npu_module_mem",
     .description = "Device memory that each component has reserved",
     .summary = npu_module_mem_table,
     .database_table = module_sample_table},
    {.key = "memory_record",
     .description = "The graph engine's memory after each allocation and release",
     .summary = memory_record_table,
     .database_table = memory_event_table},
    {.key = "operator_memory",
     .description = "Each allocation of the graph engine: operator, size and lifetime",
     .summary = operator_memory_table},
    {.key = "static_op_mem",
     .description = "Memory planned for each operator of a static graph",
     .summary = static_op_mem_table},
    {.key = "aicpu", .description = "The phases of each AI CPU kernel", .summary = aicpu_table},
    {.key = "aicpu_mi", .description = "MindSpore's waits for a batch", .summary = aicpu_mi_table},
    {.key = "dp", .description = "Queues of the data preprocessing", .summary = dp_table},
    {.key = "msprof_tx",
     .description = "The program's own marks and ranges, on host and device",
     .summary = msprof_tx_table,
     .layers = mark_layers,
     .database_table = mark_table,
     .own_timeline_stem = "msprof_tx"},
    {.key = "hbm",
     .description = "Bandwidth of each HBM stack",
     .summary = hbm_summary,
     .layers = hbm_layers,
     .database_table = hbm_table},
    {.key = "ddr",
     .description = "DDR bandwidth",
     .summary = ddr_summary,
     .layers = ddr_layers,
     .database_table = ddr_table},
    {.key = "llc_read_write",
     .description = "Hit rate and throughput of the last-level cache",
     .summary = last_cache_summary,
     .layers = last_cache_layers,
     .database_table = last_cache_table},
    {.key = "qos",
     .description = "Memory bandwidth by QoS stream",
     .layers = qos_layers,
     .database_table = qos_table},
    {.key = "pcie",
     .description = "PCIe bandwidth and latency",
     .summary = pcie_summary,
     .layers = pcie_layers,
     .database_table = pcie_table},
    {.key = "hccs",
     .description = "Bandwidth to the other chips of the host",
     .summary = hccs_summary,
     .layers = hccs_layers,
     .database_table = hccs_table},
    {.key = "nic",
     .description = "Traffic and faults of each network port",
     .summary = nic_summary,
     .layers = nic_layers,
     .database_table = nic_table},
    {.key = "roce",
     .description = "Traffic and faults of each RoCE port",
     .summary = roce_summary,
     .layers = roce_layers,
     .database_table = roce_table},
    {.key = "acc_pmu",
     .description = "Bandwidth and outstanding requests of the accelerators",
     .layers = accelerator_layers,
     .database_table = accelerator_table},
    {.key = "stars_soc",
     .description = "Bandwidth levels of the L2 buffer and the memory agent",
     .layers = soc_level_layers,
     .database_table = soc_level_table},
    {.key = "inter_soc_transmission",
     .description = "The means of those levels",
     .summary = soc_level_summary},
    {.key = "stars_chip_trans",
     .description = "Traffic on the PA and PCIe links between chips",
     .layers = chip_link_layers},
    {.key = "sio",
     .description = "Bandwidth between the dies of a chip",
     .layers = die_link_layers,
     .database_table = die_link_table},
    {.key = "soc_pmu",
     .description = "Hits and misses in address translation, for each kernel",
     .summary = translation_summary},
    {.key = "dvpp",
     .description = "Time, frames and utilization of each media engine",
     .summary = media_engine_summary},
    {.key = "ai_core_utilization",
     .description = "Use and counter metrics of each cube core, when sampled",
     .summary = cube_core_summary,
     .layers = cube_core_layers,
     .database_table = core_sample_table},
    {.key = "ai_vector_core_utilization",
     .description = "Counter metrics of each vector core, when sampled",
     .summary = vector_core_summary},
    {.key = "sample_pmu_summary",
     .description = "Each counter metric of each sampled core",
     .database_table = core_metric_table},
    {.key = "host_cpu_usage",
     .description = "The program's use of each CPU of the host",
     .summary = host_cpu_summary,
     .layers = host_cpu_layers,
     .database_table = host_cpu_table},
    {.key = "host_mem_usage",
     .description = "The program's use of the host's memory",
     .summary = host_memory_summary,
     .layers = host_memory_layers,
     .database_table = host_memory_table},
    {.key = "host_network_usage",
     .description = "The host's network traffic",
     .summary = host_network_summary,
     .layers = host_network_layers,
     .database_table = host_network_table},
    {.key = "host_disk_usage",
     .description = "The program's disk traffic",
     .summary = host_disk_summary,
     .layers = host_disk_layers,
     .database_table = host_disk_table},
    {.key = "os_runtime_api",
     .description = "Each system call and call of the thread library",
     .layers = system_call_layers,
     .database_table = system_call_table},
    {.key = "os_runtime_statistic",
     .description = "Time in those calls, by thread and name",
     .summary = system_call_summary},
    {.key = "cpu_usage",
     .description = "Where each kind of CPU has spent its time",
     .summary = cpu_time_summary},
    {.key = "process_cpu_usage",
     .description = "Each process's share of the CPUs",
     .summary = process_cpu_summary},
    {.key = "sys_mem",
     .description = "The operating system's memory, on each device and the host",
     .summary = system_memory_summary},
    {.key = "process_mem",
     .description = "Each process's memory",
     .summary = process_memory_summary},
    {.key = "ctrl_cpu_pmu_events",
     .description = "Hardware events of the control CPU",
     .summary = control_cpu_events},
    {.key = "ctrl_cpu_top_function",
     .description = "Cycles of the control CPU by function",
     .summary = control_cpu_functions},
    {.key = "ai_cpu_pmu_events",
     .description = "Hardware events of the AI CPUs",
     .summary = ai_cpu_events},
    {.key = "ai_cpu_top_function",
     .description = "Cycles of the AI CPUs by function",
     .summary = ai_cpu_functions},
    {.key = "ts_cpu_pmu_events",
     .description = "Hardware events of the scheduler's CPU",
     .summary = scheduler_cpu_events},
    {.key = "ts_cpu_top_function",
     .description = "The five addresses where the scheduler's CPU spent most cycles",
     .summary = scheduler_cpu_functions},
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
      entries.push_back({.key = entry.key,
                         .description = entry.description,
                         .layers = entry.layers,
                         .follows_chosen_iterations = entry.follows_chosen_iterations});
    }
  }
  return entries;
}

}  // namespace npuprof
