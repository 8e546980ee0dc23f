#include "export/leftovers.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "export/file_kind.h"
#include "read/capture/folders.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

namespace fs = std::filesystem;

void remove_earlier_file(const fs::path& file) {
  if (unlink(file.c_str()) == 0 || errno == ENOENT) return;
  const std::string cause = describe_errno(errno);
  throw Error(
      fmt::format("{}: is from an earlier export and cannot be removed: {}", file.native(), cause));
}

void remove_stale_side_files(std::span<const fs::path> changing) {
  std::set<fs::path> folders_with_new_text;
  for (const fs::path& file : changing) {
    if (file.extension() == ".db") {
      // SQLite would apply the old file's log to the new one, and so corrupt it.
      for (const char* ending : {"-wal", "-shm", "-journal"}) {
        remove_earlier_file(file.string() + ending);
      }
    } else if ((file.extension() == ".json" || file.extension() == ".csv") &&
               has_result_name(file)) {
      folders_with_new_text.insert(file.parent_path());
    }
  }
  // Insight parses a folder's text results once, and then trusts its cache for that path.
  for (const fs::path& folder : folders_with_new_text) {
    for (const fs::path& entry : sorted_entries(folder)) {
      const std::string name = entry.filename();
      const size_t mark = name.find("mindstudio_insight_data");
      if (mark != std::string::npos && name.find(".db", mark) != std::string::npos) {
        remove_earlier_file(entry);
      }
    }
  }
}

void remove_abandoned_partial_files(const fs::path& folder) {
  for (const fs::path& entry : sorted_entries(folder)) {
    if (entry.filename().native().starts_with(OutputFile::kHiddenPrefix) &&
        !OutputFile::is_in_use(entry)) {
      remove_earlier_file(entry);
    }
  }
}

}  // namespace npuprof::inline exporting
