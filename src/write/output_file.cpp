#include "write/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/error.h"

namespace npuprof::inline write {
namespace {

constexpr mode_t kMode = 0666;  // Less the user's umask.
constexpr const char* kOwnFiles = "/proc/self/fd";
// Aligned writes into reserved blocks halve the kernel's work: it can use large folios, and need
// not account for each block. What is left of a chunk has to be copied, so the unit is small.
constexpr uint64_t kWriteUnit = 64 << 10;
constexpr uint64_t kMaxReservedAhead = 16 << 20;

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      hidden_path_(path_.parent_path() /
                   fmt::format("{}{}-{}.tmp", kHiddenPrefix, getpid(), path_.filename().native())) {
  if (access(kOwnFiles, X_OK) == 0) {
    file_ = Descriptor(open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kMode));
  }
  unlink(hidden_path_.c_str());
  if (!file_.is_open()) {
    file_ = Descriptor(open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kMode));
    if (!file_.is_open()) fail();
    has_hidden_name_ = true;
  }
  flock(file_.number(), LOCK_EX | LOCK_NB);
}

bool OutputFile::is_in_use(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file.is_open() && flock(file.number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

OutputFile::~OutputFile() {
  if (has_hidden_name_) unlink(hidden_path_.c_str());
}

void OutputFile::fail() const {
  const std::string cause = describe_errno(errno);
  throw Error(fmt::format("{}: cannot be written: {}", path_.native(), cause));
}

void OutputFile::append(std::string_view bytes) {
  const uint64_t aligned_end = (size() + bytes.size()) / kWriteUnit * kWriteUnit;
  if (aligned_end > size()) {
    const size_t count = aligned_end - size();
    if (aligned_end > reserved_) {
      const uint64_t end = aligned_end + std::min(aligned_end, kMaxReservedAhead);
      // Only a hint: the write says whether there is room.
      fallocate(file_.number(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(reserved_),
                static_cast<off_t>(end - reserved_));
      reserved_ = end;
    }
    write_held_and(bytes.substr(0, count));
    bytes.remove_prefix(count);
  }
  held_ += bytes;
}

void OutputFile::write_at(uint64_t offset, std::string_view bytes) {
  if (offset >= size()) {
    append(std::string(offset - size(), '\0'));
    return append(bytes);
  }
  write_held_and({});
  write_fully(offset, bytes);
  written_ = std::max(written_, offset + bytes.size());
}

void OutputFile::write_held_and(std::string_view more) {
  write_fully(written_, held_, more);
  written_ += held_.size() + more.size();
  held_.clear();
}

void OutputFile::write_fully(uint64_t offset, std::string_view first, std::string_view second) {
  while (first.size() + second.size() > 0) {
    const std::array<iovec, 2> parts = {{{const_cast<char*>(first.data()), first.size()},
                                         {const_cast<char*>(second.data()), second.size()}}};
    const ssize_t result = pwritev(file_.number(), parts.data(), 2, static_cast<off_t>(offset));
    if (result < 0 && errno != EINTR) fail();
    const auto count = static_cast<size_t>(std::max<ssize_t>(result, 0));
    const size_t of_first = std::min(count, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(count - of_first);
    offset += count;
  }
}

void OutputFile::finish() {
  write_held_and({});
  if (reserved_ > written_ && ftruncate(file_.number(), static_cast<off_t>(written_)) != 0) fail();
  // A network file system may report a full disk only on close.
  if (close(dup(file_.number())) != 0) fail();
  if (has_hidden_name_) return;
  const std::string own_name = fmt::format("{}/{}", kOwnFiles, file_.number());
  if (linkat(AT_FDCWD, own_name.c_str(), AT_FDCWD, hidden_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  has_hidden_name_ = true;
}

void OutputFile::publish() {
  if (std::rename(hidden_path_.c_str(), path_.c_str()) != 0) fail();
  has_hidden_name_ = false;
}

}  // namespace npuprof::inline write
