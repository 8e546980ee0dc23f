// Kernels, summed by type, or by type, shapes and data types.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// A peak rate is 0 where it is unknown.
struct Peaks {
  double teraflops = 0;  // With 16-bit floats.
  double gigabytes_per_s = 0;
};
// What the user did not give is taken from the trace.
Peaks peaks_of(const Trace& trace, Peaks given);

struct KernelGroup {
  std::string type, shapes, data_types;
  size_t count = 0;
  double total_ns = 0;
  int64_t median_ns = 0, p90_ns = 0, p99_ns = 0;
  Interval longest{};
  // The limiting pipe is judged by the counters if there are any, and otherwise by the rates.
  std::optional<Pipe> bound = {};
  std::optional<double> bound_share = {};
  std::optional<double> teraflops = {}, gigabytes_per_s = {};
  std::optional<double> share_of_peak_flops = {}, share_of_peak_bandwidth = {};
};

enum class GroupBy : uint8_t { kType, kShape };

// The groups with the most time come first.
std::vector<KernelGroup> top_kernels(const Trace& trace, GroupBy grouping, Peaks peaks,
                                     size_t most);

}  // namespace npuprof::inline analyse
