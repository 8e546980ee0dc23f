// The task queue and the Python tracer record starts and ends apart. These make spans of them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>

#include "read/torch/host_trace.h"

namespace npuprof::torch {

struct QueueEvents {
  struct Event {
    int64_t time_ns, correlation;
    uint32_t thread;
    StringId name;
    uint8_t kind;  // A QueueRecord::Event.
  };
  StringPool names;
  Column<Event> events;
};

struct PythonEvents {
  struct Event {
    int64_t time_ns;
    uint64_t key;
    uint32_t thread;
    uint8_t kind;  // A PythonEventRecord::Event.
  };
  absl::flat_hash_map<uint64_t, std::string> names;
  Column<Event> events;
};

// An end without a start is left out: recording may begin at any moment.
void pair_queue_events(QueueEvents queue, HostTrace& trace);
// A call that never returns ends with its thread's last event.
void replay_python(PythonEvents python, HostTrace& trace);

// Finds what a thread had taken from the queue while it did something.
class DequeueFinder {
 public:
  explicit DequeueFinder(const HostTrace& trace);

  // The one that starts with or before the interval and ends after it, or null.
  const QueueSpan* around(uint32_t thread, Interval interval) const;

 private:
  absl::flat_hash_map<uint32_t, Column<const QueueSpan*>> by_thread_;
};

}  // namespace npuprof::torch
