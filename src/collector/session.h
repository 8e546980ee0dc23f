// One recording. Its thread, the writer, owns all that is not marked otherwise; the job's threads
// reach it through the buffers and through tasks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <thread>

#include "collector/device.h"
#include "collector/encoder.h"
#include "collector/flight_memory.h"
#include "collector/host_sampler.h"
#include "collector/own_thread.h"
#include "collector/subscribers.h"

namespace npuprof::collector {

// What a signal handler may ask of the writer, which looks here in each round.
struct Requests {
  std::atomic<bool> dump, slow_step, exit;
  std::atomic<int> writing_process;  // 0 while no writer runs.
  std::atomic<int64_t> slow_step_ns, step_begin_ns;
  std::atomic<uint64_t> lost_events;
};
extern Requests requests;

class Session {
 public:
  explicit Session(Options options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  // Stops the devices, and ends the capture.
  ~Session();

  const Options& options() const { return options_; }
  // The capture; for a flight recorder, the folder of its dumps.
  const std::string& path() const { return files_ ? files_->path() : options_.output; }
  void open_device(uint32_t id);
  void close_device(uint32_t id);
  bool has_device(uint32_t id) const { return open_devices_.contains(id); }
  // Has the driver hand over what it holds back.
  void flush_device(uint32_t id);
  void subscribe(uint32_t model, Subscribers::Subscriber subscriber);
  // Once it returns, all of the model's runs so far have been delivered.
  void unsubscribe(uint32_t model);
  // From now on, events are kept.
  void end_warmup();
  void flush();
  std::string dump();

 private:
  void post(std::function<void()> task);
  void post_and_wait(const std::function<void()>& task);
  void run();
  void collect();
  void store();
  std::string write_dump();
  void dump_if_asked();
  void end_capture();

  const Options options_;
  Journal journal_;
  std::vector<Folder> folders_;  // The host's is first.
  // The records go to one of these three.
  std::optional<CaptureFiles> files_;
  std::optional<FlightMemory> flight_;
  std::optional<Subscribers> subscribers_;
  Streams streams_;
  Encoder encoder_{streams_};
  HostSampler sampler_;
  std::vector<std::shared_ptr<Device>> read_devices_;
  int64_t next_slow_dump_ns_ = 0;
  bool is_warming_up_ = options_.begins_with_warmup;
  bool is_finished_ = false;
  bool has_ended_ = false;  // The capture has, and the process is about to.

  std::map<uint32_t, std::shared_ptr<Device>> open_devices_;  // The caller's.

  std::mutex mutex_;  // For the tasks.
  std::condition_variable wake_;
  std::vector<std::function<void()>> tasks_;
  std::thread writer_;
};

}  // namespace npuprof::collector
