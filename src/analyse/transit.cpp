// A collective's tasks run on parallel planes, and each plane is a sequence of waits and transfers.
// Walking a plane in order splits its time: a copy, an inline reduction or a group of RDMA tasks is
// a transit, and a notify wait is waiting. The waiting before the first transit is synchronization.
//
// Traffic is summed over all planes. Times are not, since planes overlap: they come from the plane
// on which the collective starts.
//
// An RDMA task only hands data over, so its transit lasts to the end of the fourth task after it
// (the second, in a send or receive). The rest of the time is idle. As in the vendor's files, that
// includes the 950's tasks with the transport UB, which are not in the matrix either.
#include "analyse/transit.h"

#include <algorithm>

#include "layout/communication_records.h"
#include "model/planes.h"

namespace npuprof::inline analyse {
namespace {

Medium medium_of(uint16_t link) {
  switch (link) {
    case TransferInfo::kOnChip:
      return Medium::kLocal;
    case TransferInfo::kHccs:
    case TransferInfo::kHccsSwitch:
      return Medium::kHccs;
    case TransferInfo::kPcie:
      return Medium::kPcie;
    case TransferInfo::kSio:
      return Medium::kSio;
    default:
      return Medium::kOtherSdma;
  }
}

class PlaneAnalyser {
 public:
  explicit PlaneAnalyser(const Profile& profile)
      : profile_(profile),
        all_(profile.communication),
        copy_(profile.strings.find("Memcpy")),
        reduce_(profile.strings.find("Reduce_Inline")),
        wait_(profile.strings.find("Notify_Wait")) {}

  CollectiveTimes analyse(std::span<const Row> plane, TransitAnalysis& out) const {
    const Tasks& tasks = profile_.tasks;
    CollectiveTimes times;
    bool has_moved = false;
    const auto add_transit = [&](const TransferKind& kind, Medium medium, Traffic traffic) {
      if (kind.source_rank != TransferInfo::kNone) {
        const bool has_peer = kind.destination_rank != TransferInfo::kNone;
        LinkTraffic& link =
            out.links[{kind.source_rank, has_peer ? kind.destination_rank : kind.source_rank}];
        link.medium = medium;
        link.traffic.add(traffic);
      }
      if (medium == Medium::kLocal) return;
      out.by_size[{medium, traffic.bytes}].add(traffic);
      times.transit_ns += traffic.ns;
      has_moved = true;
    };
    for (size_t index = 0; index < plane.size();) {
      const Transfer& transfer = all_.transfers[plane[index]];
      const TransferKind& kind = all_.kinds[transfer.kind];
      const double duration_ns = tasks.exact_duration_ns(transfer.task);
      const RdmaTransit rdma = find_rdma_transit(profile_, plane, index);
      if (rdma.is_closed) {
        add_transit(kind, Medium::kRdma, {1, rdma.bytes, rdma.ns});
      } else if (kind.transport == TransferInfo::kSdma &&
                 (kind.name == copy_ || kind.name == reduce_)) {
        add_transit(kind, medium_of(kind.link), {1, kind.bytes, duration_ns});
      } else if (kind.name == wait_) {
        times.wait_ns += duration_ns;
        if (!has_moved) times.synchronization_ns += duration_ns;
      }
      index += rdma.is_closed ? rdma.tasks : std::max<size_t>(rdma.payloads, 1);
    }
    const int64_t start_ns = tasks.start_ns[all_.transfers[plane.front()].task];
    for (const Row row : plane) {
      const int64_t elapsed_ns = tasks.end_ns[all_.transfers[row].task] - start_ns;
      times.elapsed_ns = std::max(times.elapsed_ns, static_cast<double>(elapsed_ns));
    }
    return times;
  }

 private:
  const Profile& profile_;
  const Communication& all_;
  std::optional<StringId> copy_, reduce_, wait_;
};

}  // namespace

void TransitAnalysis::add(const TransitAnalysis& other) {
  times.elapsed_ns += other.times.elapsed_ns;
  times.transit_ns += other.times.transit_ns;
  times.wait_ns += other.times.wait_ns;
  times.synchronization_ns += other.times.synchronization_ns;
  for (const auto& [key, traffic] : other.by_size) by_size[key].add(traffic);
  for (const auto& [ranks, link] : other.links) {
    links[ranks].medium = link.medium;
    links[ranks].traffic.add(link.traffic);
  }
}

void analyse_transits(const Profile& profile,
                      const std::function<void(const Collective&, const TransitAnalysis&)>& visit) {
  const Communication& all = profile.communication;
  const PlaneAnalyser analyser(profile);
  TransitAnalysis analysis;
  Row collective = kNoRow;
  Row first_on_main_stream = kNoRow;
  const auto finish = [&] {
    if (collective != kNoRow && profile.is_shown(all.collectives[collective])) {
      visit(all.collectives[collective], analysis);
    }
    analysis = {};
    first_on_main_stream = kNoRow;
  };
  for_each_plane(profile, order_by_plane(profile, 0), [&](std::span<const Row> plane) {
    const Row owner = all.transfers[plane.front()].collective;
    if (owner != collective) finish();
    collective = owner;
    const CollectiveTimes times = analyser.analyse(plane, analysis);
    const auto first = std::find_if(plane.begin(), plane.end(),
                                    [&](Row row) { return all.transfers[row].is_on_main_stream; });
    if (first != plane.end() && *first < first_on_main_stream) {
      first_on_main_stream = *first;
      analysis.times = times;
    }
  });
  finish();
}

}  // namespace npuprof::inline analyse
