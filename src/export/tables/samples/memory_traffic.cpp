#include <array>
#include <map>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "model/sample_rows.h"

namespace npuprof::inline exporting {
namespace {

using Pair = std::array<Statistics, 2>;

// Each unit weighs the same, however many samples it has.
Pair across_units(const std::map<uint8_t, Pair>& units) {
  Pair all;
  for (const auto& [unit, pair] : units) {
    for (const size_t index : {0, 1}) all[index].add(pair[index].mean());
  }
  return all;
}

}  // namespace

Table hbm_summary(const Profile& profile) {
  Summary summary("hbm", {"Metric", "Read(MB/s)", "Write(MB/s)"});
  for (const auto& from : find_samples<HbmSample>(profile)) {
    std::map<uint8_t, Pair> stacks;
    for (const HbmSample& row : from.rows()) {
      stacks[row.stack][row.is_write].add(row.megabytes_per_second);
    }
    const Pair all = across_units(stacks);
    summary.add_row(from.device, {Text("Average"), summary.quoted(all[0].mean()),
                                  summary.quoted(all[1].mean())});
    for (const auto& [stack, ways] : stacks) {
      summary.add_row(from.device, {stack, Real{ways[0].mean()}, Real{ways[1].mean()}});
    }
  }
  return std::move(summary).finish();
}

Table hbm_table(const Profile& profile) {
  return sample_table<HbmSample>(
      profile, "HBM", "deviceId timestampNs bandwidth:NUMERIC hbmId type",
      [](const auto& from, const HbmSample& row, RowBuilder out) {
        out.add(from.device->id, row.time_ns, whole(row.megabytes_per_second * kMegabyte),
                row.stack, from.series->shared_word(row.direction));
      });
}

Table ddr_summary(const Profile& profile) {
  Summary summary("ddr", {"Metric", "Read(MB/s)", "Write(MB/s)"});
  for (const auto& from : find_samples<DdrSample>(profile)) {
    Pair ways;
    for (const DdrSample& row : from.rows()) {
      for (const size_t way : {0, 1}) ways[way].add(row.megabytes_per_second[way]);
    }
    summary.add_row(from.device, {Text("Average"), Real{ways[0].mean()}, Real{ways[1].mean()}});
  }
  return std::move(summary).finish();
}

Table ddr_table(const Profile& profile) {
  return sample_table<DdrSample>(profile, "DDR", "deviceId timestampNs read:NUMERIC write:NUMERIC",
                                 [](const auto& from, const DdrSample& row, RowBuilder out) {
                                   out.add(from.device->id, row.time_ns);
                                   for (const double rate : row.megabytes_per_second) {
                                     out.add(whole(rate * kMegabyte));
                                   }
                                 });
}

Table last_cache_summary(const Profile& profile) {
  Summary summary("llc_read_write", {"Mode", "Task", "Hit Rate(%)", "Throughput(MB/s)"});
  for (const auto& from : find_samples<LastCacheSample>(profile)) {
    std::map<uint8_t, Pair> slices;
    for (const LastCacheSample& row : from.rows()) {
      Pair& slice = slices[row.slice];
      slice[0].add(row.hit_ratio * 100);
      slice[1].add(row.megabytes_per_second);
    }
    const auto add = [&](Cell slice, const Pair& pair) {
      summary.add_row(from.device, {from.series->word(from.rows().front().direction), slice,
                                    Real{pair[0].mean()}, Real{pair[1].mean()}});
    };
    add(Text("Average"), across_units(slices));
    for (const auto& [slice, pair] : slices) add(slice, pair);
  }
  return std::move(summary).finish();
}

Table last_cache_table(const Profile& profile) {
  return sample_table<LastCacheSample>(
      profile, "LLC", "deviceId llcId timestampNs hitRate:REAL throughput mode",
      [](const auto& from, const LastCacheSample& row, RowBuilder out) {
        out.add(from.device->id, row.slice, row.time_ns, Real{row.hit_ratio * 100},
                whole(row.megabytes_per_second * kMegabyte),
                from.series->shared_word(row.direction));
      });
}

Table qos_table(const Profile& profile) {
  Table table{"QOS", database_columns("deviceId eventName:NUMERIC bandwidth:NUMERIC "
                                      "timestampNs:NUMERIC dieId:NUMERIC")};
  for (const auto& from : find_samples<QosSample>(profile)) {
    for (const auto* streams : from.device->samples.all<QosStream>()) {
      const auto rows = from.recorded();
      const size_t width = streams->rows.size();
      append_rows(table, rows.size() * width, [=](size_t row, RowBuilder out) {
        const QosSample& sample = rows[row / width];
        out.add(from.device->id, streams->shared_word(streams->rows[row % width].name),
                whole(sample.megabytes_per_second[row % width] * kMegabyte), sample.time_ns,
                sample.die);
      });
    }
  }
  return table;
}

}  // namespace npuprof::inline exporting
