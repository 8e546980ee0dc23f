#pragma once

#include <memory>

#include "read/import/export_files.h"
#include "read/import/rows.h"

namespace npuprof::inline read {

// The rows of a file's slices, as the vendor writes them or a spreadsheet saves them: with commas,
// semicolons or tabs, and perhaps a title and empty rows. Throws an InputError with the cause.
std::unique_ptr<Rows> open_csv(ExportFiles::Paths slices);

}  // namespace npuprof::inline read
