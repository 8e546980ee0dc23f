// The layers that MindSpore adds to a capture's. No result may outlive its argument, which has
// events.
#pragma once

#include "export/mindspore/scopes.h"
#include "model/layer.h"
#include "read/mindspore/ranges.h"

namespace npuprof::mindspore {

Layer range_layer(const HostActivity& host);
Layer cpu_operator_layer(const HostActivity& host);
Layer scope_layer(const Column<Scope>& scopes);

}  // namespace npuprof::mindspore
