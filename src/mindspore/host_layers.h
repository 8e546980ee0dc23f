// The layers that MindSpore adds to a capture's. Each refers to its argument, which has events.
#pragma once

#include "mindspore/ranges.h"
#include "mindspore/scopes.h"
#include "model/layer.h"

namespace npuprof::mindspore {

Layer range_layer(const HostActivity& host);
Layer cpu_operator_layer(const HostActivity& host);
Layer scope_layer(const Column<Scope>& scopes);

}  // namespace npuprof::mindspore
