#include "read/import/file_reader.h"

#include <zlib.h>

#include <memory>

#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kLargestWholeFile = size_t{2} << 30;
constexpr size_t kBlockBytes = size_t{1} << 18;
// Gzip can reach a thousand. A small file may grow by any factor.
constexpr z_off_t kMaxExpansion = 250, kFreeExpansionBytes = z_off_t{16} << 20;

void require_whole_size(uintmax_t bytes) {
  if (bytes > kLargestWholeFile) throw InputError(say("is over the 2 GiB limit for such a file"));
}

}  // namespace

ByteSource open_unzipped(const std::filesystem::path& path) {
  open_file(path);  // It names the cause, and refuses a pipe.
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rbe"), gzclose);
  return [file](std::span<std::byte> buffer) {
    const size_t count = gzfread(buffer.data(), 1, buffer.size(), file.get());
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (count == 0 && status != Z_OK) {
      throw InputError(status == Z_ERRNO ? say("cannot be read: {}", describe_errno(errno))
                                         : say("is a damaged or cut gzip file"));
    }
    if (gztell(file.get()) > kFreeExpansionBytes + kMaxExpansion * gzoffset(file.get())) {
      throw InputError(
          say("unzips to over 250 times its size, which is the limit; if that is right, unzip it "
              "yourself"));
    }
    return count;
  };
}

std::string read_unzipped(const std::filesystem::path& path) {
  const ByteSource source = open_unzipped(path);
  const uintmax_t stored_bytes = std::filesystem::file_size(path);
  require_whole_size(stored_bytes);
  try {
    std::string bytes;
    bytes.reserve(stored_bytes + kBlockBytes);
    for (size_t count = 1; count > 0; require_whole_size(bytes.size())) {
      const size_t filled = bytes.size();
      bytes.resize(filled + kBlockBytes);
      count = source(std::as_writable_bytes(std::span(bytes).subspan(filled)));
      bytes.resize(filled + count);
    }
    return bytes;
  } catch (const std::bad_alloc&) {
    throw InputError(say("does not fit in memory"));
  }
}

}  // namespace npuprof::inline read
