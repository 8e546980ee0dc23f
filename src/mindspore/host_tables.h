// The tables that come from the framework's records alone.
#pragma once

#include "base/column.h"
#include "mindspore/data_folder.h"
#include "mindspore/ranges.h"
#include "model/table.h"

namespace npuprof::mindspore {

struct RecordedShapes {
  struct Call {
    StringId name, input_shapes;
  };
  StringPool strings;
  Column<Call> calls;  // As recorded.
};

RecordedShapes read_shapes(DataFolder& files);

// Each refers to its argument.
Table operator_details_table(const RecordedShapes& shapes);
Table dataset_table(const HostActivity& host);

}  // namespace npuprof::mindspore
