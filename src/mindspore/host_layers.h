// The layers that MindSpore adds to a capture's. Each refers to its argument, which has events.
#pragma once

#include "mindspore/ranges.h"
#include "mindspore/scopes.h"
#include "model/layer.h"

namespace npuprof::mindspore {

Layer range_layer(const HostActivity& host);
Layer cpu_operator_layer(const HostActivity& host);
Layer scope_layer(const Column<Scope>& scopes);

// A source that calls `emit(item, sink)` for each item. It refers to the items.
template <class Item, class Emit>
EventSource source_of(const Column<Item>& items, Emit emit) {
  return {items.size(), [&items, emit](size_t begin, size_t end, EventSink& sink) {
            for (size_t index = begin; index < end; ++index) emit(items[index], sink);
          }};
}

}  // namespace npuprof::mindspore
