#pragma once

#include <span>

#include "base/progress.h"
#include "model/table.h"
#include "write/output_file.h"

namespace npuprof::inline write {

// Writes a new SQLite database. Progress counts rows.
//
// Inserts through the library would take most of an export's time, on one thread. Our rows come in
// key order, so this fills b-tree pages directly, on all threads, as sqlite.org/fileformat2.html
// describes them.
void write_database(std::span<const Table> tables, OutputFile& file, Progress& progress);

}  // namespace npuprof::inline write
