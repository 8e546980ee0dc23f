// How the communication files spell a transit analysis, for a capture and for a framework alike.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "analyse/transit.h"

namespace npuprof::inline exporting {

inline constexpr std::array kListedMedia = {Medium::kRdma, Medium::kHccs, Medium::kPcie,
                                            Medium::kOtherSdma, Medium::kSio};

std::string_view name_of(Medium medium);

// Megabytes of bytes, and milliseconds of nanoseconds.
double millions(auto amount) { return static_cast<double>(amount) / 1e6; }
// To four decimals, and 0 of nothing.
double rounded_ratio(double part, double whole);
inline double bandwidth(const Traffic& traffic) {
  return rounded_ratio(static_cast<double>(traffic.bytes), traffic.ns);
}

struct MediumUse {
  Traffic total;
  double large_share = 0;
  std::vector<std::pair<uint64_t, Traffic>> by_size;
};

// The total of "SDMA" is the sum of all media but RDMA.
MediumUse use_of(Medium medium, const TransitAnalysis& analysis);

// Each prints members of an object, without its braces.
void print_times(fmt::appender out, const CollectiveTimes& times);
void print_sizes(fmt::appender out, const MediumUse& use);
void print_link(fmt::appender out, const LinkTraffic& link);
void print_times_and_bandwidths(fmt::appender out, int64_t start_ns,
                                const TransitAnalysis& analysis);

}  // namespace npuprof::inline exporting
