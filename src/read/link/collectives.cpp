// A device does not run a collective as one task. It runs many small tasks, such as copies and
// waits, on several streams. The host's records say which collective each launch belongs to, but a
// launch may run many times, as in a graph. So the Nth run of each launch is put into the Nth run
// of its collective. That run lasts from the first start to the last end of its tasks on the main
// stream.
#include "read/link/collectives.h"

#include <algorithm>

#include "layout/communication_records.h"
#include "model/collective_names.h"
#include "model/planes.h"

namespace npuprof::inline read {
namespace {

void group_tasks(const Column<LaunchedTransfer>& launched, uint16_t device_index,
                 Profile& profile) {
  const Tasks& tasks = profile.tasks;
  const Device& device = profile.devices[device_index];
  Communication& out = profile.communication;
  Column<uint32_t> runs_of_launch(launched.size());
  std::vector<std::vector<Row>> runs_of_collective(out.launches.size());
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
}

}  // namespace

void add_collectives(const Column<LaunchedTransfer>& launched, uint16_t device, Profile& profile) {
  if (launched.empty()) return;
  const auto first = static_cast<Row>(profile.communication.collectives.size());
  group_tasks(launched, device, profile);
  name_collectives(first, static_cast<Row>(profile.communication.collectives.size()), profile);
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

}  // namespace npuprof::inline read
