// Spells the events of one layer in the Trace Event format.
#pragma once

#include "model/layer.h"
#include "write/buffer.h"
#include "write/stencil.h"

namespace npuprof::inline write {

// Appends a range of the source's items. Every event starts with a comma.
void print_json_events(const Layer& layer, const EventSource& source, size_t begin, size_t end,
                       Stencils& stencils, Buffer& buffer);

}  // namespace npuprof::inline write
