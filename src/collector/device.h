#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "collector/channels.h"
#include "collector/journal.h"
#include "collector/ring_reader.h"
#include "collector/streams.h"

namespace npuprof::collector {

// The running channels of one device.
class Device {
 public:
  // Starts what the options need, and tells the journal of all that cannot be had.
  Device(uint32_t id, const Options& options, Journal& journal);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() { stop_watching(); }

  uint32_t id() const { return id_; }
  bool has_channels() const { return !running().empty() || watcher_.joinable(); }
  void flush() const;
  void stop();
  // For the writer's thread. The last read also gives what is left of a record.
  void read(Streams& streams, bool is_last);

 private:
  // Starts the awaited channels that are among the offered ones.
  void start_offered(const std::set<uint32_t>& offered);
  void start(const ChannelPlan& plan);
  void watch_for_late_channels();
  void stop_watching();
  void note_absence(const ChannelPlan& plan);
  std::vector<ChannelPlan> running() const;
  std::string describe(const ChannelPlan& plan) const;

  const uint32_t id_;
  Journal& journal_;
  RingReader reader_;
  std::vector<ChannelPlan> awaited_;  // Only the watcher uses these while it runs.

  mutable std::mutex mutex_;  // For the next three.
  std::condition_variable wake_;
  std::vector<ChannelPlan> running_;
  bool is_stopping_ = false;
  std::thread watcher_;
};

}  // namespace npuprof::collector
