// Users rename files, and servers name their traces as they like. These look at a file's start.
#pragma once

#include <filesystem>
#include <string_view>

#include "read/capture/identity.h"
#include "read/import/export_files.h"

namespace npuprof::inline read {

// One kind of file that holds a recording. recognise.cpp has the table of them.
struct FileFormat {
  std::string_view extension;                             // In lower case, without a ".gz".
  bool (*is_profile)(const std::filesystem::path& file);  // It may throw an InputError.
  // The vendor's files are read together, so each is given its place among them. Any other format
  // has only `read`, which fills the trace and throws an InputError with the cause.
  void (*place)(const std::filesystem::path& file, ExportFiles& files);
  ExportFiles::ReadEvents read = nullptr;
};

// Null if no format has that extension.
const FileFormat* find_format(std::string_view extension);
// Whether the file's content is that of a format with that extension.
bool holds_profile(const std::filesystem::path& file, std::string_view extension);

// Adds what the files say of themselves, where it is not known yet. Damage adds nothing; reading
// the recording reports it.
void add_export_identity(const ExportFiles& files, Identity& identity);

// Reads the file until it finds the word. Throws an InputError with the cause.
bool file_mentions(const std::filesystem::path& file, std::string_view word);

}  // namespace npuprof::inline read
