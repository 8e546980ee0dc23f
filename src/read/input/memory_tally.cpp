#include "read/input/memory_tally.h"

#include <algorithm>

#include "base/strings.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kMaxHolders = 10;
// The vendor's tables round one moment differently, by up to this much.
constexpr int64_t kMomentRoundingNs = 300;

std::vector<NamedBytes> largest(const std::map<std::string, double>& bytes_by_name) {
  std::vector<NamedBytes> all;
  for (const auto& [name, bytes] : bytes_by_name) {
    if (bytes > 0) all.push_back({valid_utf8(name), bytes});
  }
  std::ranges::stable_sort(all, std::greater(), &NamedBytes::bytes);
  all.resize(std::min(all.size(), kMaxHolders));
  return all;
}

}  // namespace

MemoryTally::MemoryTally(const Trace& trace) : window_(trace.window) {
  const auto start_of = [](const TraceStep& step) {
    return step.host_end_ns == kNoTime ? step.span.start_ns : step.host_start_ns;
  };
  if (trace.steps.size() > 2) steady_ = {start_of(trace.steps[1]), start_of(trace.steps.back())};
}

void MemoryTally::add_totals(int64_t time_ns, double allocated_bytes, double reserved_bytes) {
  use_.allocated.push_back({time_ns, allocated_bytes});
  use_.reserved.push_back({time_ns, reserved_bytes});
}

void MemoryTally::add_process_sample(int64_t time_ns, double bytes) {
  use_.of_process.push_back({time_ns, bytes});
}

bool MemoryTally::find_peak() {
  for (Column<Reading>* series : {&use_.allocated, &use_.reserved, &use_.of_process}) {
    std::ranges::stable_sort(*series, {}, &Reading::time_ns);
    std::erase_if(*series,
                  [&](const Reading& each) { return window_ && !window_->contains(each.time_ns); });
  }
  const Column<Reading>& series = use_.allocated.empty() ? use_.of_process : use_.allocated;
  if (series.empty()) return false;
  peak_ns_ = use_.peak.emplace(std::ranges::max(series, {}, &Reading::value)).time_ns;
  return true;
}

void MemoryTally::add_block(std::string_view holder, int64_t from_ns,
                            std::optional<int64_t> until_ns, double bytes) {
  const int64_t peak_ns = peak_ns_ + kMomentRoundingNs;
  if (from_ns <= peak_ns && until_ns.value_or(INT64_MAX) > peak_ns)
    held_[std::string(holder)] += bytes;
  if (!until_ns && steady_.contains(from_ns)) unreleased_[std::string(holder)] += bytes;
}

void MemoryTally::add_module_sample(std::string_view module, int64_t time_ns, double bytes) {
  if (bytes <= 0) return;
  const int64_t distance_ns = std::abs(time_ns - peak_ns_);
  auto nearest = distances_ns_.find(module);
  if (nearest == distances_ns_.end()) nearest = distances_ns_.emplace(module, distance_ns).first;
  if (distance_ns > nearest->second) return;
  nearest->second = distance_ns;
  of_modules_[nearest->first] = bytes;
}

MemoryUse MemoryTally::finish() && {
  use_.holders = largest(held_);
  if (use_.peak && !use_.allocated.empty()) {
    double listed = 0, held = 0;
    for (const NamedBytes& each : use_.holders) listed += each.bytes;
    for (const auto& entry : held_) held += std::max(0.0, entry.second);
    // The vendor's tables round the total and each block differently.
    const double others = std::min(held, use_.peak->value) - listed;
    if (others >= 1) use_.holders.push_back({kHeldByOthers, others});
    if (use_.peak->value - held >= 1)
      use_.holders.push_back({kHeldFromBefore, use_.peak->value - held});
  }
  use_.unreleased = largest(unreleased_);
  use_.modules = largest(of_modules_);
  return std::move(use_);
}

}  // namespace npuprof::inline read
