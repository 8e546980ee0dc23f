#include "collector/files.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"
#include "collector/text.h"

namespace npuprof::collector {

std::string read_file(const std::string& path) {
  constexpr size_t kMaxBytes = 1 << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text;
  std::array<char, 4096> block;
  while (file.is_open() && text.size() < kMaxBytes) {
    const ssize_t count = read(file.number(), block.data(), block.size());
    if (count <= 0) break;
    text.append(block.data(), count);
  }
  return text;
}

void require_writable(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw UsageError(concat("output: ", folder, " cannot be written: ", error.message()));
}

int write_at(const std::string& path, uint64_t offset, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0640));
  if (!file.is_open()) return errno;
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(file.number(), bytes.data() + done, bytes.size() - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      const int code = count < 0 ? errno : EIO;
      [[maybe_unused]] const int cut = ftruncate(file.number(), static_cast<off_t>(offset));
      return code;
    }
    done += count;
  }
  return 0;
}

}  // namespace npuprof::collector
