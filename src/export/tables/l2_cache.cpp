#include "export/tables/summaries.h"

namespace npuprof::inline exporting {

Table l2_cache_table(const Profile& profile) {
  const bool has_names = !profile.operators.empty() || profile.devices.empty();
  Table table{"l2_cache", summary_columns({"Stream Id", "Task Id", "Hit Rate", "Victim Rate"})};
  if (has_names) table.columns.push_back({"Op Name"});
  for (const Device& device : profile.devices) {
    append_rows(table, device.l2_cache.size(), [&, has_names](size_t row, RowBuilder out) {
      const CacheSample& sample = device.l2_cache[row];
      out.add(device.id, sample.stream, sample.task,
              sample.hit_rate ? Real{*sample.hit_rate, 6} : Cell(), Real{sample.victim_rate, 6});
      if (!has_names) return;
      out.add(sample.op == kNoRow ? Cell() : profile.strings[profile.operators[sample.op].name]);
    });
  }
  return table;
}

}  // namespace npuprof::inline exporting
