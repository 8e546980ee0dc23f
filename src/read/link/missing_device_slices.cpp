#include <absl/container/flat_hash_set.h>

#include <functional>
#include <map>

#include "base/say.h"
#include "model/processor_rows.h"
#include "model/sample_rows.h"
#include "read/decode/sources.h"
#include "read/link/audit.h"
#include "read/link/slice_search.h"

namespace npuprof::inline read {
namespace {

class DeviceSearch : SliceSearch {
 public:
  explicit DeviceSearch(const SliceSearch& search) : SliceSearch(search) {}

  void search(const std::vector<DeviceRecords>& records) {
    // The host is sampled as the devices are.
    search_samples(capture_.host, profile_.host_samples, host_end_ns_);
    for (size_t device = 0; device < records.size(); ++device) {
      search_device(capture_.devices[device], profile_.devices[device], records[device]);
    }
  }

 private:
  void search_device(const DeviceFolder& folder, const Device& device,
                     const DeviceRecords& records) {
    if (device.first_task == device.end_task || !folder.has_clock_sync) return;
    search_task_log(folder, device, records);
    search_counters(folder, device, records);
    search_ai_cpu(folder, device);
    search_step_marks(folder, device, records);
    const int64_t end_ns = std::min(tasks_.start_ns[device.end_task - 1], host_end_ns_);
    search_samples(folder, device.samples, end_ns);
    search_series(folder, kModuleMemoryStem, device.memory.modules, end_ns);
    for (const bool is_of_process : {true, false}) {
      search_series(folder, is_of_process ? kProcessMemoryStem : kDeviceMemoryStem,
                    device.memory.samples, end_ns,
                    [&](const MemorySample& each) { return each.is_of_process == is_of_process; });
    }
  }

  // The log of tasks. Launched kernels may well be still queued when recording stops, but not if
  // the host has waited for them, or if the device has counted later kernels.
  void search_task_log(const DeviceFolder& folder, const Device& device,
                       const DeviceRecords& records) {
    const std::string_view stem = task_log_stem(capture_.chip);
    const auto launched = index_.devices.find(device.id);
    if (!is_open_to_doubt(folder, stem) || launched == index_.devices.end()) return;
    // A stream runs its tasks in order, so only launches after its last run can be missing.
    std::map<uint16_t, Row> last_launches;
    int64_t log_end_ns = INT64_MIN;
    constexpr Row kLastTasks = 4096;
    for (Row task = std::max(device.first_task + kLastTasks, device.end_task) - kLastTasks;
         task < device.end_task; ++task) {
      log_end_ns = std::max(log_end_ns, tasks_.end_ns[task]);
      if (tasks_.launch[task] == kNoRow || tasks_.op[task] == kNoRow) continue;
      Row& last = last_launches[tasks_.stream[task]];
      last = std::max(last, tasks_.launch[task]);
    }
    if (records.last_counter_ns > log_end_ns + kStopNs) {
      missing_.push_back(
          {folder.name, stem, say("kernels have counters after the last task ends"), log_end_ns});
      return;
    }
    Row last_run = 0;
    for (const auto& [stream, launch] : last_launches) last_run = std::max(last_run, launch);
    // In every real capture with a final launch, the log has that task's run and all before it.
    const Row last_launch = final_launch();
    const bool lacks_final_run = last_launch != kNoRow && profile_.devices.size() == 1 &&
                                 std::ranges::count(tasks_.launch, last_launch) == 0;
    const int64_t waited_ns =
        lacks_final_run ? launches_.time_ns[last_launch] : last_wait_ns(log_end_ns);
    size_t count = 0;
    for (const LaunchKey& key : launched->second.keys) {
      if (key.launch <= last_run || launches_.time_ns[key.launch] >= waited_ns) continue;
      // A graph's kernels run only if it is executed.
      if (launches_.op[key.launch] == kNoRow || launches_.model[key.launch] != kNoModel) continue;
      if (lacks_final_run || capture_.chip.has_wide_ids() ||
          last_launches.contains(key.key >> 48)) {
        ++count;
      }
    }
    if (count == 0) return;
    add(folder, stem, log_end_ns,
        say("{} that the host launched and waited for, without a run",
            how_many(count, "{} kernels")));
  }

  // The start of the last call that returned only when the work launched before it was done. A wait
  // for one stream counts only if it ends after the log, which holds all streams.
  int64_t last_wait_ns(int64_t log_end_ns) const {
    std::vector<int64_t> earliest_end(calls_.kinds.size(), INT64_MAX);
    for (size_t kind = 0; kind < earliest_end.size(); ++kind) {
      const std::string_view name = text(calls_.kinds[kind].name);
      if (name.starts_with("aclrtSynchronizeDevice") && profile_.devices.size() == 1) {
        earliest_end[kind] = log_end_ns - kClockErrorNs;
      } else if (name.starts_with("aclrtSynchronize")) {
        earliest_end[kind] = log_end_ns + kClockErrorNs;
      }
    }
    if (std::ranges::count(earliest_end, INT64_MAX) == std::ssize(earliest_end)) return INT64_MIN;
    for (size_t call = calls_.size(); call-- > 0;) {
      if (calls_.end_ns[call] > earliest_end[calls_.kind[call]]) return calls_.start_ns[call];
    }
    return INT64_MIN;
  }

  // Witnesses are the kernels that ended while the host was still recording.
  template <class Classify>
  void search_kernels(const DeviceFolder& folder, const Device& device, std::string_view stem,
                      std::string_view lack, Classify classify) {
    const Tail tail = find_tail(device.first_task, device.end_task, [&](Row task) {
      const bool counts = tasks_.op[task] != kNoRow && tasks_.end_ns[task] <= host_end_ns_;
      return counts ? classify(task) : Witness::kNone;
    });
    if (tail.count > 1 && (tail.follows_records || !folder.files.contains(stem))) {
      add(folder, stem, tasks_.start_ns[tail.first], say(lack, how_many(tail.count, "{} kernels")));
    }
  }

  bool runs_on_ai_cpu(Row task) const {
    return text(profile_.launch_type_of(task)) == "KERNEL_AICPU";
  }
  bool runs_on_core(Row task) const {
    return tasks_.launch[task] != kNoRow && is_kernel(tasks_.launch[task]) &&
           !runs_on_ai_cpu(task) && !tasks_.wraps_subtasks(task);
  }

  void search_counters(const DeviceFolder& folder, const Device& device,
                       const DeviceRecords& records) {
    const std::string_view stem = capture_.chip.has_stars() ? kCountersStem : kCoreCountersStem;
    if (capture_.options.counts_per_task &&
        (is_open_to_doubt(folder, stem) || is_absent(folder, stem))) {
      search_kernels(folder, device, stem, to_say("{} without counters"), [&](Row task) {
        if (!runs_on_core(task)) return Witness::kNone;
        if (tasks_.counters[task] != kNoRow) return Witness::kHasRecord;
        // A record whose counters overflowed is there, but is not used.
        return tasks_.start_ns[task] > records.last_counter_ns ? Witness::kLacksRecord
                                                               : Witness::kNone;
      });
    }
    const std::string_view cache_stem =
        capture_.chip.has_wide_ids() ? kSocCountersStem : kL2CacheStem;
    if (device.l2_cache.empty() || !is_open_to_doubt(folder, cache_stem)) return;
    constexpr size_t kLastSamples = 4096;
    absl::flat_hash_set<std::pair<uint16_t, uint32_t>> sampled;
    const std::span samples(device.l2_cache);
    for (const CacheSample& each : samples.last(std::min(samples.size(), kLastSamples))) {
      sampled.emplace(each.stream, each.task);
    }
    search_kernels(
        folder, device, cache_stem, to_say("{} without L2 cache counters"), [&](Row task) {
          if (!runs_on_core(task)) return Witness::kNone;
          return witness(sampled.contains(std::pair(tasks_.stream[task], tasks_.task[task])));
        });
  }

  void search_ai_cpu(const DeviceFolder& folder, const Device& device) {
    if (device.ai_cpu.kernels.empty()) return;
    const int64_t last_ns = device.ai_cpu.kernels.back().time_ns;
    for (const std::string_view stem : {kAiCpuStem, std::string_view("DATA_PREPROCESS.AICPU")}) {
      if (!is_open_to_doubt(folder, stem)) continue;
      // Only some of the AI CPU's kernels report, so the witnesses are those of the same names.
      absl::flat_hash_set<StringId> names;
      for (const CpuKernel& kernel : device.ai_cpu.kernels) {
        if (kernel.op != kNoRow) names.insert(profile_.operators[kernel.op].name);
      }
      search_kernels(
          folder, device, stem, to_say("{} of the AI CPU that it does not report"), [&](Row task) {
            if (!runs_on_ai_cpu(task) || !names.contains(profile_.operator_of(task)->name)) {
              return Witness::kNone;
            }
            return witness(tasks_.start_ns[task] <= last_ns + kStopNs);
          });
      return;
    }
  }

  // ts_track: each task that marks a step or a range leaves a record when it runs.
  void search_step_marks(const DeviceFolder& folder, const Device& device,
                         const DeviceRecords& records) {
    const auto type = profile_.strings.find("PROFILER_TRACE_EX");
    const auto launched = index_.devices.find(device.id);
    if (!type || launched == index_.devices.end()) return;
    if (folder.recording_settings.text("ts_keypoint") != "on") return;
    if (!is_open_to_doubt(folder, kSchedulerTrackStem) && !is_absent(folder, kSchedulerTrackStem)) {
      return;
    }
    const Row last_run = tasks_.launch[device.end_task - 1];
    if (last_run == kNoRow) return;
    const auto marks =
        static_cast<size_t>(std::ranges::count_if(launched->second.keys, [&](const LaunchKey& key) {
          return launches_.type[key.launch] == *type && launches_.model[key.launch] == kNoModel &&
                 key.launch < last_run;
        }));
    // A mark may still be waiting on another stream.
    if (marks < records.step_marks + 2) return;
    add(folder, kSchedulerTrackStem, INT64_MIN,
        say("{} that the device does not record",
            how_many(marks - records.step_marks, "{} launched marks")));
  }

  // Sources that are sampled at a fixed rate for as long as the recording lasts.
  void search_samples(const CaptureFolder& folder, const Samples& samples, int64_t end_ns) {
    const auto search = [&]<class Sample>(std::string_view stem, Sample,
                                          std::string_view tag = {}) {
      for (const Series<Sample>* series : samples.all<Sample>(tag)) {
        search_series(folder, stem, series->rows, end_ns);
      }
    };
    search("hbm.data", HbmSample{});
    search("ddr.data", DdrSample{});
    search("llc.data", LastCacheSample{});
    search("qos.data", QosSample{});
    search("pcie.data", PcieSample{});
    search("hccs.data", HccsSample{});
    search("nic.data", PortSample{}, kNicTag);
    search("roce.data", PortSample{}, kRoceTag);
    search("ub.data", UnifiedBusSample{});
    search("netdev_stats.data", NetworkDeviceSample{});
    search("SystemCpuUsage.data", CpuTimeSample{});
    search("host_sys_cpu.data", CpuTimeSample{});
    search("Memory.data", SystemMemorySample{});
    search("host_sys_mem.data", SystemMemorySample{});
    search("host_cpu.data", HostCoreSample{});
    search("host_mem.data", HostUseSample{}, kMemoryTag);
    search("host_network.data", HostUseSample{}, kNetworkTag);
  }

  template <class Sample>
  void search_series(const CaptureFolder& folder, std::string_view stem, const Column<Sample>& rows,
                     int64_t end_ns,
                     std::type_identity_t<std::function<bool(const Sample&)>> counts = {}) {
    // A sampler may be held up for a while, and a slice holds minutes of samples.
    constexpr int64_t kShortestSilenceNs = 1'000'000'000;
    if (!is_open_to_doubt(folder, stem)) return;
    std::optional<int64_t> last_ns;
    int64_t later_ns = 0, longest_gap_ns = 0;
    for (auto sample = rows.rbegin(); sample != rows.rend(); ++sample) {
      if (counts && !counts(*sample)) continue;
      if (!last_ns) last_ns = later_ns = sample->time_ns;
      if (*last_ns + kShortestSilenceNs > end_ns) return;
      longest_gap_ns = std::max(longest_gap_ns, later_ns - sample->time_ns);
      later_ns = sample->time_ns;
    }
    if (longest_gap_ns == 0 || (end_ns - *last_ns) / 10 < longest_gap_ns) return;
    missing_.push_back({folder.name, stem,
                        say("the samples end {:.1f} s before the job does",
                            static_cast<double>(end_ns - *last_ns) / 1e9),
                        *last_ns});
  }
};

}  // namespace

void search_device_sources(const SliceSearch& search, const std::vector<DeviceRecords>& records) {
  DeviceSearch(search).search(records);
}

}  // namespace npuprof::inline read
