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
  use_.modules = largest(of_modules_);
  return std::move(use_);
}

}  // namespace npuprof::inline read
