// Shows a summary in a trace viewer, for keys that have no layer of their own.
#pragma once

#include "export/timeline/layers.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// One track, with a moment for each row and the row's cells as its arguments. A row is at its first
// time, or else at the start of recording. No layer if there is no row.
Layers table_layers(const Profile& profile, Table table);

}  // namespace npuprof::inline exporting
