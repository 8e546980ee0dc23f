#include "write/summary.h"

#include <span>

#include "write/buffer.h"
#include "write/chunks.h"
#include "write/print.h"

namespace npuprof::inline write {
namespace {

constexpr size_t kCellsPerChunk = 32768;

size_t room_for_cells(std::span<const Cell> cells) {
  size_t text_bytes = 0;
  for (const Cell& cell : cells) text_bytes += cell.text_size();
  return room_for(text_bytes) + cells.size() * kRoomForNumber;
}

void print_csv_row(std::span<const Cell> cells, TimePrinter& times, Buffer& buffer) {
  char* out = buffer.make_room(room_for_cells(cells));
  for (const Cell& cell : cells) {
    out = cell.kind() == Cell::Kind::kInstant ? print(times.print(out, cell.integer()), "\t")
                                              : print_csv_cell(out, cell);
    *out++ = ',';
  }
  out[-1] = '\n';
  buffer.advance_to(out);
}

template <class PrintRow>
void write_rows(const Table& table, size_t first, size_t last, OutputFile& file, Progress& progress,
                PrintRow print_row) {
  write_in_chunks<Buffer>(
      first, last, rows_per_chunk(table, first, last, kCellsPerChunk), progress,
      [&](size_t begin, size_t end, Buffer& buffer) {
        buffer.clear();
        std::vector<Cell> cells(table.columns.size());
        TimePrinter times;
        for (size_t row = begin; row < end; ++row) {
          fill_row(table, row, cells.data());
          print_row(row, cells, times, buffer);
        }
      },
      [&](const Buffer& buffer) { file.append(buffer.view()); });
}

}  // namespace

void write_csv(const Table& table, size_t begin, size_t end, OutputFile& file, Progress& progress) {
  std::vector<Cell> names;
  for (const ColumnSpec& column : table.columns) names.emplace_back(Text(column.name));
  Buffer header;
  TimePrinter unused;
  print_csv_row(names, unused, header);
  file.append(header.view());
  write_rows(table, begin, end, file, progress,
             [](size_t /*row*/, std::span<const Cell> cells, TimePrinter& times, Buffer& buffer) {
               print_csv_row(cells, times, buffer);
             });
}

void write_json_rows(const Table& table, OutputFile& file, Progress& progress) {
  std::vector<std::string> keys;
  size_t key_bytes = 0;
  for (const ColumnSpec& column : table.columns) {
    keys.push_back((keys.empty() ? "\n{" : ",") + json_string(column.name) + ":");
    key_bytes += keys.back().size();
  }
  file.append("[");
  write_rows(table, 0, table.rows, file, progress,
             [&](size_t row, std::span<const Cell> cells, TimePrinter& /*times*/, Buffer& buffer) {
               char* out = buffer.make_room(key_bytes + room_for_cells(cells));
               if (row > 0) *out++ = ',';
               for (size_t column = 0; column < cells.size(); ++column) {
                 out = print_json_cell(print(out, keys[column]), cells[column]);
               }
               buffer.advance_to(print(out, "}"));
             });
  file.append("\n]\n");
}

}  // namespace npuprof::inline write
