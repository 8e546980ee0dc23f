#include "read/capture/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kSmallFileLimit = size_t{16} << 20;

[[noreturn]] void fail_to_read() {
  throw InputError(say("cannot be read: {}", describe_errno(errno)));
}

}  // namespace

ByteSource open_file(const std::filesystem::path& path) {
  // Without O_NONBLOCK, a named pipe in a file's place would hang the open.
  auto file = std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file->is_open() || fstat(file->number(), &status) != 0) fail_to_read();
  if (!S_ISREG(status.st_mode)) throw InputError(say("is not a regular file"));
  return [file](std::span<std::byte> buffer) {
    size_t filled = 0;
    while (filled < buffer.size()) {
      const ssize_t count = ::read(file->number(), buffer.data() + filled, buffer.size() - filled);
      if (count == 0) break;
      if (count > 0) {
        filled += static_cast<size_t>(count);
      } else if (errno != EINTR) {
        fail_to_read();
      }
    }
    return filled;
  };
}

std::string read_small_file(const std::filesystem::path& path) {
  const ByteSource source = open_file(path);
  std::string text;
  std::array<char, 4096> block{};
  for (size_t count = block.size(); count == block.size();) {
    count = source(std::as_writable_bytes(std::span(block)));
    text.append(block.data(), count);
    if (text.size() > kSmallFileLimit)
      throw InputError(say("is over the 16 MiB limit for metadata"));
  }
  return text;
}

}  // namespace npuprof::inline read
