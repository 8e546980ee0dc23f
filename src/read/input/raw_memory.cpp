// A device's memory use from raw data. A framework and the graph engine each have an allocator, and
// the total at any time is the sum of their latest totals.
#include <fmt/core.h>

#include <algorithm>

#include "model/allocations.h"
#include "model/series.h"
#include "read/input/memory_tally.h"
#include "read/input/raw_trace.h"
#include "read/torch/allocations.h"

namespace npuprof::inline read {
namespace {

class RawMemoryReader {
 public:
  RawMemoryReader(const Recording& recording, const Trace& trace)
      : profile_(recording.profile()),
        torch_(recording.of_torch()),
        mindspore_(recording.of_mindspore()),
        device_id_(trace.device),
        tally_(trace) {
    if (profile_ == nullptr) return;
    const auto found = std::ranges::find(profile_->devices, device_id_, &Device::id);
    if (found != profile_->devices.end()) device_ = &*found;
  }

  MemoryUse read() && {
    add_totals();
    if (device_ != nullptr) add_process_samples(*device_);
    if (!tally_.find_peak()) return {};
    if (torch_ != nullptr) add_blocks(*torch_);
    if (mindspore_ != nullptr) {
      add_blocks(mindspore_->pool);
    } else if (profile_ != nullptr) {
      add_engine_blocks();
    }
    if (device_ != nullptr) add_module_samples(*device_);
    return std::move(tally_).finish();
  }

 private:
  struct Totals {
    int64_t time_ns = 0, allocated_bytes = 0, reserved_bytes = 0;
    bool is_of_engine = false;
  };

  // The frameworks number only the devices that the process may see.
  bool is_own_device(int64_t device) const {
    return profile_ == nullptr || profile_->devices.size() <= 1 || device == device_id_;
  }
  int64_t time_of(const MemoryEvent& event) const {
    return event.time_ns + profile_->session.script_shift_ns;
  }

  Column<Totals> totals_of_each_allocator() const {
    Column<Totals> all;
    if (torch_ != nullptr) {
      for (const torch::AllocatorEvent& event : torch_->trace.memory) {
        if (!event.is_workspace && is_own_device(event.device))
          all.push_back({event.time_ns, event.allocated_bytes, event.reserved_bytes});
      }
    }
    if (mindspore_ != nullptr) {
      for (const auto& [state, active_bytes] : mindspore_->pool.samples)
        all.push_back({state.time_ns, state.allocated_bytes, state.reserved_bytes});
    }
    if (profile_ == nullptr) return all;
    const auto of_framework = std::ssize(all);
    for (const MemoryEvent& event : profile_->memory.events) {
      if (is_own_device(event.device_id))
        all.push_back({time_of(event), event.allocated_bytes, event.reserved_bytes, true});
    }
    std::ranges::inplace_merge(all, all.begin() + of_framework, {}, &Totals::time_ns);
    return all;
  }

  void add_totals() {
    Totals of_framework, of_engine;
    for (const Totals& totals : totals_of_each_allocator()) {
      (totals.is_of_engine ? of_engine : of_framework) = totals;
      const auto sum = [&](int64_t Totals::*bytes) {
        return static_cast<double>(of_framework.*bytes) + static_cast<double>(of_engine.*bytes);
      };
      tally_.add_totals(totals.time_ns, sum(&Totals::allocated_bytes),
                        sum(&Totals::reserved_bytes));
    }
  }

  void add_process_samples(const Device& device) {
    for (const MemorySample& each :
         since(device.memory.samples, first_listed_ns(*profile_, device))) {
      if (!each.is_of_process) continue;
      tally_.add_process_sample(
          each.time_ns, static_cast<double>(each.ddr_bytes) + static_cast<double>(each.hbm_bytes));
    }
  }

  void add_blocks(const torch::Recorded& recorded) {
    const Column<torch::AllocatorEvent>& events = recorded.trace.memory;
    for (const torch::Block& block : torch::follow_blocks(recorded)) {
      const torch::AllocatorEvent& first = events[block.allocated];
      if (!is_own_device(first.device)) continue;
      tally_.add_block(
          recorded.trace.words.view(block.op_name), first.time_ns,
          block.freed == kNoRow ? std::nullopt : std::optional(events[block.freed].time_ns),
          static_cast<double>(first.bytes));
    }
  }

  void add_blocks(const mindspore::PoolActivity& pool) {
    for (const mindspore::Block& block : pool.blocks) {
      const int64_t until_ns = block.release.time_ns;
      tally_.add_block(
          pool.strings.view(block.owner), block.allocation.time_ns,
          until_ns == mindspore::Block::kNever ? std::nullopt : std::optional(until_ns),
          static_cast<double>(block.bytes));
    }
  }

  void add_engine_blocks() {
    const Column<MemoryEvent>& events = profile_->memory.events;
    for (const auto [allocated, released] : pair_allocations(events)) {
      const MemoryEvent& first = events[allocated];
      if (!is_own_device(first.device_id)) continue;
      tally_.add_block(fmt::format("{}{}", torch_ != nullptr ? "cann::" : "",
                                   first.has_name ? profile_->strings.view(first.op_name) : ""),
                       time_of(first),
                       released == kNoRow ? std::nullopt : std::optional(time_of(events[released])),
                       static_cast<double>(first.bytes));
    }
  }

  void add_module_samples(const Device& device) {
    const bool as_script = profile_->dialect.summary.uses_script_memory_tables;
    for (const ModuleSample& each :
         since(device.memory.modules, first_listed_ns(*profile_, device))) {
      tally_.add_module_sample(module_name(each.module, as_script).view(), each.time_ns,
                               static_cast<double>(each.reserved_bytes));
    }
  }

  const Profile* profile_;
  const torch::Recorded* torch_;
  const mindspore::Recorded* mindspore_;
  uint32_t device_id_;
  const Device* device_ = nullptr;
  MemoryTally tally_;
};

}  // namespace

MemoryUse read_raw_memory(const Recording& recording, const Trace& trace) {
  return RawMemoryReader(recording, trace).read();
}

}  // namespace npuprof::inline read
