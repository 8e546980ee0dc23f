// The tables that come from the framework's records alone.
#pragma once

#include "model/table.h"
#include "read/mindspore/recorded.h"

namespace npuprof::mindspore {

// No result may outlive its argument.
Table operator_details_table(const RecordedShapes& shapes);
Table dataset_table(const HostActivity& host);

}  // namespace npuprof::mindspore
