#include "export/cluster/rank_rows.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

namespace npuprof::inline exporting {

Table join_ranks(Table table, size_t ranks, std::function<RankRows(size_t rank)> make) {
  std::vector<size_t> firsts(ranks + 1);
  tbb::parallel_for(size_t{0}, ranks, [&](size_t rank) { firsts[rank + 1] = make(rank).count; });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  struct Loaded {
    size_t first = 0;
    RankRows rows;
  };
  table.rows = firsts.back();
  table.fill = [firsts = std::move(firsts), make = std::move(make),
                by_thread = std::make_shared<tbb::enumerable_thread_specific<Loaded>>()](
                   size_t row, RowBuilder out) {
    Loaded& loaded = by_thread->local();
    if (row - loaded.first >= loaded.rows.count) {
      const auto first = std::ranges::upper_bound(firsts, row) - 1;
      loaded = {*first, make(static_cast<size_t>(first - firsts.begin()))};
    }
    loaded.rows.fill(row - loaded.first, out);
  };
  return table;
}

}  // namespace npuprof::inline exporting
