#include "link/collectives.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "format/communication_records.h"
#include "model/planes.h"

namespace npuprof {
namespace {

// Returns which run of its launch each new collective is, from 1.
std::vector<uint32_t> group_tasks(const Column<LaunchedTransfer>& launched, uint16_t device_index,
                                  Profile& profile) {
  const Tasks& tasks = profile.tasks;
  const Device& device = profile.devices[device_index];
  Communication& out = profile.communication;
  Column<uint32_t> runs_of_launch(launched.size());
  std::vector<std::vector<Row>> runs_of_collective(out.launches.size());
  std::vector<uint32_t> run_numbers;
  for (Row task = device.first_task; task < device.end_task; ++task) {
    const Row launch = tasks.launch[task];
    if (launch >= launched.size() || launched[launch].kind == kNoRow) continue;
    const auto [kind, source, is_on_main_stream] = launched[launch];
    const uint32_t run = runs_of_launch[launch]++;
    std::vector<Row>& runs = runs_of_collective[source];
    CollectiveLaunch& description = out.launches[source];
    const TransferKind& detail = out.kinds[kind];
    if (run == runs.size()) {
      const bool names_group = detail.group != StringId::kNotAvailable;
      runs.push_back(static_cast<Row>(out.collectives.size()));
      run_numbers.push_back(run + 1);
      out.collectives.push_back(
          {.start_ns = INT64_MAX,
           .end_ns = INT64_MIN,
           .group = names_group ? detail.group : description.group,
           .group_hash = names_group ? detail.group_hash : description.group_hash,
           .launch = source,
           .device = device_index});
    }
    description.ranks = std::max(description.ranks, detail.ranks);
    out.transfers.push_back({task, kind, runs[run], is_on_main_stream, 0});
    if (!is_on_main_stream) continue;
    Collective& collective = out.collectives[runs[run]];
    collective.start_ns = std::min(collective.start_ns, tasks.start_ns[task]);
    collective.end_ns = std::max(collective.end_ns, tasks.end_ns[task]);
  }
  return run_numbers;
}

// A collective has the same name on all ranks of its group, since they launch in the same order.
void name_collectives(Row first, const std::vector<uint32_t>& run_numbers, Profile& profile) {
  Communication& out = profile.communication;
  StringPool& strings = profile.strings;
  Column<Row> order = select_rows(first, out.collectives.size(), [](Row /*row*/) { return true; });
  std::stable_sort(order.begin(), order.end(), [&](Row a, Row b) {
    return out.launches[out.collectives[a].launch].call <
           out.launches[out.collectives[b].launch].call;
  });
  struct Count {
    int64_t place = -1;
    Row launch = kNoRow;
  };
  absl::flat_hash_map<std::pair<StringId, bool>, Count> counts;
  for (const Row row : order) {
    Collective& collective = out.collectives[row];
    const std::string_view name = strings.view(out.launches[collective.launch].name);
    Count& count =
        counts[{collective.group_hash, name.find("AicpuKernel") != std::string_view::npos}];
    const bool is_recorded =
        collective.start_ns > profile.devices[collective.device].session.start_ns;
    if (is_recorded && std::exchange(count.launch, collective.launch) != collective.launch) {
      ++count.place;
    }
    collective.name =
        name_collective(out.launches[collective.launch].name, collective.group_hash,
                        is_recorded ? count.place : -1, run_numbers[row - first], strings);
  }
}

}  // namespace

void add_collectives(const Column<LaunchedTransfer>& launched, uint16_t device, Profile& profile) {
  if (launched.empty()) return;
  const auto first = static_cast<Row>(profile.communication.collectives.size());
  name_collectives(first, group_tasks(launched, device, profile), profile);
}

StringId name_collective(StringId launch_name, StringId group_hash, int64_t place, uint32_t run,
                         StringPool& strings) {
  const std::string_view hash = strings.view(group_hash);
  return strings.intern(fmt::format("{}_{}_{}_{}", strings.view(launch_name),
                                    hash.substr(hash.size() - std::min<size_t>(hash.size(), 3)),
                                    place, run));
}

void measure_bandwidth(Row first_transfer, Profile& profile) {
  Column<Transfer>& transfers = profile.communication.transfers;
  bool has_payloads = false;
  for (Row row = first_transfer; row < transfers.size(); ++row) {
    Transfer& transfer = transfers[row];
    const TransferKind& kind = profile.communication.kinds[transfer.kind];
    const bool is_described = kind.plane != TransferKind::kNoPlane;
    if (!is_described && kind.is_from_ai_cpu) continue;
    const double duration_ns = profile.tasks.exact_duration_ns(transfer.task);
    const double bytes = is_described ? static_cast<double>(kind.bytes) : -1;
    transfer.gigabytes_per_s = duration_ns > 0 ? bytes / duration_ns : 0;
    has_payloads |= kind.rdma_role == TransferInfo::kPayload;
  }
  if (!has_payloads) return;
  for_each_plane(profile, order_by_plane(profile, first_transfer), [&](std::span<const Row> plane) {
    for (size_t index = 0; index < plane.size();) {
      const RdmaTransit transit = find_rdma_transit(profile, plane, index);
      for (size_t each = index; transit.is_closed && each < index + transit.payloads; ++each) {
        transfers[plane[each]].gigabytes_per_s =
            transit.ns > 0 ? static_cast<double>(transit.bytes) / transit.ns : 0;
      }
      index += std::max<size_t>(transit.payloads, 1);
    }
  });
}

}  // namespace npuprof
