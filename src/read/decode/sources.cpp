#include "read/decode/sources.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>

#include "base/strings.h"
#include "base/timings.h"

namespace npuprof::inline read {
namespace {

// Keeps every row number within 32 bits.
constexpr uint64_t kLargestSourceGib = 64;
constexpr size_t kMaxFindingsPerSource = 10;

bool is_known(const Capture& capture) { return capture.chip.is_known(); }
bool samples_cores(const Capture& capture) { return capture.options.samples_counters; }
bool records_blocks(const Capture& capture) {
  return capture.options.records_blocks && capture.chip.has_stars();
}

template <Scheduler Kind>
bool has(const Capture& capture) {
  return capture.chip.scheduler == Kind;
}

constexpr auto kOn310 = has<Scheduler::kFirmware>;
constexpr auto kOn950 = has<Scheduler::kWideStars>;

constexpr std::string_view kLaunchesLost =
    "those tasks are exported without their operators and calls";
constexpr std::string_view kTasksLost = "those tasks are lost";
constexpr std::string_view kCountersLost = "those tasks have no counters";
constexpr std::string_view kStepsLost =
    "those steps are lost, and tasks are matched to launches by time";
constexpr std::string_view kInstructionsLost = "those rows of ccu_mission are lost";

constexpr auto kHostSources = std::to_array<Source<HostData>>({
    {kApiStem, "host API calls", "those calls, and their links to tasks, are lost",
     decode_api_calls},
    {kTaskTrackStem, "task launches", kLaunchesLost, decode_wide_task_tracks, kOn950},
    {kTaskTrackStem, "task launches", kLaunchesLost, decode_task_tracks},
    {kNodeBasicsStem, "operator types and block counts",
     "those operators are exported by name alone", decode_node_basics},
    {"compact.node_attr_info", "operator attributes", "those operators have no attributes",
     decode_node_attributes},
    {"additional.tensor_info", "tensor shapes", "those operators have no shapes",
     decode_node_tensors},
    {kContextsStem, "subtasks of kernels and collectives",
     "only a mixed kernel's first subtask is named", decode_node_contexts},
    {"compact.memcpy_info", "copy sizes and directions", "those copies have no size",
     decode_copies},
    {"compact.hccl_op_info", "sizes and algorithms of collectives",
     "those collectives have no size or algorithm", decode_collectives},
    {"additional.hccl_info", "tasks of collectives", "those tasks have no ranks, link or size",
     decode_transfers},
    {kGroupStreamsStem, "the streams of collectives that the AI CPU drives",
     "those groups lose their fused collectives, and at level 0 the AI CPU's tasks",
     decode_group_streams},
    {"additional.graph_id_map", "names of models", "those models have no names",
     decode_graph_names},
    {"additional.fusion_op_info", "fused operators", "those rows of fusion_op are lost",
     decode_fusions},
    {"additional.logic_stream_info", "the streams of long graphs",
     "those streams have a track each", decode_logical_streams},
    {"compact.capture_stream_info", "the streams of captured graphs",
     "those tasks have no model id", decode_stream_captures},
    {"additional.capture_op_info", "operators of captured graphs",
     "those kernels have no operator names or shapes", decode_short_captured_operators},
    {"variable.capture_op_info", "operators of captured graphs",
     "those kernels have no operator names or shapes", decode_long_captured_operators},
    {kNamesStem, "operator and kernel names", "those names are exported as numbers", decode_names},
    {kTypeNamesStem, "names of APIs and task types", "those types are exported as numbers",
     decode_type_names},
    {"compact.expand_stream_spec", "the layout of stream ids",
     "the layout is inferred from the device's records", decode_stream_spec},
    {"additional.task_memory_info", "allocations of the graph engine",
     "those allocations and releases are lost", decode_memory_changes},
    {"additional.static_op_mem", "the memory plan of static graphs",
     "those rows of static_op_mem are lost", decode_memory_plan},
    {kMarksStem, "marks and ranges", "those marks are lost, and have no name on the device",
     decode_marks},
    {"additional.ccu_group_info", "sizes of the CCUs' loops", "those loops have no size",
     decode_ccu_loops},
    {"additional.ccu_wait_signal_info", "channels of the CCUs' waits",
     "those waits name no channel", decode_ccu_waits},
    {"compact.dpu_track", "kernels of DPUs", kTasksLost, decode_dpu_tasks},
    {"additional.dpu_hccl_info", "transfers of DPUs", kTasksLost, decode_dpu_transfers},
});

constexpr auto kDeviceSources = std::to_array<Source<DeviceData>>({
    {kTaskLogStem, "start and end times of tasks and their parts", kTasksLost, decode_wide_logs,
     kOn950},
    {kTaskLogStem, "task start and end times", kTasksLost, decode_task_logs,
     has<Scheduler::kStars>},
    {kHwtsLogStem, "task start and end times", kTasksLost, decode_hwts_logs, has<Scheduler::kHwts>},
    {"hwts.aiv_data", "times of the vector core's tasks", kTasksLost, decode_hwts_vector_logs,
     has<Scheduler::kHwts>},
    {kCountersStem, "core counters and blocks", kCountersLost, decode_wide_counters, kOn950},
    {kCountersStem, "core counters and blocks", kCountersLost, decode_counters_and_blocks,
     records_blocks},
    {kCountersStem, "core counters", kCountersLost, decode_counters, has<Scheduler::kStars>},
    {kCoreCountersStem, "core counters", kCountersLost, decode_firmware_counters, kOn310},
    {kCoreCountersStem, "core counters", kCountersLost, decode_hwts_counters,
     has<Scheduler::kHwts>},
    {"aiVectorCore.data", "the vector core's counters", kCountersLost, decode_hwts_vector_counters,
     has<Scheduler::kHwts>},
    {kSchedulerTrackStem, "states of tasks, and step marks", "those tasks and steps are lost",
     decode_firmware_track, kOn310},
    {kSchedulerTrackStem, "step marks and block counts", "those steps are lost",
     decode_wide_scheduler_track, kOn950},
    {kSchedulerTrackStem, "step marks, task id wraps and block counts", kStepsLost,
     decode_scheduler_track},
    {"ccu0.instr", "loops and waits of a CCU", kInstructionsLost, decode_first_ccu},
    {"ccu1.instr", "loops and waits of a CCU", kInstructionsLost, decode_second_ccu},
    {kL2CacheStem, "L2 cache counters", "those rows of l2_cache are lost", decode_l2_cache,
     is_known},
    {"lpmFreqConv.data", "core frequency", "those frequency changes are lost",
     decode_frequency_log},
    {"lpmInfoConv.data", "core frequency and voltages", "those changes are lost",
     decode_power_info},
    {kProcessMemoryStem, "the process's device memory", "those samples are lost",
     decode_process_memory},
    {kDeviceMemoryStem, "the device's memory", "those samples are lost", decode_device_memory},
    {kModuleMemoryStem, "device memory by component", "those samples are lost",
     decode_module_memory},
    {kAiCpuStem, "AI CPU kernels, their collectives, and data queues",
     "those rows of aicpu, aicpu_mi and dp are lost, and those collectives lack tasks or sizes",
     decode_ai_cpu},
    {"DATA_PREPROCESS.AICPU", "AI CPU kernels", "those rows of aicpu are lost", decode_old_ai_cpu},
    {"DATA_PREPROCESS.DP", "data queues", "those rows of dp are lost", decode_old_queue_events},
    {kOldModelMarksStem, "step marks of models that queues drive", "those steps are lost",
     decode_old_model_marks},
});

constexpr std::string_view kSamplesLost = "those samples are lost";

constexpr auto kDeviceSamples = std::to_array<Source<Sampling>>({
    {"hbm.data", "HBM bandwidth", kSamplesLost, decode_hbm},
    {"ddr.data", "DDR bandwidth", kSamplesLost, decode_ddr, is_known},
    {"llc.data", "the last-level cache", kSamplesLost, decode_cache_of_310, kOn310},
    {"llc.data", "the last-level cache", kSamplesLost, decode_last_cache, is_known},
    {"qos.data", "bandwidth by QoS stream", kSamplesLost, decode_qos},
    {"pcie.data", "PCIe bandwidth and latency", kSamplesLost, decode_pcie},
    {"hccs.data", "HCCS bandwidth", kSamplesLost, decode_hccs},
    {"nic.data", "network ports", kSamplesLost, decode_nic},
    {"roce.data", "RoCE ports", kSamplesLost, decode_roce},
    {"stars_soc_profile.data", "accelerators, and links between dies and chips", kSamplesLost,
     decode_soc_profile},
    {kSocCountersStem, "address translation and page faults",
     "those rows of soc_pmu and page_fault are lost", decode_soc_counters},
    {"dvpp.data", "media engines", kSamplesLost, decode_media_engines},
    {kCountersStem, "samples of core counters", kSamplesLost, decode_core_samples, samples_cores},
    {kCoreCountersStem, "samples of core counters", kSamplesLost, decode_core_samples,
     samples_cores},
    {"aiVectorCore.data", "samples of the vector core's counters", kSamplesLost,
     decode_vector_core_samples, samples_cores},
    {"instr.biu_perf_group*", "when a core's pipes were busy", "those intervals are lost",
     decode_pipe_trace},
    {"instr.group_*", "samples of a core's pipes", kSamplesLost, decode_pipe_samples},
    {"ub.data", "bandwidth of the unified bus", kSamplesLost, decode_unified_bus},
    {"netdev_stats.data", "counters of the network device", kSamplesLost, decode_network_device},
    {"ccu0.stat", "delays of a CCU's channels", kSamplesLost, decode_ccu_channels},
    {"ccu1.stat", "delays of a CCU's channels", kSamplesLost, decode_ccu_channels},
    {"SystemCpuUsage.data", "the use of each CPU", kSamplesLost, decode_cpu_times},
    {"*-CpuUsage.data", "a process's CPU use", kSamplesLost, decode_process_cpu},
    {"Memory.data", "the system's memory", kSamplesLost, decode_system_memory},
    {"*-Memory.data", "a process's memory", kSamplesLost, decode_process_pages},
    {"ai_ctrl_cpu.data", "events of the control and AI CPUs", kSamplesLost, decode_cpu_events},
    {"tscpu.data", "events of the scheduler's CPU", kSamplesLost, decode_scheduler_events},
});

constexpr auto kHostSamples = std::to_array<Source<Sampling>>({
    {"host_cpu.data", "the program's CPU use", kSamplesLost, decode_host_cpu},
    {"host_mem.data", "the program's memory", kSamplesLost, decode_host_memory},
    {"host_network.data", "network traffic", kSamplesLost, decode_host_network},
    {"host_disk.data", "the program's disk traffic", kSamplesLost, decode_host_disk},
    {"host_syscall.data", "system calls", "those calls are lost", decode_system_calls},
    {"host_pthreadcall.data", "calls of the thread library", "those calls are lost",
     decode_thread_calls},
    {"host_sys_cpu.data", "the use of each CPU", kSamplesLost, decode_cpu_times},
    {"*-CpuUsage.data", "a process's CPU use", kSamplesLost, decode_process_cpu},
    {"host_sys_mem.data", "the system's memory", kSamplesLost, decode_system_memory},
    {"*-Memory.data", "a process's memory", kSamplesLost, decode_process_pages},
});

struct Job {
  Job(const CaptureFolder& folder, const std::string& stem, std::span<const SliceSeries> series,
      Progress& progress)
      : reader(series, folder.clock, progress, folder.wanted),
        path(series.front().path + ".slice_*") {
    summary = {.folder = folder.name, .stem = stem, .bytes = reader.bytes()};
    for (const SliceSeries& each : series) summary.slices += each.slices.size();
  }

  SourceReader reader;
  std::string path;
  SourceSummary summary;
  std::string_view cost_of_damage;
  std::function<void()> decode;  // Empty for a source without a decoder.
  std::optional<Sampling> sampling;
  Samples* samples = nullptr;  // Where its series go.
  bool is_too_large() const { return summary.bytes > kLargestSourceGib << 30; }
};

template <class Data>
const Source<Data>* find_source(std::span<const Source<Data>> sources, std::string_view stem,
                                const Capture& capture) {
  const auto found = std::find_if(sources.begin(), sources.end(), [&](const auto& each) {
    const bool has_stem = each.stem.ends_with('*')
                              ? stem.starts_with(each.stem.substr(0, each.stem.size() - 1))
                              : each.stem == stem;
    return has_stem && (each.applies == nullptr || each.applies(capture));
  });
  return found == sources.end() ? nullptr : &*found;
}

template <class Data>
void assign(const Source<Data>& source, Data& data, Job& job, Progress& progress) {
  job.summary.holds = source.holds;
  job.cost_of_damage = source.cost_of_damage;
  if (job.is_too_large()) return;
  job.decode = [&job, &data, &source] { source.decode(job.reader, data); };
  progress.expect(job.summary.bytes);
}

const DeviceFolder* as_device(const CaptureFolder& /*host*/) { return nullptr; }
const DeviceFolder* as_device(const DeviceFolder& device) { return &device; }

template <class Folder, class Data>
void plan(const Capture& capture, const Folder& folder, std::span<const Source<Data>> sources,
          std::span<const Source<Sampling>> sampled, Data& data, Samples& samples,
          Progress& progress, std::deque<Job>& jobs) {
  for (const auto& [stem, series] : folder.files) {
    Job& job = jobs.emplace_back(folder, stem, series, progress);
    const size_t dash = std::min(stem.find('-'), stem.size());
    const auto pid = parse_number<uint32_t>(stem.substr(0, dash));
    if (const auto* source = find_source(sampled, pid ? "*" + stem.substr(dash) : stem, capture)) {
      job.samples = &samples;
      job.sampling.emplace(
          Sampling{capture, folder, as_device(folder), SampleClock(folder), pid.value_or(0), stem});
      assign(*source, *job.sampling, job, progress);
    } else if (const auto* other = find_source(sources, stem, capture)) {
      assign(*other, data, job, progress);
    }
  }
}

// So that no thread starts on a large source when the others are almost done.
void decode_largest_first(std::deque<Job>& jobs) {
  std::vector<Job*> order;
  for (Job& job : jobs) {
    if (job.decode) order.push_back(&job);
  }
  std::ranges::sort(order, std::greater(), [](const Job* job) { return job->summary.bytes; });
  std::atomic<size_t> next = 0;
  tbb::parallel_for(
      size_t{0}, order.size(), [&](size_t /*any*/) { order[next++]->decode(); },
      tbb::simple_partitioner());
}

void report(Job& job, Health& health) {
  const std::string cost(job.cost_of_damage);
  const auto& damage = job.reader.damage();
  for (size_t index = 0; index < std::min(damage.size(), kMaxFindingsPerSource); ++index) {
    health.add_loss(damage[index].path, damage[index].cause, cost);
  }
  if (damage.size() > kMaxFindingsPerSource) {
    health.add_loss(job.path, "has " + counted(damage.size() - kMaxFindingsPerSource, "more fault"),
                    cost);
  }
  for (const auto& [type, count] : job.reader.skipped_types()) {
    health.add_note(job.path, fmt::format("has {} of type {}", counted(count, "record"), type),
                    "this version does not export that type");
  }
  if (job.summary.holds.empty()) {
    health.add_note(job.path, "has no decoder", "this version does not export it");
  } else if (job.is_too_large()) {
    health.add_loss(job.path, fmt::format("is over the limit of {} GiB", kLargestSourceGib), cost);
  }
  job.summary.records = job.reader.records();
  job.summary.is_damaged = !damage.empty() || job.is_too_large();
  health.sources.push_back(std::move(job.summary));
}

}  // namespace

std::span<const Source<HostData>> host_sources() { return kHostSources; }
std::span<const Source<DeviceData>> device_sources() { return kDeviceSources; }
std::span<const Source<Sampling>> host_sample_sources() { return kHostSamples; }
std::span<const Source<Sampling>> device_sample_sources() { return kDeviceSamples; }

DecodedCapture decode_capture(const Capture& capture, Health& health, Progress& progress) {
  const TimedPass pass("decode the raw files");
  DecodedCapture decoded;
  decoded.devices.resize(capture.devices.size());
  decoded.device_samples.resize(capture.devices.size());
  std::deque<Job> jobs;
  plan(capture, capture.host, host_sources(), host_sample_sources(), decoded.host,
       decoded.host_samples, progress, jobs);
  for (size_t index = 0; index < capture.devices.size(); ++index) {
    plan(capture, capture.devices[index], device_sources(), device_sample_sources(),
         decoded.devices[index], decoded.device_samples[index], progress, jobs);
  }
  decode_largest_first(jobs);
  for (Job& job : jobs) {
    if (job.sampling) job.samples->append(job.sampling->samples);
    report(job, health);
  }
  for (DeviceData& device : decoded.devices) gather_step_marks(device);
  return decoded;
}

}  // namespace npuprof::inline read
