#include "read/import/timeline_processes.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "model/trace/trace.h"
#include "read/import/file_reader.h"

namespace npuprof::inline read {

uint64_t id_number(std::string_view id) {
  const auto number = parse_number<uint64_t>(id);
  return number ? *number : std::hash<std::string_view>()(id);
}

void TimelineMetadata::add(const TraceEvent& event) {
  const std::string_view name = event.name;
  if (name == "distributedInfo") {
    rank = parse_number<uint32_t>(event.argument("rank"));
    world_size = parse_number<uint32_t>(event.argument("world_size")).value_or(0);
    return;
  }
  if (name == "baseTimeNanoseconds") {
    const int64_t base = parse_number<int64_t>(event.argument("value")).value_or(0);
    base_ns = std::clamp<int64_t>(base, 0, kLatestNs);
    return;
  }
  TimelineProcess& process = processes[id_number(event.process)];
  const auto thread = static_cast<uint32_t>(id_number(event.thread));
  const std::string_view order = event.argument("sort_index");
  if (name == "process_name") process.name = valid_utf8(event.argument("name"));
  if (name == "process_labels") process.label = valid_utf8(event.argument("labels"));
  if (name == "process_sort_index") process.sort_index = parse_number<uint32_t>(order);
  if (name == "thread_name") process.thread_names[thread] = valid_utf8(event.argument("name"));
  if (name == "thread_sort_index") {
    process.thread_order[thread] = parse_number<int64_t>(order).value_or(thread);
  }
}

// Recent releases label a process "NPU 3". Before that, the device was only in the process id,
// which is made of the job's id, the layer's sort index and the device: in 2024 as fields of five
// bits, and at the start of that year as pairs of decimal digits. In 2023 it was not there at all.
std::optional<uint32_t> TimelineMetadata::device_of(uint64_t process) const {
  constexpr uint64_t kFiveBits = 32, kTwoDigits = 100;
  const auto in_bits = [&] {
    const auto device = static_cast<uint32_t>(process % kFiveBits);
    return device == kFiveBits - 1 ? std::nullopt : std::optional(device);  // All ones is the host.
  };
  const auto found = processes.find(process);
  if (found == processes.end()) return in_bits();
  const TimelineProcess& known = found->second;
  if (known.label == "CPU") return std::nullopt;
  const std::string_view label = known.label;
  if (const auto device = parse_number<uint32_t>(label.substr(label.rfind(' ') + 1))) return device;
  if (!known.sort_index || process / kFiveBits % kFiveBits == *known.sort_index) return in_bits();
  if (process / kTwoDigits % kTwoDigits == *known.sort_index) return process % kTwoDigits;
  return std::nullopt;
}

Phrase visit_timeline(const ExportFiles::Paths& slices,
                      const std::function<void(const TraceEvent&)>& visit) {
  return read_each_slice(slices,
                         [&](const ByteSource& source) { visit_trace_events(source, visit); });
}

Phrase read_each_slice(const ExportFiles::Paths& slices,
                       const std::function<void(const ByteSource&)>& read) {
  Phrase fault;
  for (const std::filesystem::path& path : slices) {
    try {
      read(open_unzipped(path));
    } catch (const InputError& error) {
      if (!fault.empty()) continue;
      fault = error.message();
      if (path != slices.front())
        fault = say("goes on in {}, which {}", path.filename().native(), fault);
    }
  }
  return fault;
}

}  // namespace npuprof::inline read
