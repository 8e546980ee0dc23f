// The network's cells over time, recovered from names such as "Default/network/head/MatMul-op3".
#pragma once

#include <cstdint>
#include <string_view>

#include "base/column.h"
#include "model/text.h"
#include "read/mindspore/links.h"

namespace npuprof::mindspore {

struct ScopedEvent {
  int64_t start_ns, end_ns;
  std::string_view name;  // With the operator's own name after the last slash.
};

struct Scope {
  int64_t start_ns, end_ns;
  Text name;  // Part of an event's name.
  uint32_t depth;
};

// The first device's tasks and marks, and the CPU's operators, that have scopes. The profile may be
// null.
Column<ScopedEvent> scoped_events(const HostActivity& host, const Profile* profile,
                                  const TimelineDialect& dialect, const Links& kernel_links);

// Neighbours in time that share a scope, and all scopes around it, make one interval. An event that
// overlaps the outermost interval so far is left out. At each depth, the result is in time order.
Column<Scope> merge_scopes(Column<ScopedEvent> events);

}  // namespace npuprof::mindspore
