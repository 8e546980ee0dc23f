#include "write/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"

namespace npuprof {
namespace {

constexpr mode_t kMode = 0666;  // Less the user's umask.
constexpr const char* kOwnFiles = "/proc/self/fd";

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)),
      hidden_path_(path_.parent_path() /
                   fmt::format("{}{}-{}.tmp", kHiddenPrefix, getpid(), path_.filename().native())) {
  if (access(kOwnFiles, X_OK) == 0) {
    file_ = Descriptor(open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kMode));
  }
  unlink(hidden_path_.c_str());
  if (file_.is_open()) return;
  file_ = Descriptor(open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kMode));
  if (!file_.is_open()) fail();
  has_hidden_name_ = true;
}

OutputFile::~OutputFile() {
  if (has_hidden_name_) unlink(hidden_path_.c_str());
}

void OutputFile::fail() const {
  const std::string cause = describe_errno(errno);
  throw Error(fmt::format("{}: cannot be written: {}", path_.native(), cause));
}

void OutputFile::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) {
      if (errno != EINTR) fail();
      continue;
    }
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
  size_ = std::max(size_, offset);
}

void OutputFile::finish() {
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

}  // namespace npuprof
