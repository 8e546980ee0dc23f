#pragma once

#include "base/progress.h"
#include "model/table.h"
#include "write/output_file.h"

namespace npuprof::inline write {

// The header and the rows in [begin, end). Progress counts rows.
void write_csv(const Table& table, size_t begin, size_t end, OutputFile& file, Progress& progress);

// A list with an object for each row.
void write_json_rows(const Table& table, OutputFile& file, Progress& progress);

}  // namespace npuprof::inline write
