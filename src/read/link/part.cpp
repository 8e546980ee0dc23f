#include "read/link/part.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "model/collective_names.h"
#include "read/decode/sources.h"

namespace npuprof::inline read {
namespace {

// More than a host usually runs ahead of its device, and than the clocks drift.
constexpr int64_t kPartMarginNs = 1'000'000'000;

constexpr auto kReadOnlyWhole = std::to_array<std::string_view>(
    {kGroupStreamsStem, kL2CacheStem, kSocCountersStem, "ccu0.instr", "ccu1.instr"});

bool has_source_read_only_whole(const CaptureFolder& folder) {
  return std::ranges::any_of(kReadOnlyWhole,
                             [&](std::string_view stem) { return folder.files.contains(stem); });
}

// A place that no collective took would have moved all later names.
bool places_follow_on(const Communication& all) {
  absl::flat_hash_map<StringId, Row> next_places;
  return std::ranges::all_of(all.launches, [&](const CollectiveLaunch& launch) {
    Row& next = next_places.try_emplace(launch.group_hash, launch.place).first->second;
    return launch.place != kNoRow && launch.place == next++;
  });
}

}  // namespace

bool can_load_part(const Capture& capture) {
  return capture.chip.has_stars() && (capture.reports_flips || capture.chip.has_wide_ids()) &&
         capture.has_host_folder && !has_source_read_only_whole(capture.host) &&
         std::ranges::all_of(capture.devices, [](const DeviceFolder& device) {
           return device.has_clock_sync && !has_source_read_only_whole(device);
         });
}

Capture with_only_step_marks(Capture capture) {
  capture.host.files.clear();
  for (DeviceFolder& device : capture.devices) {
    std::erase_if(device.files, [](const auto& each) {
      return each.first != kSchedulerTrackStem && each.first != kAiCpuStem &&
             each.first != kOldModelMarksStem;
    });
  }
  return capture;
}

void want_around(Interval window, Shortfall shortfall, Capture& capture) {
  const Session& session = capture.host.session;
  const bool cuts_start =
      !shortfall.is_before && window.start_ns - kPartMarginNs > session.start_ns;
  const bool cuts_end =
      !shortfall.is_after && window.end_ns < session.end_ns.value_or(INT64_MAX) - kPartMarginNs;
  const auto limit = [&](CaptureFolder& folder) {
    folder.wanted = {};
    if (cuts_start) folder.wanted.first = folder.clock.ticks_near(window.start_ns - kPartMarginNs);
    if (cuts_end) folder.wanted.last = folder.clock.ticks_near(window.end_ns + kPartMarginNs);
  };
  limit(capture.host);
  std::ranges::for_each(capture.devices, limit);
}

void place_collectives(const Capture& capture, HostData& host) {
  Column<RawCollective>& records = host.communication.collectives;
  // A record names no device, and one that ran before the recording has no place.
  if (capture.host.wanted.first == 0 || capture.devices.size() != 1 || records.empty() ||
      capture.host.clock.to_ns(records.front().ticks) <= capture.devices[0].session.start_ns) {
    return;
  }
  absl::flat_hash_map<uint64_t, Row> counts;
  for (RawCollective& record : records) record.place = counts[uint64_t{record.info.group}]++;
}

PartCheck::PartCheck(const CaptureFolder& host, Interval window, const Profile& profile)
    : window_(window), profile_(profile), is_part_(!host.wanted.is_all()) {
  if (host.wanted.first != 0) read_.start_ns = host.clock.to_ns(host.wanted.first);
  if (host.wanted.last != UINT64_MAX) read_.end_ns = host.clock.to_ns(host.wanted.last);
}

void PartCheck::check_tasks(const DeviceRuns& runs, const Device& device) {
  if (!is_part_) return;
  lacks_later(runs.first_unfinished_ticks <= runs.clock.ticks_near(window_.end_ns + 1000));
  const Tasks& tasks = profile_.tasks;
  for (Row task = device.first_task; task < device.end_task; ++task) {
    if (!window_.contains(tasks.start_ns[task])) continue;
    lacks_earlier(tasks.launch[task] == kNoRow);
    if (const Row call = profile_.call_of(task); call != kNoRow) {
      lacks_earlier(profile_.calls.start_ns[call] < read_.start_ns);
      lacks_later(profile_.calls.end_ns[call] > read_.end_ns);
    }
  }
}

void PartCheck::check_collectives(const Column<LaunchedTransfer>& transfers, bool are_driven) {
  if (!is_part_) return;
  // The AI CPU's planes and places are numbered from the start, and its records take the nearest
  // task.
  lacks_earlier(are_driven);
  lacks_later(are_driven);
  const Communication& all = profile_.communication;
  std::vector<bool> is_chosen(all.launches.size());
  for (const Collective& collective : all.collectives) {
    if (!window_.contains(collective.start_ns)) continue;
    is_chosen[collective.launch] = true;
    lacks_earlier(collective.group_hash != all.launches[collective.launch].group_hash ||
                  is_counted_apart(collective, profile_));
  }
  if (std::find(is_chosen.begin(), is_chosen.end(), true) == is_chosen.end()) return;
  lacks_earlier(!places_follow_on(all));
  // Each run of a collective has all of its tasks.
  std::vector<uint32_t> runs(all.launches.size());
  std::vector<uint32_t> runs_of_task(transfers.size());
  for (const Collective& collective : all.collectives) {
    runs[collective.launch] += collective.start_ns < window_.end_ns ? 1 : 0;
  }
  for (const Transfer& each : all.transfers) {
    const Row launch = profile_.tasks.launch[each.task];
    if (launch < transfers.size()) ++runs_of_task[launch];
  }
  for (Row launch = 0; launch < transfers.size(); ++launch) {
    const Row owner = transfers[launch].collective;
    lacks_later(owner != kNoRow && is_chosen[owner] && runs_of_task[launch] < runs[owner]);
  }
}

}  // namespace npuprof::inline read
