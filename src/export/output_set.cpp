#include "export/output_set.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "base/take.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr size_t kStampDigits = 14;

bool is_of_kind(std::string_view name, const FileKind& kind) {
  if (!take_prefix(name, kind.stem)) return false;
  if (!kind.has_stamp) return name == kind.extension;
  if (take_prefix(name, "_slice_") && take_digits(name).empty()) return false;
  return take_prefix(name, "_") && take_digits(name).size() == kStampDigits &&
         name == kind.extension;
}

}  // namespace

OutputSet::OutputSet()
    : stamp_(fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(std::time(nullptr)))) {}

void OutputSet::replace_both_forms(FileKind plain) {
  replace(plain);
  plain.extension += ".gz";
  replace(std::move(plain));
}

OutputFile& OutputSet::add(const FileKind& kind, std::optional<size_t> slice) {
  std::error_code error;
  fs::create_directories(kind.folder, error);
  if (error) {
    throw Error(fmt::format("{}: cannot be created: {}", kind.folder.native(), error.message()));
  }
  if (!kind.has_stamp) return files_.emplace_back(kind.folder / (kind.stem + kind.extension));
  const std::string part = slice ? fmt::format("_slice_{}", *slice) : "";
  return files_.emplace_back(kind.folder /
                             fmt::format("{}{}_{}{}", kind.stem, part, stamp_, kind.extension));
}

std::vector<fs::path> OutputSet::publish() {
  for (OutputFile& file : files_) file.finish();
  std::vector<fs::path> paths;
  for (OutputFile& file : files_) {
    file.publish();
    paths.push_back(file.path());
  }
  remove_earlier_files(paths);
  return paths;
}

void OutputSet::remove_earlier_files(const std::vector<fs::path>& kept) const {
  for (const FileKind& kind : replaced_) {
    std::error_code error;
    for (fs::directory_iterator entry(kind.folder, error), end; !error && entry != end;
         entry.increment(error)) {
      const fs::path& path = entry->path();
      const std::string name = path.filename();
      const bool is_earlier = is_of_kind(name, kind) || name.starts_with(OutputFile::kHiddenPrefix);
      if (!is_earlier || std::find(kept.begin(), kept.end(), path) != kept.end()) continue;
      if (OutputFile::is_in_use(path)) continue;
      if (unlink(path.c_str()) != 0 && errno != ENOENT) {
        const std::string cause = describe_errno(errno);
        throw Error(fmt::format("{}: is from an earlier export and cannot be removed: {}",
                                path.native(), cause));
      }
    }
  }
}

}  // namespace npuprof
