#include "export/earlier_results.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "read/capture/folders.h"

namespace npuprof::inline exporting {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWholeIsThere =
    "this export writes only a part, and the folder holds whole results";

std::string start_of(const fs::path& file) {
  std::string start(size_t{64} << 10, '\0');
  start.resize(std::ifstream(file).read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool is_csv_with_rows(const fs::path& file) {
  return file.extension() == ".csv" && std::ranges::count(start_of(file), '\n') > 1;
}

// A user may have a file of their own with a result's name, above all communication.json. The
// headings of an exported table always have a comma.
bool is_a_result(const fs::path& file) {
  if (!has_result_name(file)) return false;
  if (file.extension() == ".csv") {
    const std::string start = start_of(file);
    return start.empty() || start.find(',') < start.find('\n');
  }
  if (!file.filename().native().starts_with("communication") || file.extension() != ".json") {
    return true;
  }
  const std::string start = start_of(file);
  const auto has_key = [&](const char* key) { return start.find(key) != std::string::npos; };
  return start == "{}" || std::ranges::any_of(std::array{R"("p2p")", R"("Communication Time Info")",
                                                         R"("Transport Type")"},
                                              has_key);
}

class Judge {
 public:
  Judge(const Destination& destination, std::span<const ReplacedKind> replaced)
      : destination_(destination), now_(destination.origin), replaced_(replaced) {}

  std::vector<EarlierFile> judge() && {
    for (const fs::path& folder : destination_.folders) judge_listed(folder);
    std::vector<fs::path> unlisted;
    for (const fs::path& folder : destination_.folders) find_unlisted(folder, unlisted);
    judge_unlisted(unlisted);
    return std::move(files_);
  }

 private:
  const ReplacedKind* kind_of(const fs::path& folder, const std::string& name) const {
    const auto found = std::ranges::find_if(replaced_, [&](const ReplacedKind& each) {
      return each.kind.matches(name) && each.kind.folder == folder;
    });
    return found == replaced_.end() ? nullptr : &*found;
  }

  // Empty if this run has all that the earlier one had.
  std::string what_is_lost_since(const Origin& earlier) const {
    const SignatureMatch match = compare_signatures(earlier.signature, now_.signature);
    if (match.kind == SignatureMatch::kOther) {
      return fmt::format("the folder holds the results of another input ({} differs)",
                         match.source);
    }
    if (match.kind == SignatureMatch::kShrunk) {
      return fmt::format("the existing results were made from more input ({} is gone or shorter)",
                         match.source);
    }
    if (match.kind == SignatureMatch::kSame &&
        !std::ranges::includes(earlier.damage, now_.damage)) {
      return "the input has been damaged since the existing results were made";
    }
    return "";
  }

  void judge_listed(const fs::path& folder) {
    for (const ListedRun& run : read_manifest_if_sound(folder)) {
      const std::string lost = what_is_lost_since(run.origin);
      for (const ListedFile& file : run.files) {
        const fs::path path = folder / file.name;
        std::error_code error;
        const uintmax_t bytes = fs::file_size(path, error);
        if (error || !seen_.insert(path).second) continue;
        EarlierFile& earlier = files_.emplace_back(
            lost.empty() ? compare_extents(path, file, run.origin, kind_of(folder, file.name))
                         : EarlierFile{path, EarlierFile::kInTheWay, lost, true});
        // Viewers add their own tables to a database, which they can do again.
        const bool is_edited = bytes != file.bytes && path.extension() != ".db";
        if (is_edited && earlier.fate != EarlierFile::kStays && earlier.cause.empty()) {
          earlier = {path, EarlierFile::kInTheWay, "results were changed after they were written"};
        }
      }
    }
  }

  EarlierFile compare_extents(const fs::path& path, const ListedFile& file, const Origin& origin,
                              const ReplacedKind* replaced) const {
    if (file.role != ListedFile::kMetadata && origin.window != now_.window) {
      if (origin.window.empty() && origin.keys.empty())
        return {path, EarlierFile::kInTheWay, kWholeIsThere};
      return {path, replaced != nullptr ? EarlierFile::kReplaced : EarlierFile::kOtherPart};
    }
    if (replaced == nullptr) return {path};
    if (describe_part(origin, file.role).empty() && replaced->kind.role == ListedFile::kSomeKeys) {
      if (!replaced->has_content) return {path};
      return {path, EarlierFile::kInTheWay, kWholeIsThere};
    }
    return {path, EarlierFile::kReplaced};
  }

  void find_unlisted(const fs::path& folder, std::vector<fs::path>& results) {
    for (const ReplacedKind& each : replaced_) {
      const fs::path path = folder / each.kind.stem;
      if (each.kind.role == ListedFile::kMetadata && each.kind.folder == folder &&
          fs::exists(path) && seen_.insert(path).second) {
        files_.push_back(
            {path, EarlierFile::kInTheWayUnlessSame, "the folder holds other metadata"});
      }
    }
    for (const fs::path& path : sorted_entries(folder)) {
      if (is_folder(path) || !seen_.insert(path).second) continue;
      const ReplacedKind* replaced = kind_of(folder, path.filename());
      if (is_a_result(path) || (replaced != nullptr && !has_result_name(path))) {
        results.push_back(path);
      } else if (replaced != nullptr && replaced->has_content) {
        files_.push_back(
            {path, EarlierFile::kInTheWay, "a file of another kind has the same name"});
      }
    }
  }

  void judge_unlisted(const std::vector<fs::path>& results) {
    if (results.empty()) return;
    std::string doubt = kWholeIsThere;
    if (now_.window.empty()) doubt = doubt_about(results);
    for (const fs::path& path : results) {
      const ReplacedKind* replaced = kind_of(path.parent_path(), path.filename());
      const bool is_written = replaced != nullptr && replaced->has_content;
      if (!doubt.empty()) {
        files_.push_back({path,
                          is_written ? EarlierFile::kInTheWayUnlessSame : EarlierFile::kInTheWay,
                          doubt, now_.window.empty()});
      } else if (replaced != nullptr && replaced->kind.role == ListedFile::kSomeKeys) {
        if (is_written) files_.push_back({path, EarlierFile::kInTheWay, kWholeIsThere});
      } else if (is_written) {
        files_.push_back({path, EarlierFile::kReplaced});
      }
    }
  }

  std::string doubt_about(const std::vector<fs::path>& results) const {
    if (!now_.damage.empty()) return "the input is damaged, so the existing results may hold more";
    for (const fs::path& path : results) {
      const ReplacedKind* replaced = kind_of(path.parent_path(), path.filename());
      if (replaced != nullptr && !replaced->has_content && is_csv_with_rows(path)) {
        return fmt::format("the input has no rows for {}, so the existing results hold more",
                           path.filename().native());
      }
    }
    return destination_.doubt_about_unlisted ? destination_.doubt_about_unlisted(results) : "";
  }

  const Destination& destination_;
  const Origin& now_;
  std::span<const ReplacedKind> replaced_;
  std::set<fs::path> seen_;
  std::vector<EarlierFile> files_;
};

}  // namespace

std::vector<EarlierFile> judge_earlier_files(const Destination& destination,
                                             std::span<const ReplacedKind> replaced) {
  return Judge(destination, replaced).judge();
}

}  // namespace npuprof::inline exporting
