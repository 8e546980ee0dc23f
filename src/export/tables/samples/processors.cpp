#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "export/tables/samples/forms.h"
#include "export/tables/samples/tables.h"
#include "layout/sample_records.h"
#include "model/processor_rows.h"

namespace npuprof::inline exporting {
namespace {

struct ProcessRow {
  std::vector<Cell> cells;
  double weight = 0;
};

// A row for each process. On each device, and on the host, the heaviest come first.
template <class Sample, class Describe>
Table by_process(const Profile& profile, Summary summary, Describe describe) {
  const auto all = find_samples<Sample>(profile);
  std::map<size_t, ProcessRow> rows;
  for (size_t index = 0; index < all.size(); ++index) {
    const Sampled<Sample>& from = all[index];
    const Sample& first = from.rows().front();
    ProcessRow& row = rows[index];
    row.cells = {first.pid, from.series->word(first.name)};
    describe(from.rows(), row);
    if (index + 1 < all.size() && all[index + 1].device == from.device) continue;
    for (auto& [place, each] : largest_first(std::exchange(rows, {}), &ProcessRow::weight)) {
      summary.add_row(from.device, std::move(each.cells));
    }
  }
  return std::move(summary).finish();
}

// Cut off to a whole number.
template <class Sample, class Value>
int64_t whole_mean(const Column<Sample>& rows, Value value) {
  Statistics values;
  for (const Sample& row : rows) values.add(static_cast<double>(value(row)));
  return whole(values.mean());
}

// The vendor's JSON has the scheduler's counts in quotes.
void add_events(const Device* device, const std::map<uint32_t, Statistics>& counts, bool quotes,
                Summary& summary) {
  for (const auto& [event, count] : largest_first(counts, &Statistics::sum)) {
    std::string name = absl::AsciiStrToLower(std::string(cpu_event_names().find(event)));
    if (!name.empty()) name[0] = absl::ascii_toupper(static_cast<unsigned char>(name[0]));
    const int64_t total = whole(count.sum);
    summary.add_row(device, {summary.text(fmt::format("{:#x}", event)),
                             name.empty() ? Cell() : summary.text(name),
                             quotes ? summary.text(std::to_string(total)) : Cell(total)});
  }
}

Table event_summary(const Profile& profile, std::string_view tag) {
  Summary summary(fmt::format("{}_pmu_events", tag), {"Event", "Name", "Count"});
  for (const auto& from : find_samples<CpuEventSample>(profile, tag)) {
    std::map<uint32_t, Statistics> counts;
    for (const auto& row : from.rows()) counts[row.event].add(static_cast<double>(row.count));
    add_events(from.device, counts, false, summary);
  }
  return std::move(summary).finish();
}

Table function_summary(const Profile& profile, std::string_view tag) {
  Summary summary(fmt::format("{}_top_function", tag),
                  {"Function", "Module", "Cycles", "Cycles(%)"});
  for (const auto& from : find_samples<CpuEventSample>(profile, tag)) {
    std::map<std::pair<StringId, StringId>, Statistics> cycles;
    double total = 0;
    for (const CpuEventSample& row : from.rows()) {
      if (row.event != kCpuCyclesEvent || row.count == 0) continue;
      cycles[{row.function, row.module}].add(static_cast<double>(row.count));
      total += static_cast<double>(row.count);
    }
    for (const auto& [place, count] : largest_first(cycles, &Statistics::sum)) {
      summary.add_row(from.device, {from.series->word(place.first), from.series->word(place.second),
                                    whole(count.sum), summary.quoted(count.sum * 100 / total)});
    }
  }
  return std::move(summary).finish();
}

}  // namespace

Table cpu_time_summary(const Profile& profile) {
  Summary summary("cpu_usage",
                  {"Cpu Type", "User(%)", "Sys(%)", "IoWait(%)", "Irq(%)", "Soft(%)", "Idle(%)"});
  for (const auto& from : find_samples<CpuTimeSample>(profile)) {
    std::map<std::string_view, CpuTimeSample> by_kind;
    for (const CpuTimeSample& row : from.rows()) {
      CpuTimeSample& sum = by_kind[from.series->word(row.kind).view()];
      for (size_t part = 0; part < sum.parts.size(); ++part) sum.parts[part] += row.parts[part];
      sum.total += row.total;
    }
    for (const auto& [kind, sum] : by_kind) {
      std::vector<Cell> cells = {Text(kind)};
      for (const double part : sum.parts) cells.emplace_back(Real{ratio(part, sum.total) * 100});
      summary.add_row(from.device, std::move(cells));
    }
  }
  return std::move(summary).finish();
}

Table process_cpu_summary(const Profile& profile) {
  return by_process<ProcessCpuSample>(profile, {"process_cpu_usage", {"PID", "Name", "CPU(%)"}},
                                      [](const auto& samples, ProcessRow& row) {
                                        Statistics shares;
                                        for (const auto& each : samples) shares.add(each.share);
                                        row.weight = shares.mean() * 100;
                                        row.cells.emplace_back(Real{row.weight});
                                      });
}

Table system_memory_summary(const Profile& profile) {
  Summary summary("sys_mem", {"Memory Total(kB)", "Memory Free(kB)", "Buffers(kB)", "Cached(kB)",
                              "Share Memory(kB)", "Commit Limit(kB)", "Committed AS(kB)",
                              "Huge Pages Total(pages)", "Huge Pages Free(pages)"});
  for (const auto& from : find_samples<SystemMemorySample>(profile)) {
    std::vector<Cell> cells;
    for (size_t field = 0; field < SystemMemorySample().amounts.size(); ++field) {
      cells.emplace_back(whole_mean(from.rows(), [&](auto& row) { return row.amounts[field]; }));
    }
    summary.add_row(from.device, std::move(cells));
  }
  return std::move(summary).finish();
}

Table process_memory_summary(const Profile& profile) {
  return by_process<ProcessMemorySample>(
      profile, {"process_mem", {"PID", "Name", "Size(pages)", "Resident(pages)", "Shared(pages)"}},
      [](const auto& samples, ProcessRow& row) {
        for (const size_t field : {0, 1, 2}) {
          const int64_t pages = whole_mean(samples, [&](auto& each) { return each.pages[field]; });
          row.cells.emplace_back(pages);
          row.weight += static_cast<double>(pages);
        }
      });
}

Table control_cpu_events(const Profile& profile) { return event_summary(profile, kControlCpuTag); }
Table control_cpu_functions(const Profile& profile) {
  return function_summary(profile, kControlCpuTag);
}
Table ai_cpu_events(const Profile& profile) { return event_summary(profile, kAiCpuTag); }
Table ai_cpu_functions(const Profile& profile) { return function_summary(profile, kAiCpuTag); }

Table scheduler_cpu_events(const Profile& profile) {
  Summary summary("ts_cpu_pmu_events", {"Event", "Name", "Count"});
  for (const auto& from : find_samples<SchedulerEventCount>(profile)) {
    std::map<uint32_t, Statistics> counts;
    for (const SchedulerEventCount& row : from.rows()) counts[row.event].add(row.count);
    add_events(from.device, counts, true, summary);
  }
  return std::move(summary).finish();
}

Table scheduler_cpu_functions(const Profile& profile) {
  constexpr size_t kMaxShown = 5;
  Summary summary("ts_cpu_top_function", {"Function", "Cycles", "Cycles(%)"});
  for (const auto& from : find_samples<SchedulerEventCount>(profile)) {
    std::map<uint64_t, Statistics> cycles;
    double total = 0;
    for (const SchedulerEventCount& row : from.rows()) {
      if (row.event != kCpuCyclesEvent || row.count == 0) continue;
      cycles[row.address].add(row.count);
      total += row.count;
    }
    auto busiest = largest_first(cycles, &Statistics::sum);
    busiest.resize(std::min(busiest.size(), kMaxShown));
    for (const auto& [address, count] : busiest) {
      summary.add_row(from.device, {summary.text(fmt::format("{:#x}", address)), whole(count.sum),
                                    Real{count.sum * 100 / total}});
    }
  }
  return std::move(summary).finish();
}

}  // namespace npuprof::inline exporting
