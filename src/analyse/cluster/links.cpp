#include <cmath>
#include <map>

#include "analyse/cluster/faults.h"
#include "analyse/cluster/typical.h"

namespace npuprof::inline analyse {
namespace {

// A link from a place to itself is a copy on the chip, so it shows the reporting rank's own place.
constexpr size_t kLocalCopyVotes = 1000;
// Links are classed by the power of two of their bytes, after the bytes are scaled by this factor.
constexpr double kSizeClassScale = 1.1;

using Places = std::map<std::pair<std::string_view, uint32_t>, uint32_t>;

// A rank is the source of most of the links that it reports.
Places ranks_by_place(std::span<const RankSummary> ranks) {
  Places places;
  for (const RankSummary& rank : ranks) {
    std::map<std::string_view, std::map<uint32_t, size_t>> votes;
    for (const LinkSummary& link : rank.links)
      votes[link.group][link.source] += link.source == link.destination ? kLocalCopyVotes : 1;
    for (const auto& [group, counts] : votes) {
      places[{group, winner_of(counts)}] = rank.rank;
    }
  }
  return places;
}

// Bandwidth depends on the size of messages, so links are alike if they carry about as much, for
// the same type of collective and over the same medium.
auto likeness_of(const LinkSummary& link) {
  return std::tuple<std::string_view, std::string_view, int>(
      link.type, link.medium, std::ilogb(link.bytes * kSizeClassScale));
}

bool carries_data(const LinkSummary& link) {
  return link.source != link.destination && link.bytes > 0 && link.ns > 0;
}

}  // namespace

std::vector<Link> find_links(std::span<const RankSummary> ranks) {
  using LinkLikeness = decltype(likeness_of({}));
  std::map<LinkLikeness, std::vector<double>> ns_per_byte;
  for (const RankSummary& rank : ranks) {
    for (const LinkSummary& link : rank.links) {
      if (carries_data(link)) ns_per_byte[likeness_of(link)].push_back(link.ns / link.bytes);
    }
  }
  for (auto& entry : ns_per_byte) entry.second = {lower_median(entry.second)};
  const Places places = ranks_by_place(ranks);
  std::map<std::pair<uint32_t, uint32_t>, Link> by_ends;
  for (const RankSummary& rank : ranks) {
    for (const LinkSummary& each : rank.links) {
      const auto source = places.find({each.group, each.source});
      const auto destination = places.find({each.group, each.destination});
      if (!carries_data(each) || source == places.end() || destination == places.end()) continue;
      Link& link = by_ends
                       .try_emplace({source->second, destination->second},
                                    Link{source->second, destination->second, each.medium})
                       .first->second;
      link.bytes += each.bytes;
      link.ns += each.ns;
      link.usual_ns += each.bytes * ns_per_byte[likeness_of(each)].front();
    }
  }
  std::vector<Link> links;
  links.reserve(by_ends.size());
  for (auto& entry : by_ends) links.push_back(std::move(entry.second));
  return links;
}

}  // namespace npuprof::inline analyse
