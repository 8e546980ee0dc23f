// The names of results.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "read/capture/manifest.h"

namespace npuprof::inline exporting {

// Files named STEM[_slice_N]_YYYYMMDDhhmmss.EXTENSION, as the vendor names them.
struct FileKind {
  std::filesystem::path folder;
  std::string stem;
  std::string extension;
  bool has_stamp = true;  // Otherwise STEM.EXTENSION.
  ListedFile::Role role = ListedFile::kAllKeys;

  std::string name(std::string_view stamp, std::optional<size_t> slice) const;
  bool matches(std::string_view name) const;
};

// Whether msprof, a framework's analyser or npuprof gives an export's files such a name.
bool has_result_name(const std::filesystem::path& file);

}  // namespace npuprof::inline exporting
