// A collective's tasks run on planes side by side, and one after another on each.
#pragma once

#include <algorithm>
#include <span>

#include "model/profile.h"

namespace npuprof::inline model {

// The transfers from `first` on: by collective, then by plane, then by start.
Column<Row> order_by_plane(const Profile& profile, Row first);

// Calls `visit` with each plane of each collective, from rows in that order.
template <class Visit>
void for_each_plane(const Profile& profile, std::span<const Row> rows, Visit visit) {
  const Communication& all = profile.communication;
  while (!rows.empty()) {
    const Transfer& first = all.transfers[rows.front()];
    const auto end = std::find_if(rows.begin(), rows.end(), [&](Row row) {
      const Transfer& other = all.transfers[row];
      return other.collective != first.collective ||
             all.kinds[other.kind].plane != all.kinds[first.kind].plane;
    });
    visit(std::span(rows.begin(), end));
    rows = {end, rows.end()};
  }
}

// An RDMA task only hands data to the network card. The data has arrived once a fixed number of
// signals and waits after the last payload have ended.
struct RdmaTransit {
  size_t payloads = 0;  // In a row.
  size_t tasks = 0;     // With those that close the transit.
  bool is_closed = false;
  uint64_t bytes = 0;
  double ns = 0;
};

RdmaTransit find_rdma_transit(const Profile& profile, std::span<const Row> plane, size_t index);

}  // namespace npuprof::inline model
