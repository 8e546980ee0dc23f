// A table with the rows of one rank after another, of which only a few ranks' are in memory.
#pragma once

#include <functional>

#include "model/table.h"

namespace npuprof::inline exporting {

struct RankRows {
  size_t count = 0;
  std::function<void(size_t row, RowBuilder out)> fill;  // It owns what its cells refer to.
};

// `make` is called once for each rank to count its rows, and again when they are written. A cell's
// text lasts until its thread fills another row.
Table join_ranks(Table table, size_t ranks, std::function<RankRows(size_t rank)> make);

}  // namespace npuprof::inline exporting
