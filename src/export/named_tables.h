#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/table.h"
#include "read/input/recording.h"

namespace npuprof::inline exporting {

struct NamedTable {
  std::string name;
  std::function<Table()> make;  // It must not outlive the recording.
};

// A framework's summaries, then msprof's, then the database's. Any of them may have no rows.
std::vector<NamedTable> list_tables(const Recording& recording);

// Those, and then a table for each key that has no summary: its table of the database, or for
// the whole timeline its events.
std::vector<NamedTable> list_tables_and_keys(const Recording& recording);

}  // namespace npuprof::inline exporting
