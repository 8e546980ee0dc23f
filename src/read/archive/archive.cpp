#include "read/archive/archive.h"

#include <absl/strings/match.h>
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kFreeBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxExpansion = 500;
constexpr uint64_t kBytesOfAnyFile = 4096;  // So that endless empty files reach the limit too.
constexpr ptrdiff_t kDeepestMember = 64;
constexpr size_t kMaxLossesNamed = 20;
constexpr size_t kBlockBytes = size_t{1} << 20;

// libarchive gives names in the locale's encoding, and drops those that it cannot express.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(earlier_);
    if (own_ != nullptr) freelocale(own_);
  }

 private:
  locale_t own_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t earlier_ = uselocale(own_);
};

// As tar does, an absolute name is taken without its first slash.
std::optional<fs::path> name_inside(const char* name) {
  if (name == nullptr) return std::nullopt;
  const fs::path path = fs::path(name).relative_path();
  if (std::distance(path.begin(), path.end()) > kDeepestMember ||
      std::find(path.begin(), path.end(), "..") != path.end()) {
    return std::nullopt;
  }
  return path;
}

class Unpacker {
 public:
  Unpacker(const fs::path& archive, const fs::path& folder, Progress& progress)
      : archive_(archive), folder_(folder), progress_(progress), size_(fs::file_size(archive)) {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_filter_xz(reader_.get());
    archive_read_support_filter_bzip2(reader_.get());
    archive_read_support_format_tar(reader_.get());
    archive_read_support_format_zip(reader_.get());
    progress_.expect(size_);
  }

  std::vector<std::string> unpack() && {
    int status = archive_read_open_filename(reader_.get(), archive_.c_str(), kBlockBytes);
    for (archive_entry* member = nullptr; status != ARCHIVE_FATAL;) {
      status = archive_read_next_header(reader_.get(), &member);
      if (status == ARCHIVE_EOF) return std::move(losses_);
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) break;
      status = take(member);
    }
    if (written_ == 0) {
      throw InputError(say("{}: cannot be unpacked: {}", archive_.native(), cause()));
    }
    losses_.push_back(
        fmt::format("{}: {}; the rest of the archive is left out", archive_.native(), cause()));
    return std::move(losses_);
  }

 private:
  int take(archive_entry* member) {
    const auto declared = static_cast<uint64_t>(std::max<int64_t>(archive_entry_size(member), 0));
    unpacked_ += kBytesOfAnyFile;
    require_within_limit(unpacked_ + declared, size_);
    const char* original = archive_entry_hardlink(member);
    const bool is_folder = archive_entry_filetype(member) == AE_IFDIR;
    if (original == nullptr && !is_folder && archive_entry_filetype(member) != AE_IFREG) {
      return ARCHIVE_OK;
    }
    const char* typed = archive_entry_pathname(member);
    const std::optional<fs::path> name = name_inside(typed);
    if (!name || (original != nullptr && !name_inside(original))) {
      lose(typed != nullptr ? typed : "a member", "has no usable name inside the archive");
      return ARCHIVE_OK;
    }
    const fs::path path = folder_ / *name;
    std::error_code error;
    fs::create_directories(is_folder ? path : path.parent_path(), error);
    int status = ARCHIVE_OK;
    if (!error && !is_folder) {
      unlink(path.c_str());  // A later member replaces an earlier one, but not its links.
      if (original != nullptr) {
        fs::create_hard_link(folder_ / *name_inside(original), path, error);
      } else {
        status = copy_to(path, *name, error);
      }
    }
    if (error) fail_or_lose(*name, error);
    return status;
  }

  int copy_to(const fs::path& path, const fs::path& name, std::error_code& error) {
    const Descriptor file(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
    while (file.is_open()) {
      const la_ssize_t count = archive_read_data(reader_.get(), block_.data(), block_.size());
      if (count < 0 && count != ARCHIVE_FATAL) lose(name, cause());
      if (count <= 0) return static_cast<int>(count);
      count_bytes(static_cast<uint64_t>(count));
      errno = ENOSPC;  // What a short write means.
      if (::write(file.number(), block_.data(), static_cast<size_t>(count)) != count) break;
    }
    error.assign(errno, std::generic_category());
    return ARCHIVE_OK;
  }

  void count_bytes(uint64_t count) {
    written_ += count;
    unpacked_ += count;
    const auto position = static_cast<uint64_t>(archive_filter_bytes(reader_.get(), -1));
    progress_.advance(position - std::min(position, furthest_));
    furthest_ = std::max(furthest_, position);
    require_within_limit(unpacked_, furthest_);
  }

  void require_within_limit(uint64_t unpacked, uint64_t packed) const {
    if (unpacked <= kFreeBytes + kMaxExpansion * packed) return;
    throw InputError(say(
        "{}: unpacks to over {} times its size, which is the limit; if that is right, unpack it "
        "yourself",
        archive_.native(), kMaxExpansion));
  }

  void fail_or_lose(const fs::path& name, std::error_code error) {
    if (error.value() == ENOSPC || error.value() == EDQUOT || error.value() == EFBIG) {
      throw Error(fmt::format("{}: cannot be unpacked into {}: {}; set TMPDIR to another folder",
                              archive_.native(), folder_.parent_path().native(), error.message()));
    }
    lose(name, error.message());
  }

  void lose(const fs::path& name, const std::string& why) {
    if (losses_.size() > kMaxLossesNamed) return;
    losses_.push_back(losses_.size() == kMaxLossesNamed
                          ? archive_.native() + ": more files could not be unpacked"
                          : fmt::format("{}: {}: {}; that file is missing or may be wrong",
                                        archive_.native(), name.native(), why));
  }

  std::string cause() const {
    const char* text = archive_error_string(reader_.get());
    std::string words = text != nullptr ? text : "is damaged";
    return words.erase(words.find_last_not_of("\n .") + 1);
  }

  const fs::path& archive_;
  const fs::path& folder_;
  Progress& progress_;
  uint64_t size_, furthest_ = 0, unpacked_ = 0, written_ = 0;
  Utf8Locale locale_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  std::vector<char> block_ = std::vector<char>(kBlockBytes / 8);
  std::vector<std::string> losses_;
};

}  // namespace

std::string archive_stem(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  const std::string name = path.filename();
  for (const std::string ending :
       {".tar.gz", ".tgz", ".tar.zst", ".tzst", ".tar.xz", ".tar.bz2", ".tar", ".zip"}) {
    if (absl::EndsWithIgnoreCase(name, ending)) return name.substr(0, name.size() - ending.size());
  }
  return {};
}

UnpackedArchive::UnpackedArchive(const fs::path& archive, Progress& progress)
    : folder_(scratch_.path() / archive.filename()) {
  fs::create_directory(folder_);
  losses_ = Unpacker(archive, folder_, progress).unpack();
}

}  // namespace npuprof::inline read
