#include "collector/record/leftovers.h"

#include <fmt/core.h>

namespace npuprof::record {
namespace {

namespace fs = std::filesystem;

bool has_reports(const fs::path& capture) {
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(capture / "host" / "data", ignored)) {
    if (file.path().filename().native().starts_with("aging.")) return true;
  }
  return false;
}

}  // namespace

void remove_leftovers(const fs::path& folder, pid_t process, const std::set<fs::path>& earlier) {
  // The first capture of each program is number 1, and its time follows in the name.
  const std::string ending = fmt::format("_{:08}NPUPROF", process);
  std::set<fs::path> captures;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("PROF_000001_") && name.ends_with(ending) &&
        !earlier.contains(entry.path())) {
      captures.insert(entry.path());
    }
  }
  for (const fs::path& capture : captures) {
    const bool is_wrappers = capture != *captures.rbegin() && !has_reports(capture) &&
                             !fs::exists(capture / "host" / "end_info", ignored);
    if (is_wrappers) fs::remove_all(capture, ignored);
  }
}

}  // namespace npuprof::record
