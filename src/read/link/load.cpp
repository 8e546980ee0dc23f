#include "read/link/load.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "base/timings.h"
#include "read/capture/capture.h"
#include "read/decode/sources.h"
#include "read/link/ai_cpu.h"
#include "read/link/audit.h"
#include "read/link/blocks.h"
#include "read/link/calls.h"
#include "read/link/collectives.h"
#include "read/link/counters.h"
#include "read/link/driven_collectives.h"
#include "read/link/graphs.h"
#include "read/link/iterations.h"
#include "read/link/launches.h"
#include "read/link/marks.h"
#include "read/link/memory.h"
#include "read/link/missing_slices.h"
#include "read/link/offload.h"
#include "read/link/part.h"
#include "read/link/phases.h"
#include "read/link/power.h"
#include "read/link/runs.h"
#include "read/link/task_parts.h"
#include "read/link/tasks.h"

namespace npuprof::inline read {
namespace {

class Linker {
 public:
  // The window matters only if the capture's folders want a part of their records.
  Linker(const Capture& capture, Progress& progress, Profile& profile, Interval window = {})
      : capture_(capture),
        part_(capture.host, window, profile),
        decoded_(decode_capture(capture, profile.health, progress)),
        profile_(profile),
        runs_(capture.devices.size()) {}

  Shortfall link() {
    TimedPass pass("join the host's records, and pair the device's");
    copy_metadata();
    tbb::parallel_invoke([&] { link_host(); }, [&] { pair_device_logs(); });
    pass.next("join tasks with their launches");
    link_samples();
    Row next_global_id = static_cast<Row>(profile_.launches.size());
    for (size_t device = 0; device < runs_.size(); ++device) link_device(device, next_global_id);
    attach_dpu_tasks(std::move(dpu_tasks_), next_global_id, profile_);
    profile_.operators = std::move(operators_).take();
    choose_metrics(capture_, profile_);
    audit_host(capture_, launches_, unknown_names_, profile_);
    find_last_event();
    part_.check_collectives(launches_.transfers, !driven_.groups.empty());
    return part_.shortfall();
  }

  // After link().
  std::vector<MissingSlice> missing_slices() const {
    return find_missing_slices(capture_, launches_, device_records_, profile_);
  }

 private:
  void copy_metadata() {
    profile_.chip = capture_.chip.name;
    profile_.host_name = capture_.machine.host_name;
    profile_.host_uid = capture_.machine.host_uid;
    profile_.process_name = capture_.machine.process_name;
    profile_.pid = capture_.machine.pid;
    profile_.rank = capture_.rank;
    profile_.level = capture_.options.level;
    profile_.session = capture_.host.session;
    profile_.dialect = capture_.dialect;
    for (const DeviceFolder& folder : capture_.devices) {
      profile_.devices.push_back({.id = folder.id,
                                  .session = folder.session,
                                  .nominal_mhz = folder.cores.nominal_mhz,
                                  .cube_cores = folder.cores.cube_cores,
                                  .vector_cores = folder.cores.vector_cores});
    }
    has_expanded_streams_ = decoded_.host.has_expanded_streams;
  }

  void link_host() {
    HostData host = std::move(decoded_.host);
    place_collectives(capture_, host);
    Names names(host, profile_.strings);
    profile_.calls.kinds = name_calls(host, names);
    launches_ = link_launches(capture_, host, names, operators_, profile_);
    driven_ = describe_driven_collectives(host, decoded_.devices, names);
    link_graphs(host, names, profile_);
    profile_.memory = link_operator_memory(capture_.host.clock, host, names);
    link_host_marks(capture_.host.clock, host, profile_);
    dpu_tasks_ = describe_dpu_tasks(capture_.host.clock, host, names);
    offload_ = std::move(host.offload);
    unknown_names_ = names.unknown_hashes();
    Column<RawCall> calls = std::move(host.calls);
    host = {};
    place_calls(capture_, calls, profile_.calls);
  }

  void pair_device_logs() {
    tbb::parallel_for(size_t{0}, runs_.size(), [&](size_t device) {
      runs_[device] = pair_logs(capture_, capture_.devices[device], has_expanded_streams_,
                                decoded_.devices[device]);
    });
  }

  void link_device(size_t index, Row& next_global_id) {
    DeviceRuns runs = std::move(runs_[index]);
    DeviceData data = std::move(decoded_.devices[index]);
    Device& device = profile_.devices[index];
    DeviceLaunches& launches = launches_.devices[device.id];
    device_records_.emplace_back(runs.clock, data);
    runs.streams = std::move(launches.streams);
    for (const RawDrivenTransfer& each : data.ai_cpu.driven.transfers) {
      if (runs.has_wide_ids()) runs.streams.try_emplace(each.task.task, each.task.stream);
    }
    device.first_task = static_cast<Row>(profile_.tasks.size());
    add_tasks(runs, static_cast<uint16_t>(index), launches, next_global_id, profile_);
    device.end_task = static_cast<Row>(profile_.tasks.size());
    if (launches_were_lost(profile_.health)) {
      add_unnamed_operators(runs, device.first_task, operators_, profile_);
    }
    apply_block_counts(runs, data.block_counts, device.first_task, operators_, profile_);
    tbb::parallel_invoke(
        [&] { link_collectives(static_cast<uint16_t>(index), runs, data); },
        [&] { attach_counters(capture_, index, runs, data, operators_, profile_); });
    attach_iterations(runs.clock, data.step_marks, device);
    attach_power(runs.clock, data, device);
    attach_l2_cache(capture_, index, data, profile_);
    attach_blocks(runs, data, profile_.tasks, device);
    attach_task_parts(runs, data, profile_.tasks, device);
    attach_phases(runs, data, device);
    attach_ccu_instructions(offload_, runs, data, profile_, device);
    attach_memory(capture_, index, data, profile_);
    attach_ai_cpu(index, runs, data, profile_);
    attach_marks(capture_, index, runs, data, next_global_id, profile_);
    audit_device(capture_, index, runs, launches, profile_);
    part_.check_tasks(runs, device);
  }

  void link_collectives(uint16_t index, const DeviceRuns& runs, const DeviceData& data) {
    const auto first_transfer = static_cast<Row>(profile_.communication.transfers.size());
    add_collectives(launches_.transfers, index, profile_);
    add_driven_collectives(driven_, data.ai_cpu.driven, runs,
                           profile_.health.is_damaged(capture_.devices[index].name, kAiCpuStem),
                           index, operators_, profile_);
    measure_bandwidth(first_transfer, profile_);
  }

  void link_samples() {
    const auto take = [&](Samples& samples) {
      samples.share_words(profile_.strings);
      return std::move(samples);
    };
    profile_.host_samples = take(decoded_.host_samples);
    for (size_t index = 0; index < profile_.devices.size(); ++index) {
      profile_.devices[index].samples = take(decoded_.device_samples[index]);
    }
  }

  void find_last_event() {
    int64_t last_ns = profile_.session.start_ns;
    for (const int64_t end_ns : profile_.calls.end_ns) last_ns = std::max(last_ns, end_ns);
    for (const int64_t end_ns : profile_.tasks.end_ns) last_ns = std::max(last_ns, end_ns);
    profile_.last_event_ns = last_ns;
  }

  const Capture& capture_;
  PartCheck part_;
  DecodedCapture decoded_;
  Profile& profile_;
  std::optional<bool> has_expanded_streams_;
  Operators operators_;
  LaunchIndex launches_;
  DrivenDescriptions driven_;
  OffloadData offload_;
  Column<DpuTask> dpu_tasks_;
  size_t unknown_names_ = 0;
  std::vector<DeviceRuns> runs_;
  std::vector<DeviceRecords> device_records_;
};

Profile outline_of(const Capture& capture, Progress& progress) {
  Profile outline;
  Linker(with_only_step_marks(capture), progress, outline).link();
  return outline;
}

// A slice that left no file behind shows only once all is linked. The joins can save more if they
// know of the loss, so such a capture is loaded a second time.
Profile load_whole(Capture capture, const Health& of_metadata, Progress& progress) {
  std::vector<MissingSlice> missing;
  {
    Profile profile;
    profile.health = of_metadata;
    Linker linker(capture, progress, profile);
    linker.link();
    missing = linker.missing_slices();
    if (missing.empty()) return profile;
  }
  list_as_missing(missing, capture);
  Profile profile;
  profile.health = of_metadata;
  Linker(capture, progress, profile).link();
  add_evidence(missing, profile.health);
  return profile;
}

}  // namespace

Profile load_profile(const std::filesystem::path& capture_path, Progress& progress, Extent extent) {
  Health of_metadata;
  Capture capture = open_capture(capture_path, of_metadata, extent);
  return load_whole(std::move(capture), of_metadata, progress);
}

Profile load_outline(const std::filesystem::path& capture_path) {
  Health unreported;
  Progress uncounted;
  return outline_of(open_capture(capture_path, unreported), uncounted);
}

Profile load_profile_around(const std::filesystem::path& capture_path, const ChooseWindow& choose,
                            Progress& progress) {
  Health of_metadata;
  Capture capture = open_capture(capture_path, of_metadata);
  const Interval window =
      can_load_part(capture) ? choose(outline_of(capture, progress)) : Interval{};
  // Each retry removes the limit on one side of the window, so at most three passes run.
  for (Shortfall so_far;;) {
    if (window.start_ns < window.end_ns) want_around(window, so_far, capture);
    Profile profile;
    profile.health = of_metadata;
    Linker linker(capture, progress, profile, window);
    const Shortfall shortfall = linker.link();
    if (!shortfall.is_before && !shortfall.is_after) {
      // Every source seems to end where reading stopped, which is after the window.
      const auto costs_window = [&](const MissingSlice& each) {
        return each.since_ns < window.end_ns;
      };
      if (std::ranges::none_of(linker.missing_slices(), costs_window)) return profile;
      break;
    }
    so_far = {so_far.is_before || shortfall.is_before, so_far.is_after || shortfall.is_after};
  }
  // The edge of a part can look like a missing slice. Only the whole capture tells them apart.
  want_around(window, {.is_before = true, .is_after = true}, capture);
  return load_whole(std::move(capture), of_metadata, progress);
}

}  // namespace npuprof::inline read
