#pragma once

#include <tbb/concurrent_queue.h>

#include <future>
#include <optional>
#include <thread>

#include "write/buffer.h"
#include "write/output_file.h"

namespace npuprof::inline write {

// Appends on a thread of its own. The kernel takes a file's writes one at a time, so those of the
// largest file set the length of an export, and must not wait for their turn among other tasks.
// If that thread cannot be started, `append` writes by itself.
class BackgroundAppender {
 public:
  explicit BackgroundAppender(OutputFile& file);
  BackgroundAppender(const BackgroundAppender&) = delete;
  BackgroundAppender& operator=(const BackgroundAppender&) = delete;
  ~BackgroundAppender();

  // Takes the bytes, and leaves a used buffer in their place. Both throw what a write threw.
  void append(Buffer& bytes);
  void finish();

 private:
  void write_until_end();

  OutputFile& file_;
  // No buffer means the end, or on the way back, a failure.
  tbb::concurrent_bounded_queue<std::optional<Buffer>> full_, spare_;
  std::shared_future<void> writing_;
  std::thread writer_;
};

}  // namespace npuprof::inline write
