// Users rename files, and servers name their traces as they like. These look at a file's start.
#pragma once

#include <filesystem>
#include <string_view>

#include "capture/identity.h"
#include "import/export_files.h"

namespace npuprof {

// Whether it is a timeline, a table of kernels or a profiler's database. The extension is in lower
// case, without a ".gz".
bool holds_profile(const std::filesystem::path& file, std::string_view extension);

// Adds what the files say of themselves, where it is not known yet. Damage adds nothing; reading
// the recording reports it.
void add_export_identity(const ExportFiles& files, Identity& identity);

// Reads the file until it finds the word. Throws an InputError with the cause.
bool file_mentions(const std::filesystem::path& file, std::string_view word);

}  // namespace npuprof
