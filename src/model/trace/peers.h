// Splits each collective's time into waiting and transfer, peer by peer.
#pragma once

#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline model {

// One of the tasks that carry out a collective. They are recorded from level 1 on.
struct CollectiveTask {
  enum Kind : uint8_t { kSignal, kWait, kCopy, kRdmaSend };
  Interval span;
  Row collective;  // In Trace::collectives, before they are sorted.
  uint32_t plane, own_place, peer_place;
  uint64_t bytes;
  Kind kind;
};

// `name` is the vendor's, such as "Notify_Wait".
CollectiveTask::Kind kind_of_collective_task(std::string_view name);

void split_collectives(Column<CollectiveTask> tasks, Trace& trace);

// Returns null unless the metadata names the group.
const Group* find_group(const Trace& trace, StringId group);

}  // namespace npuprof::inline model
