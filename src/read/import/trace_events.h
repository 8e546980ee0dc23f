// Chrome's trace format, an event at a time, so that a file may be far larger than memory.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "read/capture/byte_source.h"

namespace npuprof::inline read {

// Numbers are kept as they were written. What the event lacks is empty.
struct TraceEvent {
  std::string_view phase, name, category, process, thread, time, duration, id;
  std::array<std::pair<std::string_view, std::string_view>, 64> arguments;  // Only plain values.
  size_t argument_count = 0;

  std::string_view argument(std::string_view key) const {
    for (size_t index = 0; index < argument_count; ++index) {
      if (arguments[index].first == key) return arguments[index].second;
    }
    return {};
  }
};

// Reads a list of events, which may lack its last bracket, or an object with the list
// "traceEvents".
// PyTorch's "distributedInfo" comes as a metadata event of that name, and so does its
// "baseTimeNanoseconds", with the argument "value". A damaged event costs only itself; an
// InputError says so after the last one.
void visit_trace_events(const ByteSource& source,
                        const std::function<void(const TraceEvent&)>& visit);

// Takes some consecutive events of a file. Their texts last until it is handed over.
class EventBatch {
 public:
  EventBatch() = default;
  EventBatch(const EventBatch&) = delete;
  EventBatch& operator=(const EventBatch&) = delete;
  virtual ~EventBatch() = default;

  virtual void add(const TraceEvent& event) = 0;  // Batches are filled side by side.
  virtual void hand_over() = 0;                   // They are handed over in the file's order.
};
using NewBatch = std::function<std::unique_ptr<EventBatch>()>;

// As `visit_trace_events`, on all cores.
void read_trace_events(const ByteSource& source, const NewBatch& new_batch);

}  // namespace npuprof::inline read
