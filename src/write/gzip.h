// One gzip stream, from parts that were compressed on their own and so in parallel. Not every
// viewer reads on after the first of several streams.
#pragma once

#include <cstdint>
#include <string_view>

#include "write/buffer.h"
#include "write/output_file.h"

namespace npuprof::inline write {

struct GzipPart {
  void compress(std::string_view text);

  Buffer deflated;
  uint32_t checksum = 0;
  size_t text_bytes = 0;
};

class GzipStream {
 public:
  explicit GzipStream(OutputFile& file);

  void append(const GzipPart& part);
  void append(std::string_view text);
  void finish();

 private:
  OutputFile& file_;
  uint32_t checksum_ = 0;
  uint64_t text_bytes_ = 0;
};

}  // namespace npuprof::inline write
