#include <cstdlib>

#include "export/tables/memory.h"
#include "model/series.h"

namespace npuprof::inline exporting {
namespace {

StringId id_of(const Profile& profile, std::string_view word) {
  return profile.strings.find(word).value_or(StringId::kNotAvailable);
}

}  // namespace

Table memory_sample_table(const Profile& profile) {
  Table table{"NPU_MEM",
              {{"type"}, {"ddr", "NUMERIC"}, {"hbm", "NUMERIC"}, {"timestampNs"}, {"deviceId"}}};
  const StringId of_process = id_of(profile, kProcessScope);
  const StringId of_device = id_of(profile, kDeviceScope);
  for (const Device& device : profile.devices) {
    const auto samples = since(device.memory.samples, device.session.start_ns);
    append_rows(table, samples.size(), [=, &device](size_t row, RowBuilder out) {
      const MemorySample& sample = samples[row];
      out.add(sample.is_of_process ? of_process : of_device, sample.ddr_bytes, sample.hbm_bytes,
              sample.time_ns, device.id);
    });
  }
  return table;
}

Table module_sample_table(const Profile& profile) {
  Table table{"NPU_MODULE_MEM",
              {{"moduleId"}, {"timestampNs"}, {"totalReserved", "NUMERIC"}, {"deviceId"}}};
  for (const Device& device : profile.devices) {
    const auto samples = since(device.memory.modules, device.session.start_ns);
    append_rows(table, samples.size(), [samples, &device](size_t row, RowBuilder out) {
      out.add(samples[row].module, samples[row].time_ns, samples[row].reserved_bytes, device.id);
    });
  }
  return table;
}

Table memory_event_table(const Profile& profile) {
  const auto events = since(profile.memory.events, profile.session.start_ns);
  const StringId allocate = id_of(profile, kAllocate);
  const StringId release = id_of(profile, kRelease);
  const StringId component = id_of(profile, kGraphEngine);
  return {"NPU_OP_MEM",
          {{"operatorName"},
           {"addr"},
           {"type"},
           {"size"},
           {"timestampNs"},
           {"globalTid"},
           {"totalAllocate", "NUMERIC"},
           {"totalReserve", "NUMERIC"},
           {"component"},
           {"deviceId"}},
          events.size(),
          [=, process = uint64_t{profile.pid} << 32](size_t row, RowBuilder out) {
            const MemoryEvent& event = events[row];
            out.add(event.op_name, event.address, event.bytes < 0 ? release : allocate,
                    std::abs(event.bytes), event.time_ns, process | event.thread,
                    event.allocated_bytes, event.reserved_bytes, component, event.device_id);
          }};
}

}  // namespace npuprof::inline exporting
