#include "read/link/memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/say.h"
#include "base/sort.h"
#include "base/strings.h"
#include "model/script_time.h"

namespace npuprof::inline read {
namespace {

class SamplePlacer {
 public:
  SamplePlacer(const Capture& capture, const DeviceFolder& folder, Health& health)
      : folder_(folder), has_long_times_(capture.machine.has_long_sample_times), health_(health) {}

  void add_use(std::string_view stem, const Column<MemoryUseRecord>& records,
               Column<MemorySample>& samples) const {
    const Clock::Setup& clock = folder_.clock.setup();
    const int64_t latest_micros =
        (clock.latest_wall_ns - clock.wall_offset_ns - clock.sync_monotonic_ns) / 1000;
    // Both of the vendor's exporters add the offset as a double, which rounds to 256 ns. Samples
    // are no finer than microseconds, so nothing is lost by giving the same numbers.
    const double offset_ns =
        to_script_micros(clock.wall_offset_ns + folder_.session.script_shift_ns) * 1e3;
    const size_t before = samples.size();
    Unwrapper unwrapper;
    for (const MemoryUseRecord& record : records) {
      const uint64_t micros =
          has_long_times_ ? record.long_micros : unwrapper.next(record.short_micros);
      if (micros > static_cast<uint64_t>(std::max<int64_t>(latest_micros, 0))) continue;
      const int64_t monotonic_ns = clock.sync_monotonic_ns + static_cast<int64_t>(micros) * 1000;
      samples.push_back({static_cast<int64_t>(static_cast<double>(monotonic_ns) + offset_ns),
                         static_cast<int64_t>(record.ddr_bytes),
                         static_cast<int64_t>(record.hbm_bytes),
                         record.scope == MemoryUseRecord::kProcess});
    }
    report_dropped(stem, records.size() - (samples.size() - before));
  }

  Column<ModuleSample> place_modules(const Column<ModuleMemoryRecord>& records) const {
    Column<ModuleSample> samples;
    samples.reserve(records.size());
    for (const ModuleMemoryRecord& record : records) {
      if (!folder_.host_clock.is_plausible(record.host_ticks)) continue;
      samples.push_back({folder_.host_clock.to_ns(record.host_ticks),
                         std::max(record.bytes, ModuleSample::kUnknown), record.module});
    }
    report_dropped(kModuleMemoryStem, records.size() - samples.size());
    sort_nearly_sorted(samples, kByTime);
    return samples;
  }

 private:
  // A wrap goes from the top of the range to its bottom. A single damaged time rarely does.
  class Unwrapper {
   public:
    uint64_t next(uint32_t micros) {
      constexpr uint32_t kMargin = 10'000'000;
      if (last_ > UINT32_MAX - kMargin && micros < kMargin) ++wraps_;
      last_ = micros;
      return wraps_ << 32 | micros;
    }

   private:
    uint64_t wraps_ = 0;
    uint32_t last_ = 0;
  };

  void report_dropped(std::string_view stem, size_t count) const {
    if (count == 0) return;
    health_.add_loss(fmt::format("{}/data/{}.{}.slice_*", folder_.name, stem, folder_.id),
                     say("has {} with an impossible time", how_many(count, "{} records")),
                     say("those samples are lost"));
  }

  const DeviceFolder& folder_;
  bool has_long_times_;
  Health& health_;
};

}  // namespace

OperatorMemory link_operator_memory(const Clock& clock, const HostData& host, Names& names) {
  OperatorMemory memory;
  memory.events.reserve(host.memory.changes.size());
  for (const auto& [ticks, thread, change] : host.memory.changes) {
    const uint64_t op_name = change.op_name;
    memory.events.push_back({.time_ns = clock.to_ns(ticks),
                             .address = change.address,
                             .bytes = change.bytes,
                             .allocated_bytes = static_cast<int64_t>(change.allocated_bytes),
                             .reserved_bytes = static_cast<int64_t>(change.reserved_bytes),
                             .op_name = names.of_hash(op_name),
                             .thread = thread,
                             .device_id = static_cast<uint16_t>(change.device),
                             .has_name = host.names.contains(op_name)});
  }
  if (!memory.events.empty()) {
    for (const auto word : {kGraphEngine, kAllocate, kRelease}) names.strings().intern(word);
  }
  memory.plan.reserve(host.memory.plan.size());
  for (const PlannedMemory& block : host.memory.plan) {
    memory.plan.push_back({.op_name = block.op_name == 0 ? names.strings().intern("TOTAL")
                                                         : names.of_hash(block.op_name),
                           .model_name = names.of_hash(block.model_name),
                           .graph = block.graph,
                           .first_node = block.first_node,
                           .last_node = block.last_node == PlannedMemory::kNeverReleased
                                            ? UINT32_MAX
                                            : block.last_node,
                           .bytes = block.bytes});
  }
  return memory;
}

void attach_memory(const Capture& capture, size_t device_index, const DeviceData& data,
                   Profile& profile) {
  const SamplePlacer placer(capture, capture.devices[device_index], profile.health);
  DeviceMemory& memory = profile.devices[device_index].memory;
  memory.samples.reserve(data.memory.of_device.size() + data.memory.of_process.size());
  placer.add_use(kDeviceMemoryStem, data.memory.of_device, memory.samples);
  placer.add_use(kProcessMemoryStem, data.memory.of_process, memory.samples);
  sort_nearly_sorted(memory.samples, kByTime);
  if (!memory.samples.empty()) {
    for (const auto word : {kProcessScope, kDeviceScope}) profile.strings.intern(word);
  }
  memory.modules = placer.place_modules(data.memory.of_modules);
}

}  // namespace npuprof::inline read
