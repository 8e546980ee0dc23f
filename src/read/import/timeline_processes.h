// What a timeline's metadata events say of its processes and threads, and the base of its times.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "read/import/export_files.h"
#include "read/import/trace_events.h"

namespace npuprof::inline read {

struct TimelineProcess {
  std::string name, label;
  std::optional<uint32_t> sort_index;
  std::map<uint32_t, std::string> thread_names;
  std::map<uint32_t, int64_t> thread_order;
};

struct TimelineMetadata {
  absl::flat_hash_map<uint64_t, TimelineProcess> processes;
  std::optional<uint32_t> rank;
  uint32_t world_size = 0;
  int64_t base_ns = 0;  // PyTorch counts times from it, and may give it after the events.

  void add(const TraceEvent& event);
  // Returns nothing for the host's processes, and in the releases that do not tell.
  std::optional<uint32_t> device_of(uint64_t process) const;
};

// An id that is a text gets a number of its own.
uint64_t id_number(std::string_view id);

// In these two, a damaged slice does not stop the others; its fault is returned.
Phrase read_each_slice(const ExportFiles::Paths& slices,
                       const std::function<void(const ByteSource&)>& read);
Phrase visit_timeline(const ExportFiles::Paths& slices,
                      const std::function<void(const TraceEvent&)>& visit);

}  // namespace npuprof::inline read
