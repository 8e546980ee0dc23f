#include "write/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>

namespace npuprof::inline write {

void GzipPart::compress(std::string_view text) {
  constexpr int kWithoutHeader = -MAX_WBITS;
  constexpr uInt kPieceBytes = 1U << 17;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithoutHeader, 8, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  checksum = static_cast<uint32_t>(crc32(0, stream.next_in, stream.avail_in));
  text_bytes = text.size();
  deflated.clear();
  while (stream.avail_out == 0) {
    stream.next_out = reinterpret_cast<Bytef*>(deflated.make_room(kPieceBytes));
    stream.avail_out = kPieceBytes;
    deflate(&stream, Z_SYNC_FLUSH);  // It ends on a whole byte, so that any part can follow.
    deflated.advance_to(reinterpret_cast<char*>(stream.next_out));
  }
  deflateEnd(&stream);
}

GzipStream::GzipStream(OutputFile& file) : file_(file) {
  // RFC 1952: deflate, no name, no time, made on Unix.
  file_.append({"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10});
}

void GzipStream::append(const GzipPart& part) {
  file_.append(part.deflated.view());
  checksum_ = static_cast<uint32_t>(
      crc32_combine(checksum_, part.checksum, static_cast<z_off_t>(part.text_bytes)));
  text_bytes_ += part.text_bytes;
}

void GzipStream::append(std::string_view text) {
  GzipPart part;
  part.compress(text);
  append(part);
}

void GzipStream::finish() {
  file_.append({"\x03\0", 2});  // An empty last block.
  const std::array<uint32_t, 2> trailer = {checksum_, static_cast<uint32_t>(text_bytes_)};
  file_.append({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
}

}  // namespace npuprof::inline write
