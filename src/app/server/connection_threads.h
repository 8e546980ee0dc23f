#pragma once

#include <httplib.h>
#include <tbb/concurrent_queue.h>

#include <functional>
#include <thread>
#include <vector>

#include "base/threads.h"

namespace npuprof::inline app::server {

// Serves connections on as many threads as can be started. With none, the listening thread serves.
class ConnectionThreads : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(size_t wanted) {
    while (threads_.size() < wanted) {
      std::thread thread = try_start_thread([this] { serve_until_end(); });
      if (!thread.joinable()) break;
      threads_.push_back(std::move(thread));
    }
  }

  ~ConnectionThreads() override { ConnectionThreads::shutdown(); }

  size_t size() const { return threads_.size(); }

  void enqueue(std::function<void()> serve) override {
    threads_.empty() ? serve() : waiting_.push(std::move(serve));
  }

  void shutdown() override {
    for (size_t count = 0; count < threads_.size(); ++count) waiting_.push(nullptr);
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }

 private:
  void serve_until_end() {
    for (std::function<void()> serve; waiting_.pop(serve), serve;) serve();
  }

  // An empty function ends the thread that takes it.
  tbb::concurrent_bounded_queue<std::function<void()>> waiting_;
  std::vector<std::thread> threads_;
};

}  // namespace npuprof::inline app::server
