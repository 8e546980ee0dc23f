// Tells a module that has just registered of the recording that is under way.
//
// That cannot be done on the thread that registers. The runtime registers while it boots, and its
// callback waits for the boot to end. So, as in CANN, the commands come from another thread. That
// thread holds none of our locks, since the callback may wait for a thread that calls us.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "collector/modules.h"

namespace npuprof::collector {

class LateCommands {
 public:
  void send(Modules modules, std::vector<MsprofCommandHandle> commands);
  // Waits until all of them are delivered, so that the next command cannot overtake them. A
  // callback may be waiting for the caller, so this gives up two seconds after the last `send`.
  void wait();
  // Whether `wait` would return at once.
  bool is_settled();

 private:
  std::mutex mutex_;
  std::condition_variable delivered_;
  size_t under_way_ = 0;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace npuprof::collector
