// Empties the driver's rings of one device into memory.
//
// The driver keeps a ring of 4 MiB for each channel. If it is not read in time, it overwrites what
// is there and tells nobody. So the rings have a thread of their own, which never touches a file,
// not even standard error. The session's writer takes the bytes from here when the disk lets it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace npuprof::collector {

class RingReader {
 public:
  // What a channel has given since it was last asked.
  struct Harvest {
    std::string bytes;  // Whole records.
    uint64_t dropped_bytes = 0;
    bool may_have_overrun = false;
  };

  explicit RingReader(uint32_t device);
  RingReader(const RingReader&) = delete;
  RingReader& operator=(const RingReader&) = delete;
  ~RingReader();

  void add(uint32_t channel, size_t record_bytes);
  // By channel. The last call also gives what is left of a record.
  std::map<uint32_t, Harvest> take(bool is_last);

 private:
  struct Ring {
    size_t record_bytes;
    int64_t read_ns, window_begin_ns;
    Harvest harvest = {};
    std::string partial_record = {};
    uint64_t window_bytes = 0;
    double peak_bytes_per_ns = 0;
    // The longest time between two reads, of which the second found data, in this window of the
    // rate and in the one before.
    int64_t longest_pause_ns = 0, earlier_pause_ns = 0;
  };

  void run();
  void read_all();
  void keep(Ring& ring, std::string_view bytes);
  static void judge_pace(uint32_t channel, Ring& ring, uint64_t bytes);

  const uint32_t device_;
  std::mutex mutex_;  // For all that follows.
  std::condition_variable wake_;
  std::map<uint32_t, Ring> rings_;
  std::string block_;
  size_t waiting_bytes_ = 0;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace npuprof::collector
