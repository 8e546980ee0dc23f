#include "collector/ring_reader.h"

#include <algorithm>
#include <utility>

#include "collector/channels.h"
#include "collector/clock.h"
#include "collector/driver.h"
#include "collector/own_thread.h"

namespace npuprof::collector {
namespace {

// A ring lasts this long at 800 MB/s.
constexpr std::chrono::milliseconds kReadPause(5);
constexpr size_t kBlockBytes = 2 << 20;
constexpr int kMaxReadsInRound = 64;  // So that one channel cannot starve the others.
// How much of one device's data may wait for the disk.
constexpr size_t kLongestBacklogBytes = 256 << 20;
// Data comes in bursts, so a channel's rate is measured over at least this long.
constexpr int64_t kRateWindowNs = 100'000'000;

// The first page of a ring holds its pointers.
constexpr double ring_bytes(uint32_t channel) {
  return (channel == kAiCpuChannel ? 8 << 20 : 4 << 20) - 4096;
}

}  // namespace

RingReader::RingReader(uint32_t device)
    : device_(device),
      block_(kBlockBytes, '\0'),
      thread_(start_own_thread("npuprof-reader", [this] { run(); })) {}

RingReader::~RingReader() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void RingReader::add(uint32_t channel, size_t record_bytes) {
  const std::lock_guard lock(mutex_);
  const int64_t now_ns = monotonic_ns();
  rings_.try_emplace(channel, Ring{record_bytes, now_ns, now_ns});
}

std::map<uint32_t, RingReader::Harvest> RingReader::take(bool is_last) {
  const std::lock_guard lock(mutex_);
  read_all();
  std::map<uint32_t, Harvest> harvests;
  for (auto& [channel, ring] : rings_) {
    if (is_last) ring.harvest.bytes += std::exchange(ring.partial_record, {});
    std::swap(harvests[channel], ring.harvest);
  }
  waiting_bytes_ = 0;
  return harvests;
}

void RingReader::run() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kReadPause, [this] { return is_ending_; })) read_all();
}

void RingReader::read_all() {
  for (auto& [channel, ring] : rings_) {
    uint64_t bytes = 0;
    for (int round = 0; round < kMaxReadsInRound; ++round) {
      const int count = driver().read(device_, channel, block_.data(), kBlockBytes);
      if (count <= 0) break;
      keep(ring, std::string_view(block_).substr(0, count));
      bytes += count;
    }
    judge_pace(channel, ring, bytes);
  }
}

void RingReader::keep(Ring& ring, std::string_view bytes) {
  std::string& unread = ring.partial_record.append(bytes);
  const size_t whole = unread.size() - unread.size() % ring.record_bytes;
  if (waiting_bytes_ + whole > kLongestBacklogBytes) {
    ring.harvest.dropped_bytes += whole;
  } else {
    ring.harvest.bytes.append(unread, 0, whole);
    waiting_bytes_ += whole;
  }
  unread.erase(0, whole);
}

// An overrun leaves no trace: the ring then only seems to hold less. So it is inferred, when the
// channel at its highest rate would have filled the ring during a pause between reads. The rate
// just after the pause counts too, since the traffic may have begun within it.
void RingReader::judge_pace(uint32_t channel, Ring& ring, uint64_t bytes) {
  const int64_t now_ns = monotonic_ns();
  const int64_t pause_ns = now_ns - std::exchange(ring.read_ns, now_ns);
  if (bytes > 0) ring.longest_pause_ns = std::max(ring.longest_pause_ns, pause_ns);
  ring.window_bytes += bytes;
  const int64_t window_ns = now_ns - ring.window_begin_ns;
  if (window_ns < kRateWindowNs) return;
  const double rate = static_cast<double>(ring.window_bytes) / static_cast<double>(window_ns);
  ring.peak_bytes_per_ns = std::max(ring.peak_bytes_per_ns, rate);
  const auto longest_ns =
      static_cast<double>(std::max(ring.longest_pause_ns, ring.earlier_pause_ns));
  if (ring.peak_bytes_per_ns * longest_ns >= ring_bytes(channel)) {
    ring.harvest.may_have_overrun = true;
  }
  ring.earlier_pause_ns = std::exchange(ring.longest_pause_ns, 0);
  ring.window_begin_ns = now_ns;
  ring.window_bytes = 0;
}

}  // namespace npuprof::collector
