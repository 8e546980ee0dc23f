#include "read/input/input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "read/capture/folders.h"
#include "read/import/recognise.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

// The folder of the capture or the framework that an export was written into.
fs::path folder_of_recording(const fs::path& path) {
  fs::path folder =
      fs::absolute(is_folder(path) ? path / "" : path).lexically_normal().parent_path();
  if (is_folder_of_results(folder)) folder = folder.parent_path();
  return device_number(folder.filename().native()) ? folder.parent_path() : folder;
}

// The vendor's tools leave a capture's metadata when they clear its raw data.
Identity identify_cleared_capture(const fs::path& folder) {
  std::vector<fs::path> candidates = entries_if_few(folder);
  std::erase_if(candidates, [](const fs::path& entry) {
    return !entry.filename().native().starts_with("PROF_");
  });
  const bool is_frameworks = candidates.size() == 1 && !framework_info_file(folder).empty();
  const fs::path& capture = is_frameworks ? candidates.front() : folder;
  try {
    if (is_frameworks || folder.filename().native().starts_with("PROF_"))
      return identify(Found{capture});
  } catch (const InputError&) {
    // An export needs none of it.
  }
  return {};
}

}  // namespace

Identity identify(const Input& input) {
  try {
    if (input.raw) return identify(*input.raw);
  } catch (const InputError&) {
    return {};
  }
  const fs::path folder = folder_of_recording(input.path);
  const std::optional<Origin>& origin = input.exported.origin;
  Identity identity = origin ? origin->identity : identify_cleared_capture(folder);
  if (origin) identity.options = identify_cleared_capture(folder).options;
  add_framework_identity(folder, identity);
  add_export_identity(input.exported, identity);
  return identity;
}

Fingerprint fingerprint_of(const Input& input) {
  std::vector<std::string> lines;
  Fingerprint print;
  const auto add = [&](const fs::path& file) {
    std::error_code error;
    const uintmax_t bytes = fs::file_size(file, error);
    if (error) return;
    print.bytes += bytes;
    lines.push_back(fmt::format("{} {} {}\n", fs::absolute(file).lexically_normal().native(), bytes,
                                fs::last_write_time(file, error).time_since_epoch().count()));
  };
  std::error_code error;
  add(input.path);
  // What an export in place adds to raw data changes nothing.
  for (fs::recursive_directory_iterator entry(input.path, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (input.raw && (is_folder_of_results(path) || path.extension() == ".db" ||
                      path.filename() == kManifestName)) {
      entry.disable_recursion_pending();
    } else {
      add(path);
    }
  }
  std::ranges::sort(lines);
  for (const std::string& line : lines)
    print.hash = print.hash * 31 + std::hash<std::string>()(line);
  return print;
}

}  // namespace npuprof::inline read
