// Which of the framework's ranges led to which other event.
#pragma once

#include <cstdint>
#include <span>

#include "base/column.h"
#include "mindspore/ranges.h"
#include "model/health.h"
#include "model/layer.h"

namespace npuprof::mindspore {

// From a range to a slice of the capture's timeline.
struct Link {
  int64_t start_ns, pid;  // With the next two, of that slice.
  Text name;
  uint32_t track;
  Row range;
};

// By the start of their slices.
using Links = Column<Link>;

// The links whose slices start at that time.
std::span<const Link> links_at(const Links& links, int64_t start_ns);
// Null if the slice has none.
const Link* find_link(const Links& links, int64_t pid, const Slice& slice);

// Each kernel or collective, from the launch range that holds the call that launched it. `health`
// gets a note if the two sides do not fit together.
Links link_kernels(const HostActivity& host, std::span<const Layer> layers, bool is_graph_level,
                   Health& health);

// Each of the layer's marks, from the range of the call that set it.
Links link_marks(const HostActivity& host, const Layer& marks);

// Work that one thread queued for another. An id that is used more than once gives no hand-over.
struct HandOver {
  Row from, to;
};
Column<HandOver> find_hand_overs(const HostActivity& host);

}  // namespace npuprof::mindspore
