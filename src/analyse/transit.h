// Where a collective's time went, and what it moved over which link.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "model/profile.h"

namespace npuprof::inline analyse {

// These times are measured on the plane where the collective starts.
struct CollectiveTimes {
  double elapsed_ns = 0, transit_ns = 0, wait_ns = 0;
  double synchronization_ns = 0;  // The waiting before the first transit.

  double idle_ns() const { return elapsed_ns - transit_ns - wait_ns; }
};

enum class Medium : uint8_t { kRdma, kHccs, kPcie, kOtherSdma, kSio, kLocal };

struct Traffic {
  uint64_t transits = 0, bytes = 0;
  double ns = 0;  // With the fractions that ticks leave, which short transits need.

  void add(const Traffic& other) {
    transits += other.transits;
    bytes += other.bytes;
    ns += other.ns;
  }
};

struct LinkTraffic {
  Medium medium = Medium::kLocal;
  Traffic traffic;
};

struct TransitAnalysis {
  CollectiveTimes times;
  std::map<std::pair<Medium, uint64_t>, Traffic> by_size;      // By medium and bytes at a time.
  std::map<std::pair<uint32_t, uint32_t>, LinkTraffic> links;  // By local and remote rank.

  void add(const TransitAnalysis& other);
};

// Visits each collective that is shown, in order.
void analyse_transits(const Profile& profile,
                      const std::function<void(const Collective&, const TransitAnalysis&)>& visit);

}  // namespace npuprof::inline analyse
