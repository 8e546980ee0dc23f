#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/table.h"
#include "recording/recording.h"

namespace npuprof {

struct NamedTable {
  std::string name;
  std::function<Table()> make;  // It refers to the recording.
};

// A framework's summaries, then msprof's, then the database's. Any of them may have no rows.
std::vector<NamedTable> list_tables(const Recording& recording);

}  // namespace npuprof
