// Chrome's trace format, an event at a time, so that a file may be far larger than memory.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "read/capture/byte_source.h"

namespace npuprof::inline read {

// Numbers are kept as they were written. What the event lacks is empty.
struct TraceEvent {
  std::string phase, name, category, process, thread, time, duration, id;
  std::vector<std::pair<std::string, std::string>> arguments;  // Only plain values.
  size_t argument_count = 0;                                   // The rest is room to spare.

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

}  // namespace npuprof::inline read
