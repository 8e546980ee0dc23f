// A timeline as a table, for those who compute with it.
#pragma once

#include <string>

#include "export/timeline/layers.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// A row for each slice and for each value of a counter, layer by layer. It holds a copy of them.
Table event_table(std::string name, const Layers& layers);

}  // namespace npuprof::inline exporting
