#include "read/decode/sources.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>

#include "base/say.h"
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
    to_say("those tasks are exported without their operators and calls");
constexpr std::string_view kTasksLost = to_say("those tasks are lost");
constexpr std::string_view kCountersLost = to_say("those tasks have no counters");
constexpr std::string_view kStepsLost =
    to_say("those steps are lost, and tasks are matched to launches by time");
constexpr std::string_view kInstructionsLost = to_say("those rows of ccu_mission are lost");

constexpr auto kHostSources = std::to_array<Source<HostData>>({
    {kApiStem, to_say("host API calls"), to_say("those calls, and their links to tasks, are lost"),
     decode_api_calls},
    {kTaskTrackStem, to_say("task launches"), kLaunchesLost, decode_wide_task_tracks, kOn950},
    {kTaskTrackStem, to_say("task launches"), kLaunchesLost, decode_task_tracks},
    {kNodeBasicsStem, to_say("operator types and block counts"),
     to_say("those operators are exported by name alone"), decode_node_basics},
    {"compact.node_attr_info", to_say("operator attributes"),
     to_say("those operators have no attributes"), decode_node_attributes},
    {"additional.tensor_info", to_say("tensor shapes"), to_say("those operators have no shapes"),
     decode_node_tensors},
    {kContextsStem, to_say("subtasks of kernels and collectives"),
     to_say("only a mixed kernel's first subtask is named"), decode_node_contexts},
    {"compact.memcpy_info", to_say("copy sizes and directions"),
     to_say("those copies have no size"), decode_copies},
    {"compact.hccl_op_info", to_say("sizes and algorithms of collectives"),
     to_say("those collectives have no size or algorithm"), decode_collectives},
    {"additional.hccl_info", to_say("tasks of collectives"),
     to_say("those tasks have no ranks, link or size"), decode_transfers},
    {kGroupStreamsStem, to_say("the streams of collectives that the AI CPU drives"),
     to_say("those groups lose their fused collectives, and at level 0 the AI CPU's tasks"),
     decode_group_streams},
    {"additional.graph_id_map", to_say("names of models"), to_say("those models have no names"),
     decode_graph_names},
    {"additional.fusion_op_info", to_say("fused operators"),
     to_say("those rows of fusion_op are lost"), decode_fusions},
    {"additional.logic_stream_info", to_say("the streams of long graphs"),
     to_say("those streams have a track each"), decode_logical_streams},
    {"compact.capture_stream_info", to_say("the streams of captured graphs"),
     to_say("those tasks have no model id"), decode_stream_captures},
    {"additional.capture_op_info", to_say("operators of captured graphs"),
     to_say("those kernels have no operator names or shapes"), decode_short_captured_operators},
    {"variable.capture_op_info", to_say("operators of captured graphs"),
     to_say("those kernels have no operator names or shapes"), decode_long_captured_operators},
    {kNamesStem, to_say("operator and kernel names"), to_say("those names are exported as numbers"),
     decode_names},
    {kTypeNamesStem, to_say("names of APIs and task types"),
     to_say("those types are exported as numbers"), decode_type_names},
    {"compact.expand_stream_spec", to_say("the layout of stream ids"),
     to_say("the layout is inferred from the device's records"), decode_stream_spec},
    {"additional.task_memory_info", to_say("allocations of the graph engine"),
     to_say("those allocations and releases are lost"), decode_memory_changes},
    {"additional.static_op_mem", to_say("the memory plan of static graphs"),
     to_say("those rows of static_op_mem are lost"), decode_memory_plan},
    {kMarksStem, to_say("marks and ranges"),
     to_say("those marks are lost, and have no name on the device"), decode_marks},
    {"additional.ccu_group_info", to_say("sizes of the CCUs' loops"),
     to_say("those loops have no size"), decode_ccu_loops},
    {"additional.ccu_wait_signal_info", to_say("channels of the CCUs' waits"),
     to_say("those waits name no channel"), decode_ccu_waits},
    {"compact.dpu_track", to_say("kernels of DPUs"), kTasksLost, decode_dpu_tasks},
    {"additional.dpu_hccl_info", to_say("transfers of DPUs"), kTasksLost, decode_dpu_transfers},
});

constexpr auto kDeviceSources = std::to_array<Source<DeviceData>>({
    {kTaskLogStem, to_say("start and end times of tasks and their parts"), kTasksLost,
     decode_wide_logs, kOn950},
    {kTaskLogStem, to_say("task start and end times"), kTasksLost, decode_task_logs,
     has<Scheduler::kStars>},
    {kHwtsLogStem, to_say("task start and end times"), kTasksLost, decode_hwts_logs,
     has<Scheduler::kHwts>},
    {"hwts.aiv_data", to_say("times of the vector core's tasks"), kTasksLost,
     decode_hwts_vector_logs, has<Scheduler::kHwts>},
    {kCountersStem, to_say("core counters and blocks"), kCountersLost, decode_wide_counters,
     kOn950},
    {kCountersStem, to_say("core counters and blocks"), kCountersLost, decode_counters_and_blocks,
     records_blocks},
    {kCountersStem, to_say("core counters"), kCountersLost, decode_counters,
     has<Scheduler::kStars>},
    {kCoreCountersStem, to_say("core counters"), kCountersLost, decode_firmware_counters, kOn310},
    {kCoreCountersStem, to_say("core counters"), kCountersLost, decode_hwts_counters,
     has<Scheduler::kHwts>},
    {"aiVectorCore.data", to_say("the vector core's counters"), kCountersLost,
     decode_hwts_vector_counters, has<Scheduler::kHwts>},
    {kSchedulerTrackStem, to_say("states of tasks, and step marks"),
     to_say("those tasks and steps are lost"), decode_firmware_track, kOn310},
    {kSchedulerTrackStem, to_say("step marks and block counts"), to_say("those steps are lost"),
     decode_wide_scheduler_track, kOn950},
    {kSchedulerTrackStem, to_say("step marks, task id wraps and block counts"), kStepsLost,
     decode_scheduler_track},
    {"ccu0.instr", to_say("loops and waits of a CCU"), kInstructionsLost, decode_first_ccu},
    {"ccu1.instr", to_say("loops and waits of a CCU"), kInstructionsLost, decode_second_ccu},
    {kL2CacheStem, to_say("L2 cache counters"), to_say("those rows of l2_cache are lost"),
     decode_l2_cache, is_known},
    {"lpmFreqConv.data", to_say("core frequency"), to_say("those frequency changes are lost"),
     decode_frequency_log},
    {"lpmInfoConv.data", to_say("core frequency and voltages"), to_say("those changes are lost"),
     decode_power_info},
    {kProcessMemoryStem, to_say("the process's device memory"), to_say("those samples are lost"),
     decode_process_memory},
    {kDeviceMemoryStem, to_say("the device's memory"), to_say("those samples are lost"),
     decode_device_memory},
    {kModuleMemoryStem, to_say("device memory by component"), to_say("those samples are lost"),
     decode_module_memory},
    {kAiCpuStem, to_say("AI CPU kernels, their collectives, and data queues"),
     to_say("those rows of aicpu, aicpu_mi and dp are lost, and those collectives lack tasks or "
            "sizes"),
     decode_ai_cpu},
    {"DATA_PREPROCESS.AICPU", to_say("AI CPU kernels"), to_say("those rows of aicpu are lost"),
     decode_old_ai_cpu},
    {"DATA_PREPROCESS.DP", to_say("data queues"), to_say("those rows of dp are lost"),
     decode_old_queue_events},
    {kOldModelMarksStem, to_say("step marks of models that queues drive"),
     to_say("those steps are lost"), decode_old_model_marks},
});

constexpr std::string_view kSamplesLost = to_say("those samples are lost");

constexpr auto kDeviceSamples = std::to_array<Source<Sampling>>({
    {"hbm.data", to_say("HBM bandwidth"), kSamplesLost, decode_hbm},
    {"ddr.data", to_say("DDR bandwidth"), kSamplesLost, decode_ddr, is_known},
    {"llc.data", to_say("the last-level cache"), kSamplesLost, decode_cache_of_310, kOn310},
    {"llc.data", to_say("the last-level cache"), kSamplesLost, decode_last_cache, is_known},
    {"qos.data", to_say("bandwidth by QoS stream"), kSamplesLost, decode_qos},
    {"pcie.data", to_say("PCIe bandwidth and latency"), kSamplesLost, decode_pcie},
    {"hccs.data", to_say("HCCS bandwidth"), kSamplesLost, decode_hccs},
    {"nic.data", to_say("network ports"), kSamplesLost, decode_nic},
    {"roce.data", to_say("RoCE ports"), kSamplesLost, decode_roce},
    {"stars_soc_profile.data", to_say("accelerators, and links between dies and chips"),
     kSamplesLost, decode_soc_profile},
    {kSocCountersStem, to_say("address translation and page faults"),
     to_say("those rows of soc_pmu and page_fault are lost"), decode_soc_counters},
    {"dvpp.data", to_say("media engines"), kSamplesLost, decode_media_engines},
    {kCountersStem, to_say("samples of core counters"), kSamplesLost, decode_core_samples,
     samples_cores},
    {kCoreCountersStem, to_say("samples of core counters"), kSamplesLost, decode_core_samples,
     samples_cores},
    {"aiVectorCore.data", to_say("samples of the vector core's counters"), kSamplesLost,
     decode_vector_core_samples, samples_cores},
    {"instr.biu_perf_group*", to_say("when a core's pipes were busy"),
     to_say("those intervals are lost"), decode_pipe_trace},
    {"instr.group_*", to_say("samples of a core's pipes"), kSamplesLost, decode_pipe_samples},
    {"ub.data", to_say("bandwidth of the unified bus"), kSamplesLost, decode_unified_bus},
    {"netdev_stats.data", to_say("counters of the network device"), kSamplesLost,
     decode_network_device},
    {"ccu0.stat", to_say("delays of a CCU's channels"), kSamplesLost, decode_ccu_channels},
    {"ccu1.stat", to_say("delays of a CCU's channels"), kSamplesLost, decode_ccu_channels},
    {"SystemCpuUsage.data", to_say("the use of each CPU"), kSamplesLost, decode_cpu_times},
    {"*-CpuUsage.data", to_say("a process's CPU use"), kSamplesLost, decode_process_cpu},
    {"Memory.data", to_say("the system's memory"), kSamplesLost, decode_system_memory},
    {"*-Memory.data", to_say("a process's memory"), kSamplesLost, decode_process_pages},
    {"ai_ctrl_cpu.data", to_say("events of the control and AI CPUs"), kSamplesLost,
     decode_cpu_events},
    {"tscpu.data", to_say("events of the scheduler's CPU"), kSamplesLost, decode_scheduler_events},
});

constexpr auto kHostSamples = std::to_array<Source<Sampling>>({
    {"host_cpu.data", to_say("the program's CPU use"), kSamplesLost, decode_host_cpu},
    {"host_mem.data", to_say("the program's memory"), kSamplesLost, decode_host_memory},
    {"host_network.data", to_say("network traffic"), kSamplesLost, decode_host_network},
    {"host_disk.data", to_say("the program's disk traffic"), kSamplesLost, decode_host_disk},
    {"host_syscall.data", to_say("system calls"), to_say("those calls are lost"),
     decode_system_calls},
    {"host_pthreadcall.data", to_say("calls of the thread library"), to_say("those calls are lost"),
     decode_thread_calls},
    {"host_sys_cpu.data", to_say("the use of each CPU"), kSamplesLost, decode_cpu_times},
    {"*-CpuUsage.data", to_say("a process's CPU use"), kSamplesLost, decode_process_cpu},
    {"host_sys_mem.data", to_say("the system's memory"), kSamplesLost, decode_system_memory},
    {"*-Memory.data", to_say("a process's memory"), kSamplesLost, decode_process_pages},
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
  const Phrase cost = say(job.cost_of_damage);
  const auto& damage = job.reader.damage();
  for (size_t index = 0; index < std::min(damage.size(), kMaxFindingsPerSource); ++index) {
    health.add_loss(damage[index].path, damage[index].cause, cost);
  }
  if (damage.size() > kMaxFindingsPerSource) {
    health.add_loss(
        job.path, say("has {}", how_many(damage.size() - kMaxFindingsPerSource, "{} more faults")),
        cost);
  }
  for (const auto& [type, count] : job.reader.skipped_types()) {
    health.add_note(job.path, say("has {} of type {}", how_many(count, "{} records"), type),
                    say("this version does not export that type"));
  }
  if (job.summary.holds.empty()) {
    health.add_note(job.path, say("has no decoder"), say("this version does not export it"));
  } else if (job.is_too_large()) {
    health.add_loss(job.path, say("is over the limit of {} GiB", kLargestSourceGib), cost);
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
