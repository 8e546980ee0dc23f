#include "export/mindspore/host_tables.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <vector>

namespace npuprof::mindspore {

Table operator_details_table(const RecordedShapes& shapes) {
  return {"operator_details",
          {{"Name"}, {"Input Shapes"}},
          shapes.calls.size(),
          [&shapes](size_t row, RowBuilder out) {
            out.add(shapes.strings[shapes.calls[row].name],
                    shapes.strings[shapes.calls[row].input_shapes]);
          }};
}

Table dataset_table(const HostActivity& host) {
  struct Total {
    const DatasetRange* first;
    uint64_t count = 0;
    double ns = 0;
  };
  std::vector<Total> totals;
  absl::flat_hash_map<std::tuple<StringId, StringId, StringId>, size_t> rows;
  for (const DatasetRange& range : host.dataset_ranges) {
    const auto [row, is_new] =
        rows.try_emplace({range.operation, range.stage, range.custom_info}, totals.size());
    if (is_new) totals.push_back({&range});
    Total& total = totals[row->second];
    ++total.count;
    total.ns += static_cast<double>(range.end_ns - range.start_ns);
  }
  const size_t count = totals.size();
  return {"dataset",
          {{"Operation"}, {"Stage"}, {"Occurrences"}, {"Avg. time (us)"}, {"Custom Info"}},
          count,
          [&text = host.strings, totals = std::move(totals)](size_t row, RowBuilder out) {
            const Total& total = totals[row];
            out.add(text[total.first->operation], text[total.first->stage], total.count,
                    Real{total.ns / (1000 * static_cast<double>(total.count)), 2},
                    text[total.first->custom_info]);
          }};
}

}  // namespace npuprof::mindspore
