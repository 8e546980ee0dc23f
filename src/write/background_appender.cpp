#include "write/background_appender.h"

#include <utility>

namespace npuprof {
namespace {

// Enough to write through a time slice in which nothing is formatted.
constexpr size_t kBuffers = 16;

}  // namespace

BackgroundAppender::BackgroundAppender(OutputFile& file) {
  for (size_t count = 0; count < kBuffers; ++count) spare_.push(Buffer());
  writing_ = std::async(std::launch::async, [this, &file] { write_until_end(file); });
}

BackgroundAppender::~BackgroundAppender() {
  full_.push(std::nullopt);
  writing_.wait();
}

void BackgroundAppender::append(Buffer& bytes) {
  std::optional<Buffer> spare;
  spare_.pop(spare);
  if (!spare) {
    spare_.push(std::nullopt);
    return writing_.get();
  }
  full_.push(std::exchange(bytes, std::move(*spare)));
}

void BackgroundAppender::finish() {
  full_.push(std::nullopt);
  writing_.get();
}

void BackgroundAppender::write_until_end(OutputFile& file) {
  try {
    std::optional<Buffer> bytes;
    for (full_.pop(bytes); bytes; full_.pop(bytes)) {
      file.append(bytes->view());
      spare_.push(std::move(bytes));
    }
  } catch (...) {
    spare_.push(std::nullopt);
    throw;
  }
}

}  // namespace npuprof
