#include "model/planes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <numeric>
#include <utility>

#include "layout/communication_records.h"

namespace npuprof::inline model {

Column<Row> order_by_plane(const Profile& profile, Row first) {
  const Communication& all = profile.communication;
  std::vector<Row> next(all.collectives.size() + 1);
  for (Row row = first; row < all.transfers.size(); ++row)
    ++next[all.transfers[row].collective + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  Column<Row> rows(all.transfers.size() - first);
  for (Row row = first; row < all.transfers.size(); ++row) {
    rows[next[all.transfers[row].collective]++] = row;
  }
  const auto key = [&](Row row) {
    return std::pair(all.kinds[all.transfers[row].kind].plane, row);
  };
  Row begin = 0;
  for (const Row end : std::span(next).first(all.collectives.size())) {
    std::sort(rows.begin() + std::exchange(begin, end), rows.begin() + end,
              [&](Row a, Row b) { return key(a) < key(b); });
  }
  return rows;
}

RdmaTransit find_rdma_transit(const Profile& profile, std::span<const Row> plane, size_t index) {
  const Communication& all = profile.communication;
  RdmaTransit transit;
  for (const Row row : plane.subspan(index)) {
    const TransferKind& kind = all.kinds[all.transfers[row].kind];
    if (kind.rdma_role != TransferInfo::kPayload) break;
    ++transit.payloads;
    transit.bytes += kind.bytes;
  }
  if (transit.payloads == 0) return transit;
  const Transfer& first = all.transfers[plane[index]];
  const std::string name = absl::AsciiStrToLower(
      std::string(profile.strings.view(all.collectives[first.collective].name)));
  // Collectives end each exchange with a barrier, which sends and receives do without.
  const bool has_barrier = !absl::StrContains(name, "send") && !absl::StrContains(name, "receive");
  transit.tasks = transit.payloads + (has_barrier ? 4 : 2);
  transit.is_closed = index + transit.tasks <= plane.size();
  if (transit.is_closed) {
    const Row last = all.transfers[plane[index + transit.tasks - 1]].task;
    transit.ns =
        static_cast<double>(profile.tasks.end_ns[last] - profile.tasks.start_ns[first.task]);
  }
  return transit;
}

}  // namespace npuprof::inline model
