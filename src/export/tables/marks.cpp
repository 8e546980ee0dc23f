#include "export/tables/marks.h"

#include <algorithm>
#include <memory>

#include "base/sort.h"
#include "export/tables/summaries.h"
#include "model/series.h"

namespace npuprof::inline exporting {
namespace {

struct MarkRun {
  const Device* device = nullptr;
  const DeviceMark* mark = nullptr;
};

struct MarkRow {
  const HostMark* mark;
  MarkRun run;  // Null for a mark that is only on the host.
};

// A row for each run of a mark on a device, or one for a mark that has none.
Column<MarkRow> join_runs(const Profile& profile) {
  Column<MarkRun> runs;
  for (const Device& device : profile.devices) {
    for (const DeviceMark& mark : device.marks) runs.push_back({&device, &mark});
  }
  sort_nearly_sorted(runs, [](const auto& a, const auto& b) { return a.mark->id < b.mark->id; });
  Column<MarkRow> rows;
  rows.reserve(profile.marks.size());
  // Ids are unique. If damage repeats one, its runs are still listed only once.
  std::vector<bool> is_listed(runs.size());
  for (const HostMark& mark : profile.marks) {
    const size_t before = rows.size();
    const auto first = std::partition_point(
        runs.begin(), runs.end(), [&](const MarkRun& run) { return run.mark->id < mark.id; });
    for (auto run = static_cast<size_t>(first - runs.begin());
         !mark.is_stamp && run < runs.size() && runs[run].mark->id == mark.id && !is_listed[run];
         ++run) {
      is_listed[run] = true;
      rows.push_back({&mark, runs[run]});
    }
    if (rows.size() == before) rows.push_back({&mark, {}});
  }
  return rows;
}

}  // namespace

Table msprof_tx_table(const Profile& profile) {
  const auto rows = std::make_shared<Column<MarkRow>>(join_runs(profile));
  return {"msprof_tx",
          summary_columns({"pid", "tid", "category", "event_type", "payload_type", "payload_value",
                           "Start_time(us)", "End_time(us)", "message_type", "message", "domain",
                           "Device Start_time(us)", "Device End_time(us)"}),
          rows->size(), [&profile, rows](size_t row, RowBuilder out) {
            const HostMark& mark = *(*rows)[row].mark;
            const auto [device, run] = (*rows)[row].run;
            const auto of_stamp = [&](int64_t value) { return mark.is_stamp ? value : Cell(); };
            // Only the vendor's script writes this table, whatever the chip.
            const int64_t shift_ns = profile.session.script_shift_ns;
            out.add(device == nullptr ? Cell(Text("host")) : Cell(device->id), mark.process,
                    mark.thread, of_stamp(mark.category), name_of(mark.kind),
                    of_stamp(mark.payload_type), of_stamp(mark.payload),
                    Instant{mark.time_ns + shift_ns}, Instant{mark.end_ns + shift_ns},
                    of_stamp(mark.message_type), profile.strings[mark.message],
                    mark.is_stamp ? Cell() : profile.strings[mark.domain]);
            if (device == nullptr) {
              out.add(Cell(), Cell());
            } else {
              out.add(Instant{run->time_ns + device->session.script_shift_ns},
                      Instant{run->end_ns + device->session.script_shift_ns});
            }
          }};
}

Table mark_table(const Profile& profile) {
  const auto marks = since(profile.marks, profile.session.start_ns);
  return {"MSTX_EVENTS",
          {{"startNs"},
           {"endNs"},
           {"eventType"},
           {"rangeId"},
           {"category"},
           {"message"},
           {"globalTid"},
           {"endGlobalTid"},
           {"domainId"},
           {"connectionId"}},
          marks.size(),
          [marks, process = uint64_t{profile.pid} << 32](size_t row, RowBuilder out) {
            constexpr uint32_t kNone = UINT32_MAX;
            const HostMark& mark = marks[row];
            out.add(mark.time_ns, mark.end_ns, static_cast<int>(mark.kind), kNone,
                    mark.is_stamp ? mark.category : kNone, mark.message, process | mark.thread,
                    process | mark.thread, mark.domain,
                    mark.is_stamp ? kStampConnection : mark_connection_id(mark.id));
          }};
}

Table with_device_marks(const Profile& profile, Table tasks) {
  const StringId type = profile.strings.find(kMarkTaskType).value_or(StringId::kNotAvailable);
  for (const Device& device : profile.devices) {
    const auto marks = since(device.marks, device.session.start_ns);
    append_rows(tasks, marks.size(), [&, marks, type](size_t row, RowBuilder out) {
      const DeviceMark& mark = marks[row];
      out.add(mark.time_ns, mark.end_ns, device.id, mark_connection_id(mark.id), mark.global_id,
              profile.pid, type, kNoContext, mark.stream, mark.task, mark.model);
    });
  }
  return tasks;
}

}  // namespace npuprof::inline exporting
