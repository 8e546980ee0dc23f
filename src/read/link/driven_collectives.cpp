#include "read/link/driven_collectives.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <optional>

#include "model/collective_names.h"
#include "read/link/collective_launches.h"

namespace npuprof::inline read {
namespace {

// A stream changes hands only when its group ends. The bound keeps the work per task constant.
constexpr size_t kMaxGroupsOnStream = 64;

// One run of an AI CPU kernel that drives a collective.
struct Drive {
  Row kernel;
  uint32_t run;              // Of the kernel's launch, from 1.
  int64_t start_ns, end_ns;  // Its tasks end within this time.
  Row info = kNoRow;
  Row collective = kNoRow;
  StringId group_hash = StringId::kNotAvailable;
  bool is_fused = false;
  std::optional<uint16_t> main_stream = std::nullopt;  // Where none of its tasks tells.
};

// The drives of one group, and where its tasks have run so far.
struct GroupState {
  struct Window {
    Row drive;
    int64_t latest_end_ns;  // Of this drive and those before it.
  };
  std::vector<Window> windows;  // By start.
  std::optional<uint16_t> main_stream;
  absl::flat_hash_map<uint16_t, int32_t> side_planes;
};

// Finds the host's collective whose call holds that of a kernel.
class HostCollectives {
 public:
  HostCollectives(const Profile& profile, Row first) : profile_(profile) {
    const Communication& all = profile.communication;
    for (Row row = first; row < all.collectives.size(); ++row) {
      const Row call = all.launches[all.collectives[row].launch].call;
      std::vector<Row>& runs = runs_of_call_[call];
      if (runs.empty()) calls_of_thread_[profile.calls.kind_of(call).thread].push_back(call);
      runs.push_back(row);
    }
    for (auto& [thread, calls] : calls_of_thread_) std::sort(calls.begin(), calls.end());
  }

  Row around(Row call, uint32_t run) const {
    if (call == kNoRow) return kNoRow;
    const auto thread = calls_of_thread_.find(profile_.calls.kind_of(call).thread);
    if (thread == calls_of_thread_.end()) return kNoRow;
    const auto later = std::lower_bound(thread->second.begin(), thread->second.end(), call);
    if (later == thread->second.begin()) return kNoRow;
    const Row outer = *std::prev(later);
    const std::vector<Row>& runs = runs_of_call_.at(outer);
    const bool holds = profile_.calls.end_ns[outer] >= profile_.calls.end_ns[call];
    return holds && run <= runs.size() ? runs[run - 1] : kNoRow;
  }

 private:
  const Profile& profile_;
  absl::flat_hash_map<uint32_t, std::vector<Row>> calls_of_thread_;
  absl::flat_hash_map<Row, std::vector<Row>> runs_of_call_;
};

class DriveLinker {
 public:
  DriveLinker(const DrivenDescriptions& descriptions, const RawDrivenCollectives& raw,
              const DeviceRuns& runs, bool is_damaged, uint16_t device, const Operators& operators,
              Profile& profile)
      : descriptions_(descriptions),
        described_(descriptions.devices[device]),
        raw_(raw),
        runs_(runs),
        finder_(runs.runs),
        is_damaged_(is_damaged),
        device_index_(device),
        device_(profile.devices[device]),
        operators_(operators),
        profile_(profile),
        tasks_(profile.tasks),
        out_(profile.communication),
        first_collective_(
            first_where(out_.collectives, [&](const auto& each) { return each.device == device; })),
        first_transfer_(first_where(out_.transfers, [&](const Transfer& each) {
          return each.task >= device_.first_task;
        })) {}

  void link() {
    find_drives();
    attach_infos();
    attach_boundaries();
    join_host_collectives();
    lay_out_windows();
    const auto first_driven = static_cast<Row>(out_.transfers.size());
    add_transfers();
    restore_order(first_driven);
  }

 private:
  template <class T, class Holds>
  static Row first_where(const Column<T>& all, Holds holds) {
    return static_cast<Row>(std::partition_point(all.begin(), all.end(), std::not_fn(holds)) -
                            all.begin());
  }

  TaskIds untangled(TaskIds ids) const { return runs_.ids_of(ids, kCpuEntry); }
  TaskIds packed(ReportedIds ids) const {
    return runs_.has_wide_ids() ? split_id(ids.task)
                                : TaskIds{ids.stream, static_cast<uint16_t>(ids.task)};
  }
  uint16_t stream_of(TaskIds ids) const { return runs_.shown(untangled(ids)).stream; }

  Row nearest_task(TaskIds ids, uint64_t ticks) const {
    const Row run = finder_.find(untangled(ids), kNoContext, ticks, true);
    return run == kNoRow ? kNoRow : device_.first_task + run;
  }

  const Run& run_of(Row task) const { return runs_.runs[task - device_.first_task]; }

  // In a graph the kernel is on one of the graph's streams, and only its name tells.
  void find_drives() {
    absl::flat_hash_map<Row, uint32_t> runs_of_launch;
    for (Row task = device_.first_task; task < device_.end_task; ++task) {
      if (tasks_.op[task] == kNoRow || tasks_.launch[task] == kNoRow) continue;
      const Operator& op = operators_[tasks_.op[task]];
      const std::string_view name = profile_.strings.view(op.name);
      if (name == "hcomAicpuInit" || !(op.serves_collectives || name.ends_with("AicpuKernel"))) {
        continue;
      }
      drives_of_stream_[tasks_.stream[task]].push_back(static_cast<Row>(drives_.size()));
      drives_.push_back({.kernel = task,
                         .run = ++runs_of_launch[tasks_.launch[task]],
                         .start_ns = tasks_.start_ns[task],
                         .end_ns = tasks_.end_ns[task]});
    }
  }

  Drive* drive_at(TaskIds kernel, uint64_t ticks) {
    const auto stream = drives_of_stream_.find(stream_of(kernel));
    if (stream == drives_of_stream_.end()) return nullptr;
    const auto found = std::partition_point(
        stream->second.begin(), stream->second.end(),
        [&](Row row) { return run_of(drives_[row].kernel).end_ticks < ticks; });
    if (found == stream->second.end()) return nullptr;
    return run_of(drives_[*found].kernel).start_ticks <= ticks ? &drives_[*found] : nullptr;
  }

  void attach_infos() {
    for (Row row = 0; row < raw_.collectives.size(); ++row) {
      const RawDrivenCollective& record = raw_.collectives[row];
      reporting_streams_.insert(stream_of(packed(record.kernel)));
      Drive* drive = drive_at(packed(record.kernel), record.ticks);
      if (drive != nullptr && drive->info == kNoRow) drive->info = row;
    }
  }

  // A kernel may end as soon as it has queued its tasks.
  void attach_boundaries() {
    for (const RawBoundaryTask& record : raw_.boundaries) {
      const Row task = nearest_task(record.task, record.ticks);
      if (task == kNoRow) continue;
      if (record.is_first) first_tasks_.insert(task);
      if (Drive* drive = drive_at(record.kernel, record.ticks)) {
        if (record.is_first) drive->start_ns = tasks_.start_ns[task];
        drive->end_ns = tasks_.end_ns[task];
      }
    }
  }

  void join_host_collectives() {
    const HostCollectives launched(profile_, first_collective_);
    for (Drive& drive : drives_) {
      const uint16_t stream = tasks_.stream[drive.kernel];
      const Row host = launched.around(profile_.call_of(drive.kernel), drive.run);
      const auto group = descriptions_.group_of_kernel_stream.find(stream);
      if (group != descriptions_.group_of_kernel_stream.end()) {
        drive.group_hash = group->second;
        drive.is_fused = !reporting_streams_.contains(stream) && (host == kNoRow || !is_damaged_);
      }
      if (drive.is_fused) continue;
      drive.collective = host;
      if (host != kNoRow) drive.group_hash = out_.collectives[host].group_hash;
      if (drive.info == kNoRow) continue;
      const CollectiveLaunch& info = described_.collectives[drive.info];
      drive.group_hash = info.group_hash;
      if (host == kNoRow) continue;
      // Only the device knows whether it had to relay or retry.
      CollectiveLaunch& launch = out_.launches[out_.collectives[host].launch];
      const bool is_first_run = drive.run == 1;
      launch.relays = is_first_run ? info.relays : std::max(launch.relays, info.relays);
      launch.retries = is_first_run ? info.retries : std::max(launch.retries, info.retries);
    }
  }

  void lay_out_windows() {
    Column<Row> order = select_rows(0, drives_.size(), [&](Row row) {
      return descriptions_.groups.contains(drives_[row].group_hash);
    });
    name_own_collectives(order);
    std::stable_sort(order.begin(), order.end(),
                     [&](Row a, Row b) { return drives_[a].start_ns < drives_[b].start_ns; });
    for (const Row row : order) {
      const Drive& drive = drives_[row];
      auto& windows = groups_[drive.group_hash].windows;
      windows.push_back(
          {row,
           std::max(drive.end_ns, windows.empty() ? INT64_MIN : windows.back().latest_end_ns)});
    }
  }

  // One that stays without tasks is dropped when the order is restored.
  void name_own_collectives(const Column<Row>& rows) {
    struct Count {
      int64_t place = -1;
      int64_t launched_ns = INT64_MIN;
    };
    absl::flat_hash_map<std::pair<uint16_t, StringId>, Count> counts;
    for (const Row row : rows) {
      Drive& drive = drives_[row];
      Count& count = counts[{tasks_.stream[drive.kernel], drive.group_hash}];
      const int64_t launched_ns = profile_.launches.time_ns[tasks_.launch[drive.kernel]];
      if (drive.start_ns > device_.session.start_ns && launched_ns > count.launched_ns) {
        count = {count.place + 1, launched_ns};
      }
      if (drive.collective == kNoRow) add_own_collective(drive, count.place);
    }
  }

  void add_own_collective(Drive& drive, int64_t place) {
    const DrivenGroup& group = descriptions_.groups.at(drive.group_hash);
    const Operator& op = operators_[tasks_.op[drive.kernel]];
    CollectiveLaunch launch = drive.info == kNoRow ? CollectiveLaunch{.ranks = UINT32_MAX}
                                                   : described_.collectives[drive.info];
    launch.call = profile_.call_of(drive.kernel);
    launch.model = profile_.model_of(drive.kernel);
    launch.name = op.name;
    launch.type = op.type;
    launch.group = drive.is_fused ? group.fused_name : group.name;
    launch.group_hash = group.hash;
    drive.collective = static_cast<Row>(out_.collectives.size());
    out_.collectives.push_back(
        {.start_ns = INT64_MAX,
         .end_ns = INT64_MIN,
         .name = name_collective(op.name, group.hash, place, drive.run, profile_.strings),
         .group = launch.group,
         .group_hash = group.hash,
         .launch = static_cast<Row>(out_.launches.size()),
         .device = device_index_,
         .is_fused = drive.is_fused});
    out_.launches.push_back(launch);
  }

  // By run. The run of a record may be lost, so that it finds one of another batch: the nearer
  // record then counts.
  std::vector<Row> find_records() const {
    std::vector<Row> records(runs_.runs.size(), kNoRow);
    for (Row row = 0; row < raw_.transfers.size(); ++row) {
      const Row task = nearest_task(packed(raw_.transfers[row].task), raw_.transfers[row].ticks);
      if (task == kNoRow) continue;
      const auto distance = [&](Row record) {
        const auto [early, late] =
            std::minmax(raw_.transfers[record].ticks, run_of(task).start_ticks);
        return late - early;
      };
      Row& best = records[task - device_.first_task];
      if (best == kNoRow || distance(row) < distance(best)) best = row;
    }
    return records;
  }

  Drive* drive_of(Row task, StringId group_hash) {
    const auto group = groups_.find(group_hash);
    if (group == groups_.end()) return nullptr;
    const auto& windows = group->second.windows;
    const int64_t end_ns = tasks_.end_ns[task];
    const auto window = std::partition_point(windows.begin(), windows.end(), [&](const auto& each) {
      return each.latest_end_ns < end_ns;
    });
    if (window == windows.end() || drives_[window->drive].start_ns > end_ns) return nullptr;
    return &drives_[window->drive];
  }

  Drive* find_drive(Row task, Row detail) {
    if (detail != kNoRow) {
      if (Drive* drive = drive_of(task, described_.kinds[detail].group_hash)) return drive;
    }
    const auto stream = descriptions_.groups_of_task_stream.find(tasks_.stream[task]);
    if (stream == descriptions_.groups_of_task_stream.end()) return nullptr;
    for (const StringId group_hash : stream->second) {
      if (Drive* drive = drive_of(task, group_hash)) return drive;
    }
    return nullptr;
  }

  void add_transfers() {
    const std::vector<Row> records = find_records();
    const auto detail_of = [&](Row task) {
      const Row record = records[task - device_.first_task];
      return record == kNoRow ? kNoRow : raw_.transfers[record].detail;
    };
    std::vector<bool> is_taken(runs_.runs.size());
    for (Row row = first_transfer_; row < out_.transfers.size(); ++row) {
      is_taken[out_.transfers[row].task - device_.first_task] = true;
    }
    // Where tasks are described, one without a record is the runtime's own.
    const bool takes_undescribed = raw_.transfers.empty() || is_damaged_;
    Column<Row> candidates = select_rows(device_.first_task, device_.end_task, [&](Row task) {
      return !is_taken[task - device_.first_task] &&
             (detail_of(task) != kNoRow ||
              (takes_undescribed &&
               descriptions_.groups_of_task_stream.contains(tasks_.stream[task])));
    });
    // Planes are numbered as their first tasks end.
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](Row a, Row b) { return tasks_.end_ns[a] < tasks_.end_ns[b]; });
    // The HWTS has no entry for signals to a kernel. The main stream waits for the others, so it
    // ends last.
    if (runs_.scheduler == Scheduler::kHwts) {
      for (const Row task : candidates) {
        Drive* drive = find_drive(task, detail_of(task));
        if (drive != nullptr && drive->is_fused) drive->main_stream = tasks_.stream[task];
      }
    }
    for (const Row task : candidates) {
      if (const Drive* drive = find_drive(task, detail_of(task))) {
        add_transfer(task, detail_of(task), *drive);
      }
    }
  }

  void add_transfer(Row task, Row detail, const Drive& drive) {
    GroupState& group = groups_.at(drive.group_hash);
    const uint16_t stream = tasks_.stream[task];
    const bool opens =
        first_tasks_.contains(task) || (tasks_.context[task] == kNoContext &&
                                        runs_.types[task - device_.first_task] == kCoreSignalEntry);
    if (drive.main_stream) group.main_stream = drive.main_stream;
    if (opens) group.main_stream = stream;
    const bool is_on_main_stream = group.main_stream == stream;
    int32_t plane = TransferKind::kNoPlane;
    if (detail != kNoRow) {
      plane = drive.is_fused ? 0 : 1;  // Otherwise the host's own tasks are on plane 0.
      const auto next = static_cast<int32_t>(group.side_planes.size()) + 1;
      if (!is_on_main_stream) plane += group.side_planes.try_emplace(stream, next).first->second;
    }
    // The first wait may begin long before the host's stream reaches the collective.
    const bool counts = is_on_main_stream && (drive.is_fused || !opens);
    out_.transfers.push_back({task, kind_on_plane(detail, plane), drive.collective, counts, 0});
    if (!counts || out_.collectives[drive.collective].launch < first_own_launch_) return;
    Collective& collective = out_.collectives[drive.collective];
    collective.start_ns = std::min(collective.start_ns, tasks_.start_ns[task]);
    collective.end_ns = std::max(collective.end_ns, tasks_.end_ns[task]);
  }

  Row kind_on_plane(Row detail, int32_t plane) {
    const auto [entry, is_new] =
        kinds_.try_emplace({detail, plane}, static_cast<Row>(out_.kinds.size()));
    if (is_new) {
      out_.kinds.push_back(detail == kNoRow ? TransferKind{} : described_.kinds[detail]);
      out_.kinds.back().plane = plane;
      out_.kinds.back().is_from_ai_cpu = true;
    }
    return entry->second;
  }

  void restore_order(Row first_driven) {
    Column<Transfer>& transfers = out_.transfers;
    const auto by_task = [](const Transfer& a, const Transfer& b) { return a.task < b.task; };
    std::sort(transfers.begin() + first_driven, transfers.end(), by_task);
    assert(std::is_sorted(transfers.begin() + first_transfer_, transfers.begin() + first_driven,
                          by_task));
    std::inplace_merge(transfers.begin() + first_transfer_, transfers.begin() + first_driven,
                       transfers.end(), by_task);
    const std::vector<Collective> unordered(out_.collectives.begin() + first_collective_,
                                            out_.collectives.end());
    std::vector<Row> new_rows(unordered.size(), kNoRow);
    out_.collectives.resize(first_collective_);
    for (Transfer& transfer : std::span(transfers).subspan(first_transfer_)) {
      const Row index = transfer.collective - first_collective_;
      if (new_rows[index] == kNoRow) {
        new_rows[index] = static_cast<Row>(out_.collectives.size());
        out_.collectives.push_back(unordered[index]);
      }
      transfer.collective = new_rows[index];
    }
  }

  const DrivenDescriptions& descriptions_;
  const DrivenDescriptions::OfDevice& described_;
  const RawDrivenCollectives& raw_;
  const DeviceRuns& runs_;
  RunFinder finder_;
  bool is_damaged_;
  uint16_t device_index_;
  const Device& device_;
  const Operators& operators_;
  Profile& profile_;
  const Tasks& tasks_;
  Communication& out_;
  Row first_collective_, first_transfer_;
  size_t first_own_launch_ = out_.launches.size();

  std::vector<Drive> drives_;  // By the start of their kernels.
  absl::flat_hash_map<uint16_t, std::vector<Row>> drives_of_stream_;
  absl::flat_hash_set<uint16_t> reporting_streams_;  // Their kernels describe their collectives.
  absl::flat_hash_set<Row> first_tasks_;
  absl::flat_hash_map<StringId, GroupState> groups_;
  absl::flat_hash_map<std::pair<Row, int32_t>, Row> kinds_;  // By detail and plane.
};

}  // namespace

DrivenDescriptions describe_driven_collectives(const HostData& host,
                                               std::span<const DeviceData> devices, Names& names) {
  DrivenDescriptions out;
  StringPool& strings = names.strings();
  const auto add_group = [&](uint64_t number) {
    const StringId hash = strings.intern(std::to_string(number));
    if (!out.groups.contains(hash)) {
      const StringId name = names.of_item(number);
      out.groups[hash] = {name, strings.intern(fmt::format("{} Aicpu", strings.view(name))), hash};
    }
    return hash;
  };
  for (const GroupStreams& info : host.communication.group_streams) {
    const StringId hash = add_group(info.group);
    out.group_of_kernel_stream[static_cast<uint16_t>(info.kernel_stream)] = hash;
    const std::array streams = info.task_streams;
    for (const uint32_t stream : std::span(streams).first(info.count)) {
      std::vector<StringId>& groups = out.groups_of_task_stream[static_cast<uint16_t>(stream)];
      const bool is_new = std::find(groups.begin(), groups.end(), hash) == groups.end();
      if (is_new && groups.size() < kMaxGroupsOnStream) groups.push_back(hash);
    }
  }
  for (const DeviceData& device : devices) {
    DrivenDescriptions::OfDevice& described = out.devices.emplace_back();
    for (const TransferInfo& info : device.ai_cpu.driven.transfer_details) {
      described.kinds.push_back(describe_transfer(info, names));
    }
    for (const RawDrivenCollective& record : device.ai_cpu.driven.collectives) {
      add_group(record.info.group);
      described.collectives.push_back({.ranks = record.ranks});
      describe_collective(record.info, names, described.collectives.back());
    }
  }
  return out;
}

void add_driven_collectives(const DrivenDescriptions& descriptions, const RawDrivenCollectives& raw,
                            const DeviceRuns& runs, bool is_damaged, uint16_t device,
                            const Operators& operators, Profile& profile) {
  if (descriptions.groups.empty()) return;
  DriveLinker(descriptions, raw, runs, is_damaged, device, operators, profile).link();
}

}  // namespace npuprof::inline read
