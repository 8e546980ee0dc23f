#include "export/torch/memory_tables.h"

#include <array>
#include <charconv>

#include "export/framework/cann_tables.h"
#include "export/torch/api_tables.h"
#include "model/allocations.h"
#include "model/series.h"

namespace npuprof::torch {
namespace {

// It lasts until the thread's next call.
Text device_label(int64_t device) {
  if (device == AllocatorEvent::kHost) return Text("CPU");
  thread_local std::array<char, 32> label = {'N', 'P', 'U', ':'};
  constexpr size_t kPrefix = 4;
  const char* end = std::to_chars(label.data() + kPrefix, label.data() + label.size(), device).ptr;
  return {label.data(), static_cast<uint32_t>(end - label.data()), true};
}

Real megabytes(int64_t bytes) { return in_megabytes(static_cast<double>(bytes)); }
Real megabytes_of_kilobytes(const Cell& cell) { return in_megabytes(cell.number() * 1024); }

// How a summary and the database spell the same values.
struct AsText {
  static constexpr Text kNothing = kBlank;
  static Instant time(int64_t ns) { return {ns}; }
  static Real total(int64_t bytes) { return megabytes(bytes); }
  static Text device(int number) { return device_label(number); }
};
struct AsNumbers {
  static constexpr Cell kNothing{};
  static int64_t time(int64_t ns) { return ns; }
  static int64_t total(int64_t bytes) { return bytes; }
  static int device(int number) { return number; }
};

// All but the name and the size.
template <class Form>
void add_life(const Recorded& recorded, const Block& block, RowBuilder& out) {
  const Column<AllocatorEvent>& events = recorded.trace.memory;
  const AllocatorEvent& first = events[block.allocated];
  out.add(Form::time(first.time_ns));
  for (const int64_t origin_ns : {int64_t{0}, first.time_ns}) {
    for (const Row row : {block.freed, block.deactivated}) {
      out.add(row == kNoRow ? Cell(Form::kNothing)
                            : Cell(Form::time(events[row].time_ns - origin_ns)));
    }
  }
  for (const Row row : {block.allocated, block.freed == kNoRow ? block.deactivated : block.freed}) {
    if (row == kNoRow) {
      out.add(Form::kNothing, Form::kNothing, Form::kNothing);
    } else {
      out.add(Form::total(events[row].allocated_bytes), Form::total(events[row].reserved_bytes),
              Form::total(events[row].active_bytes));
    }
  }
  out.add(first.stream, Form::device(device_of(recorded, first)));
}

std::span<const MemoryEvent> engine_events(const Recorded& recorded, bool only_since_start) {
  if (recorded.profile == nullptr) return {};
  return since(recorded.profile->memory.events,
               only_since_start ? recorded.profile->session.start_ns : kEver);
}

void append_engine_blocks(const Profile* profile, Table& table) {
  const auto reshape = [](size_t /*row*/, std::span<const Cell> cells, RowBuilder out) {
    enum : uint8_t {
      kName = 1,
      kSize,
      kTime,
      kDuration,
      kAllocationTotals,
      kReleaseTotals = 7,
      kDevice = 9
    };
    thread_local std::string name;
    name.assign("cann::").append(cells[kName].text().view());
    out.add(Text(name), cells[kSize], cells[kTime],
            Instant{cells[kTime].integer() + cells[kDuration].integer()}, kBlank, cells[kDuration],
            kBlank);
    for (const size_t first : {kAllocationTotals, kReleaseTotals}) {
      out.add(megabytes_of_kilobytes(cells[first]), megabytes_of_kilobytes(cells[first + 1]),
              kBlank);
    }
    out.add(kBlank, cells[kDevice]);
  };
  Table engine = reshaped(cann_summary(profile, "operator_memory", ""), "", {}, reshape);
  append_rows(table, engine.rows, std::move(engine.fill));
}

void append_process_samples(const Profile* profile, Table& table) {
  const Table samples = cann_summary(profile, "npu_mem", "");
  const size_t scope = find_column(samples, "event");
  const size_t size = find_column(samples, "memory(KB)");
  const size_t time = find_column(samples, "timestamp(us)");
  std::vector<Cell> cells(samples.columns.size());
  const auto kept = std::make_shared<std::vector<std::array<Cell, 3>>>();
  for (size_t row = 0; row < samples.rows; ++row) {
    fill_row(samples, row, cells.data());
    if (cells[scope].text().view() == "APP") kept->push_back({cells[0], cells[time], cells[size]});
  }
  append_rows(table, kept->size(), [kept](size_t row, RowBuilder out) {
    const auto& [device, instant, kilobytes] = (*kept)[row];
    out.add(Text("APP"), instant, kBlank, megabytes_of_kilobytes(kilobytes), kBlank, kBlank,
            device_label(device.integer()));
  });
}

}  // namespace

Table operator_memory_summary(const Recorded& recorded, const SharedBlocks& blocks) {
  Table table{"operator_memory",
              columns_named({"Name", "Size(KB)", "Allocation Time(us)", "Release Time(us)",
                             "Active Release Time(us)", "Duration(us)", "Active Duration(us)",
                             "Allocation Total Allocated(MB)", "Allocation Total Reserved(MB)",
                             "Allocation Total Active(MB)", "Release Total Allocated(MB)",
                             "Release Total Reserved(MB)", "Release Total Active(MB)", "Stream Ptr",
                             "Device Type"})};
  append_rows(table, blocks->size(), [&recorded, blocks](size_t row, RowBuilder out) {
    const Block& block = (*blocks)[row];
    out.add(recorded.trace.words[block.op_name],
            in_kilobytes(static_cast<double>(recorded.trace.memory[block.allocated].bytes)));
    add_life<AsText>(recorded, block, out);
  });
  append_engine_blocks(recorded.profile, table);
  return table;
}

Table memory_record_summary(const Recorded& recorded) {
  Table table{"memory_record", columns_named({"Component", "Timestamp(us)", "Total Allocated(MB)",
                                              "Total Reserved(MB)", "Total Active(MB)",
                                              "Stream Ptr", "Device Type"})};
  append_process_samples(recorded.profile, table);
  const auto engine = engine_events(recorded, false);
  const int64_t shift_ns =
      recorded.profile == nullptr ? 0 : recorded.profile->session.script_shift_ns;
  const auto rows = std::make_shared<Column<TotalsRow>>(merge_totals(recorded, engine, shift_ns));
  append_rows(
      table, rows->size(), [&recorded, engine, shift_ns, rows](size_t index, RowBuilder out) {
        const TotalsRow& row = (*rows)[index];
        const Totals totals = totals_of(recorded, engine, shift_ns, row);
        out.add(kComponentNames[row.component], Instant{totals.time_ns},
                megabytes(totals.allocated_bytes), megabytes(totals.reserved_bytes),
                row.component == TotalsRow::kEngine ? Cell(kBlank)
                                                    : Cell(megabytes(totals.active_bytes)),
                totals.stream ? Cell(*totals.stream) : Cell(kBlank), device_label(totals.device));
      });
  return table;
}

Table module_memory_summary(const Recorded& recorded) {
  return reshaped(
      cann_summary(recorded.profile, "npu_module_mem", ""), "npu_module_mem",
      columns_named({"Device_id", "Component", "Timestamp(us)", "Total Reserved(MB)", "Device"}),
      [](size_t /*row*/, std::span<const Cell> cells, RowBuilder out) {
        out.add(cells[0], cells[1], cells[2], megabytes_of_kilobytes(cells[3]), cells[4]);
      });
}

Table operator_memory_table(const Recorded& recorded, const SharedBlocks& blocks) {
  Table table{
      "OP_MEMORY",
      columns_named({"name", "size", "allocationTime", "releaseTime", "activeReleaseTime",
                     "duration", "activeDuration", "allocationTotalAllocated",
                     "allocationTotalReserved", "allocationTotalActive", "releaseTotalAllocated",
                     "releaseTotalReserved", "releaseTotalActive", "streamPtr", "deviceId"})};
  append_rows(table, blocks->size(), [&recorded, blocks](size_t row, RowBuilder out) {
    const Block& block = (*blocks)[row];
    out.add(word_in_database(block.op_name), recorded.trace.memory[block.allocated].bytes);
    add_life<AsNumbers>(recorded, block, out);
  });
  if (recorded.profile == nullptr) return table;
  const Column<MemoryEvent>& events = recorded.profile->memory.events;
  const auto allocations = std::make_shared<Column<Allocation>>(pair_allocations(events));
  std::erase_if(*allocations, [&](const Allocation& each) {
    return events[each.allocated].time_ns < recorded.profile->session.start_ns;
  });
  append_rows(table, allocations->size(), [&events, allocations](size_t row, RowBuilder out) {
    const auto [allocated, released] = (*allocations)[row];
    const MemoryEvent& first = events[allocated];
    const MemoryEvent& last = events[released == kNoRow ? allocated : released];
    const auto once_released = [held = released == kNoRow](int64_t value) {
      return held ? Cell() : Cell(value);
    };
    out.add(first.op_name, first.bytes, first.time_ns, once_released(last.time_ns), Cell(),
            once_released(last.time_ns - first.time_ns), Cell(), first.allocated_bytes,
            first.reserved_bytes, Cell(), once_released(last.allocated_bytes),
            once_released(last.reserved_bytes), Cell(), Cell(), first.device_id);
  });
  return table;
}

Table memory_record_table(const Recorded& recorded) {
  const auto engine = engine_events(recorded, true);
  const auto rows = std::make_shared<Column<TotalsRow>>(merge_totals(recorded, engine, 0));
  std::array<int64_t, kComponentNames.size()> names{};
  for (size_t index = 0; index < names.size(); ++index) {
    names[index] = word_in_database(
        recorded.trace.words.find(kComponentNames[index].view()).value_or(StringId::kEmpty));
  }
  return {"MEMORY_RECORD",
          columns_named({"component", "timestamp", "totalAllocated", "totalReserved", "totalActive",
                         "streamPtr", "deviceId"}),
          rows->size(), [&recorded, engine, rows, names](size_t index, RowBuilder out) {
            const TotalsRow& row = (*rows)[index];
            const Totals totals = totals_of(recorded, engine, 0, row);
            out.add(names[row.component], totals.time_ns, totals.allocated_bytes,
                    totals.reserved_bytes, totals.active_bytes,
                    totals.stream ? Cell(*totals.stream) : Cell(), totals.device);
          }};
}

}  // namespace npuprof::torch
