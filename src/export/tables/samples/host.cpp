#include <algorithm>
#include <cmath>
#include <map>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "model/processor_rows.h"

namespace npuprof::inline exporting {
namespace {

constexpr double kBytesPerKb = 1024;

double capacity(const Profile& profile, std::string_view tag) {
  const auto found = profile.host_samples.all<HostCapacity>(tag);
  return found.empty() ? 0 : found.front()->rows.front().amount;
}

// The peak, and the vendor's advice: enough that 98% of the busy samples use 80% of it at most.
template <class Value>
void add_peak_and_advice(const Sampled<HostUseSample>& from, Value value,
                         std::vector<Cell>& cells) {
  std::vector<double> busy;
  for (const HostUseSample& row : from.rows()) {
    if (value(row) > 0) busy.push_back(value(row));
  }
  if (busy.empty()) busy.push_back(0);
  const auto high = busy.begin() + static_cast<std::ptrdiff_t>(
                                       std::ceil(static_cast<double>(busy.size() - 1) * 0.98));
  std::nth_element(busy.begin(), high, busy.end());
  cells.insert(cells.end(), {Real{*std::max_element(high, busy.end())}, Real{*high / 0.8}});
}

}  // namespace

Table host_cpu_summary(const Profile& profile) {
  Summary summary("host_cpu_usage",
                  {"Total Cpu Numbers", "Occupied Cpu Numbers", "Recommend Cpu Numbers"});
  for (const auto& from : find_samples<HostCoreSample>(profile)) {
    std::map<uint32_t, bool> was_busy;
    for (const HostCoreSample& row : from.rows()) {
      if (row.core != HostCoreSample::kAllCores) was_busy[row.core] |= row.percent > 0;
    }
    summary.add_row(nullptr, {whole(capacity(profile, kCpuTag)), was_busy.size(),
                              std::count_if(was_busy.begin(), was_busy.end(),
                                            [](const auto& core) { return core.second; })});
  }
  return std::move(summary).finish();
}

Table host_cpu_table(const Profile& profile) {
  Table table{"CPU_USAGE", database_columns("timestampNs:NUMERIC cpuId:NUMERIC usage:NUMERIC")};
  for (const auto& from : find_samples<HostCoreSample>(profile)) {
    const auto samples = from.recorded();
    const auto rows = std::make_shared<Column<Row>>(select_rows(0, samples.size(), [&](Row row) {
      return samples[row].core != HostCoreSample::kAllCores;
    }));
    append_rows(table, rows->size(), [=](size_t row, RowBuilder out) {
      const HostCoreSample& sample = samples[(*rows)[row]];
      out.add(sample.time_ns, sample.core, Real{sample.percent});
    });
  }
  return table;
}

Table host_memory_summary(const Profile& profile) {
  Summary summary("host_mem_usage",
                  {"Total Memory(KB)", "Peak Used Memory(KB)", "Recommend Memory(KB)"});
  const double total = capacity(profile, kMemoryTag);
  for (const auto& from : find_samples<HostUseSample>(profile, kMemoryTag)) {
    std::vector<Cell> cells = {whole(total)};
    add_peak_and_advice(
        from, [&](const HostUseSample& row) { return row.percent * total / 100; }, cells);
    summary.add_row(nullptr, std::move(cells));
  }
  return std::move(summary).finish();
}

Table host_memory_table(const Profile& profile) {
  return sample_table<HostUseSample>(
      profile, "HOST_MEM_USAGE", "timestampNs:NUMERIC usage:NUMERIC",
      [](const auto& /*from*/, const HostUseSample& row, RowBuilder out) {
        out.add(row.time_ns, Real{row.percent});
      },
      kMemoryTag);
}

Table host_network_summary(const Profile& profile) {
  Summary summary("host_network_usage",
                  {"Netcard Speed(KB/s)", "Peak Used Speed(KB/s)", "Recommend Speed(KB/s)"});
  for (const auto& from : find_samples<HostUseSample>(profile, kNetworkTag)) {
    std::vector<Cell> cells = {Real{capacity(profile, kNetworkTag)}};
    add_peak_and_advice(
        from, [](const HostUseSample& row) { return row.kilobytes_per_second[0]; }, cells);
    summary.add_row(nullptr, std::move(cells));
  }
  return std::move(summary).finish();
}

Table host_network_table(const Profile& profile) {
  return sample_table<HostUseSample>(
      profile, "HOST_NETWORK_USAGE", "timestampNs:NUMERIC usage:NUMERIC speed:NUMERIC",
      [](const auto& /*from*/, const HostUseSample& row, RowBuilder out) {
        out.add(row.time_ns, Real{row.percent}, Real{row.kilobytes_per_second[0] * kBytesPerKb});
      },
      kNetworkTag);
}

Table host_disk_summary(const Profile& profile) {
  Summary summary("host_disk_usage", {"Peak Disk Read(KB/s)", "Recommend Disk Read(KB/s)",
                                      "Peak Disk Write(KB/s)", "Recommend Disk Write(KB/s)"});
  for (const auto& from : find_samples<HostUseSample>(profile, kDiskTag)) {
    std::vector<Cell> cells;
    for (const size_t way : {0, 1}) {
      add_peak_and_advice(
          from, [&](const HostUseSample& row) { return row.kilobytes_per_second[way]; }, cells);
    }
    summary.add_row(nullptr, std::move(cells));
  }
  return std::move(summary).finish();
}

Table host_disk_table(const Profile& profile) {
  return sample_table<HostUseSample>(
      profile, "HOST_DISK_USAGE",
      "timestampNs:NUMERIC readRate:NUMERIC writeRate:NUMERIC usage:NUMERIC",
      [](const auto& /*from*/, const HostUseSample& row, RowBuilder out) {
        out.add(row.time_ns);
        for (const double rate : row.kilobytes_per_second) out.add(Real{rate * kBytesPerKb});
        out.add(Real{row.percent});
      },
      kDiskTag);
}

Table system_call_summary(const Profile& profile) {
  using Key = std::pair<StringId, uint32_t>;
  std::map<Key, Statistics> by_call;
  double total_us = 0;
  for (const auto& from : find_samples<SystemCall>(profile)) {
    for (const SystemCall& call : from.rows()) {
      const double micros = static_cast<double>(call.duration_ns) / 1e3;
      by_call[{from.series->shared_word(call.name), call.thread}].add(micros);
      total_us += micros;
    }
  }
  Summary summary("os_runtime_statistic", {"Process ID", "Thread ID", "Name", "Time(%)", "Time(us)",
                                           "Count", "Avg(us)", "Max(us)", "Min(us)"});
  for (const auto& [key, times] : largest_first(by_call, &Statistics::sum)) {
    // The vendor gives a ratio under that name.
    summary.add_row(nullptr, {profile.pid, key.second, profile.strings[key.first],
                              Real{ratio(times.sum, total_us), 6}, Real{times.sum}, times.count,
                              Real{times.mean()}, Real{times.most}, Real{times.least}});
  }
  return std::move(summary).finish();
}

Table system_call_table(const Profile& profile) {
  return sample_table<SystemCall>(
      profile, "OSRT_API", "name:NUMERIC globalTid:NUMERIC startNs:NUMERIC endNs:NUMERIC",
      [process = uint64_t{profile.pid} << 32](const auto& from, const SystemCall& call,
                                              RowBuilder out) {
        out.add(from.series->shared_word(call.name), process | call.thread, call.time_ns,
                call.time_ns + call.duration_ns);
      });
}

}  // namespace npuprof::inline exporting
