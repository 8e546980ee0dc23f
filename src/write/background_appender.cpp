#include "write/background_appender.h"

#include <memory>
#include <utility>

#include "base/threads.h"

namespace npuprof::inline write {
namespace {

// Enough to write through a time slice in which nothing is formatted.
constexpr size_t kBuffers = 16;

}  // namespace

BackgroundAppender::BackgroundAppender(OutputFile& file) : file_(file) {
  for (size_t count = 0; count < kBuffers; ++count) spare_.push(Buffer());
  const auto task = std::make_shared<std::packaged_task<void()>>([this] { write_until_end(); });
  writing_ = task->get_future();
  writer_ = try_start_thread([task] { (*task)(); });
}

BackgroundAppender::~BackgroundAppender() {
  full_.push(std::nullopt);
  if (writer_.joinable()) writer_.join();
}

void BackgroundAppender::append(Buffer& bytes) {
  if (!writer_.joinable()) return file_.append(bytes.view());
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
  if (writer_.joinable()) writing_.get();
}

void BackgroundAppender::write_until_end() {
  try {
    std::optional<Buffer> bytes;
    for (full_.pop(bytes); bytes; full_.pop(bytes)) {
      file_.append(bytes->view());
      spare_.push(std::move(bytes));
    }
  } catch (...) {
    spare_.push(std::nullopt);
    throw;
  }
}

}  // namespace npuprof::inline write
