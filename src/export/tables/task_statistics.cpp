#include <fmt/core.h>

#include <map>
#include <tuple>

#include "export/tables/samples/forms.h"
#include "export/tables/summaries.h"
#include "layout/names.h"
#include "model/core_rows.h"

namespace npuprof::inline exporting {
namespace {

struct Totals {
  Statistics running;
  double running_ns = 0, waiting_ns = 0, pending_ns = 0;
};

}  // namespace

// A graph runs each of its tasks many times. Tasks that only share an id have a row each.
Table task_statistics_table(const Profile& profile) {
  Summary summary("task_time",
                  {"Time(%)", "Time(us)", "Count", "Avg(us)", "Min(us)", "Max(us)", "Waiting(us)",
                   "Running(us)", "Pending(us)", "Type", "API", "Task ID", "Op Name", "Stream ID"});
  const auto& chosen = profile.dialect.timeline.chosen;
  const Interval window = chosen ? chosen->window : Interval{INT64_MIN, INT64_MAX};
  for (const auto& from : find_samples<QueuedTask>(profile)) {
    std::map<std::tuple<uint16_t, uint16_t, uint16_t, Row>, Totals> by_task;
    double all_ns = 0;
    for (const QueuedTask& run : from.rows()) {
      if (run.time_ns < window.start_ns || run.time_ns >= window.end_ns) continue;
      Totals& totals = by_task[{run.type, run.task, run.stream, run.op}];
      totals.running.add(run.running_ns);
      totals.running_ns += run.running_ns;
      totals.waiting_ns += run.waiting_ns;
      totals.pending_ns += run.pending_ns;
      all_ns += run.running_ns;
    }
    const auto micros = [](double ns) { return Real{ns / 1e3}; };
    for (const auto& [key, totals] : largest_first(by_task, &Totals::running_ns)) {
      const auto [type, task, stream, op] = key;
      const Statistics& running = totals.running;
      const std::string_view name = firmware_task_names().find(type);
      summary.add_row(from.device,
                      {Real{ratio(running.sum, all_ns) * 100}, micros(running.sum), running.count,
                       micros(running.mean()), micros(running.least), micros(running.most),
                       micros(totals.waiting_ns), micros(running.sum), micros(totals.pending_ns),
                       name.empty() ? summary.text(fmt::format("unknown {}", type)) : Text(name),
                       Text(""), task, operator_name(profile, op), stream});
    }
  }
  return std::move(summary).finish();
}

}  // namespace npuprof::inline exporting
