#include "model/trace/sequence.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "model/trace/coverage.h"

namespace npuprof::inline model {
namespace {

constexpr size_t kShortestTurn = 16;
// Streams take turns if fewer than one kernel in this many starts while another runs.
constexpr size_t kKernelsPerOverlap = 20;

}  // namespace

KernelSequence::KernelSequence(const Trace& trace, Interval span) : trace_(trace) {
  const std::span kernels = starting_in(trace.kernels, span);
  const auto is_scheduler = [&](const Work& kernel) {
    return trace.kind_of(kernel).role == KernelRole::kScheduler;
  };
  absl::flat_hash_map<uint32_t, size_t> counts;
  size_t overlaps = 0, counted = 0;
  int64_t busy_until_ns = INT64_MIN;
  size_t* count = nullptr;
  uint32_t stream = 0;
  for (const Work& kernel : kernels) {
    if (is_scheduler(kernel)) continue;
    if (count == nullptr || kernel.stream != stream) count = &counts[stream = kernel.stream];
    ++*count;
    ++counted;
    overlaps += kernel.start_ns + kSameTimeNs < busy_until_ns ? 1 : 0;
    busy_until_ns = std::max(busy_until_ns, kernel.end_ns);
  }
  std::pair<size_t, uint32_t> busiest;
  for (const auto& [number, its_count] : counts) busiest = std::max(busiest, {its_count, number});
  const bool takes_all = 2 * busiest.first < counted && overlaps * kKernelsPerOverlap < counted;

  rows.reserve(counted);
  symbols.reserve(counted);
  size_t elsewhere = 0;
  const auto end_turn = [&] {
    if (elsewhere > 0 && elsewhere < kShortestTurn && !takes_all) {
      rows.resize(rows.size() - elsewhere);
      symbols.resize(rows.size());
    }
    elsewhere = 0;
  };
  for (const Work& kernel : kernels) {
    if (is_scheduler(kernel)) continue;
    kernel.stream == busiest.second ? end_turn() : void(++elsewhere);
    rows.push_back(static_cast<Row>(&kernel - trace.kernels.data()));
    symbols.push_back(static_cast<uint32_t>(trace.kind_of(kernel).type));
  }
  end_turn();
}

size_t KernelSequence::first_at(int64_t time_ns) const {
  const auto start_of = [&](Row row) { return trace_.kernels[row].start_ns; };
  return static_cast<size_t>(std::ranges::lower_bound(rows, time_ns, {}, start_of) - rows.begin());
}

Symbols KernelSequence::in(Interval span) const {
  const size_t begin = first_at(span.start_ns);
  return Symbols(symbols).subspan(begin, std::max(begin, first_at(span.end_ns)) - begin);
}

}  // namespace npuprof::inline model
