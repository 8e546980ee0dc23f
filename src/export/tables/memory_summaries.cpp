#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>

#include "export/tables/memory.h"
#include "export/tables/summaries.h"
#include "layout/memory_records.h"
#include "model/allocations.h"
#include "model/series.h"

namespace npuprof::inline exporting {
namespace {

constexpr int64_t kKilobyte = 1024;

Real kilobytes(int64_t bytes, uint8_t decimals = 3) {
  // Rounded here, because sizes are often halfway, where the vendor rounds to even.
  const double exact = static_cast<double>(bytes) / kKilobyte;
  return {decimals == 3 ? std::nearbyint(exact * 1000) / 1000 : exact, decimals};
}

Cell sampled_kilobytes(const Profile& profile, int64_t bytes) {
  return profile.dialect.summary.uses_script_memory_tables ? Cell(kilobytes(bytes))
                                                           : Cell(bytes / kKilobyte);
}

// "NPU:0" and the like, made once for each device.
class DeviceLabels {
 public:
  void add(uint32_t id) {
    if (!labels_.contains(id)) labels_[id] = fmt::format("NPU:{}", id);
  }
  Text operator[](uint32_t id) const {
    const std::string& label = labels_.at(id);
    return {label.data(), static_cast<uint32_t>(label.size()), true};
  }

 private:
  std::map<uint32_t, std::string> labels_;
};

std::shared_ptr<const DeviceLabels> label_devices(const Profile& profile) {
  auto labels = std::make_shared<DeviceLabels>();
  for (const Device& device : profile.devices) labels->add(device.id);
  return labels;
}

std::shared_ptr<const DeviceLabels> label_devices(const Column<MemoryEvent>& events) {
  auto labels = std::make_shared<DeviceLabels>();
  for (const MemoryEvent& event : events) labels->add(event.device_id);
  return labels;
}

// Only the vendor's script writes the graph engine's tables, whatever the chip.
Instant event_time(const Profile& profile, const MemoryEvent& event) {
  return {event.time_ns + profile.session.script_shift_ns};
}

}  // namespace

Table npu_mem_table(const Profile& profile) {
  Table table{"npu_mem",
              summary_columns({"event", "ddr(KB)", "hbm(KB)", "memory(KB)", "timestamp(us)"})};
  for (const Device& device : profile.devices) {
    const auto samples = since(device.memory.samples, first_listed_ns(profile, device));
    append_rows(table, samples.size(), [&, samples](size_t row, RowBuilder out) {
      const MemorySample& sample = samples[row];
      out.add(device.id, sample.is_of_process ? Text("APP") : Text("Device"),
              sampled_kilobytes(profile, sample.ddr_bytes),
              sampled_kilobytes(profile, sample.hbm_bytes),
              sampled_kilobytes(profile, sample.ddr_bytes + sample.hbm_bytes),
              Instant{sample.time_ns});
    });
  }
  return table;
}

Table npu_module_mem_table(const Profile& profile) {
  Table table{"npu_module_mem",
              summary_columns({"Component", "Timestamp(us)", "Total Reserved(KB)", "Device"})};
  const bool as_script = profile.dialect.summary.uses_script_memory_tables;
  const auto labels = label_devices(profile);
  for (const Device& device : profile.devices) {
    const auto samples = since(device.memory.modules, first_listed_ns(profile, device));
    const auto rows = std::make_shared<Column<Row>>(samples.size());
    std::iota(rows->begin(), rows->end(), 0);
    std::stable_sort(rows->begin(), rows->end(),
                     [&](Row a, Row b) { return samples[a].module < samples[b].module; });
    append_rows(table, rows->size(),
                [&, samples, rows, labels, as_script](size_t index, RowBuilder out) {
                  const ModuleSample& sample = samples[(*rows)[index]];
                  const int64_t bytes = sample.reserved_bytes;
                  out.add(device.id, module_name(sample.module, as_script),
                          summary_time(profile, device, sample.time_ns),
                          bytes > 0 ? sampled_kilobytes(profile, bytes) : Cell(bytes),
                          (*labels)[device.id]);
                });
  }
  return table;
}

Table memory_record_table(const Profile& profile) {
  const Column<MemoryEvent>& events = profile.memory.events;
  return {"memory_record",
          summary_columns({"Component", "Timestamp(us)", "Total Allocated(KB)",
                           "Total Reserved(KB)", "Device"}),
          events.size(), [&, labels = label_devices(events)](size_t row, RowBuilder out) {
            constexpr Text kComponent(kGraphEngine);
            const MemoryEvent& event = events[row];
            out.add(event.device_id, kComponent, event_time(profile, event),
                    kilobytes(event.allocated_bytes), kilobytes(event.reserved_bytes),
                    (*labels)[event.device_id]);
          }};
}

Table operator_memory_table(const Profile& profile) {
  const Column<MemoryEvent>& events = profile.memory.events;
  const auto allocations = std::make_shared<Column<Allocation>>(pair_allocations(events));
  return {"operator_memory",
          summary_columns({"Name", "Size(KB)", "Allocation Time(us)", "Duration(us)",
                           "Allocation Total Allocated(KB)", "Allocation Total Reserved(KB)",
                           "Release Total Allocated(KB)", "Release Total Reserved(KB)", "Device"}),
          allocations->size(),
          [&, allocations, labels = label_devices(events)](size_t row, RowBuilder out) {
            const auto [allocated, released] = (*allocations)[row];
            const MemoryEvent& first = events[allocated];
            // Readers know memory that was never released by its zeros.
            const MemoryEvent last =
                released == kNoRow ? MemoryEvent{.time_ns = first.time_ns} : events[released];
            out.add(first.device_id, first.has_name ? profile.strings[first.op_name] : Text(),
                    kilobytes(first.bytes), event_time(profile, first),
                    Duration{last.time_ns - first.time_ns}, kilobytes(first.allocated_bytes),
                    kilobytes(first.reserved_bytes), kilobytes(last.allocated_bytes),
                    kilobytes(last.reserved_bytes), (*labels)[first.device_id]);
          }};
}

Table static_op_mem_table(const Profile& profile) {
  return {"static_op_mem",
          summary_columns({"Op Name", "Model Name", "Graph ID", "Node Index Start",
                           "Node Index End", "Size(KB)"}),
          profile.memory.plan.size(), [&profile](size_t row, RowBuilder out) {
            constexpr uint8_t kAllDecimals = 10;
            const PlannedBlock& block = profile.memory.plan[row];
            out.add(Text("host"), profile.strings[block.op_name], profile.strings[block.model_name],
                    block.graph, block.first_node, block.last_node,
                    block.bytes % kKilobyte == 0 ? Cell(block.bytes / kKilobyte)
                                                 : Cell(kilobytes(block.bytes, kAllDecimals)));
          }};
}

}  // namespace npuprof::inline exporting
