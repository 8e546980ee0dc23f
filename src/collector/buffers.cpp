#include "collector/buffers.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "layout/record.h"

namespace npuprof::collector {

thread_local constinit ThreadBuffer thread_buffer{};
std::atomic<uint64_t> events_without_room, oversized_events;

namespace {

enum class State : uint8_t { kFree, kClaimed, kOpen, kFull };

// A cache line each, as its thread writes here with every event.
struct alignas(64) Chunk {
  std::atomic<uint32_t> committed;
  uint32_t consumed, thread;
  uint64_t sequence;
};

std::array<std::atomic<State>, kChunks> states;
std::array<Chunk, kChunks> chunks;
std::atomic<size_t> chunks_in_use;
std::atomic<uint64_t> next_sequence;
std::atomic<char*> pool;
pthread_key_t exit_key;

void hand_in(ThreadBuffer& buffer) {
  if (buffer.capacity == 0) return;
  buffer.used = buffer.capacity = 0;
  states[buffer.chunk].store(State::kFull, std::memory_order_release);
}

// The lowest free chunk is the likeliest to be in memory already.
bool claim(uint32_t& index) {
  if (chunks_in_use.load(std::memory_order_relaxed) >= kChunks) return false;
  for (index = 0; index < kChunks; ++index) {
    State expected = State::kFree;
    if (states[index].load(std::memory_order_relaxed) == State::kFree &&
        states[index].compare_exchange_strong(expected, State::kClaimed)) {
      ++chunks_in_use;
      return true;
    }
  }
  return false;
}

void drain_chunk(size_t index, const TakeEntry& take) {
  Chunk& chunk = chunks[index];
  const bool is_full = states[index].load(std::memory_order_acquire) == State::kFull;
  const uint32_t end = chunk.committed.load(std::memory_order_acquire);
  const char* start = pool + index * kChunkBytes;
  while (chunk.consumed < end) {
    const char* place = start + chunk.consumed;
    const auto header = load<EntryHeader>(reinterpret_cast<const std::byte*>(place));
    chunk.consumed += padded(header.bytes);
    take(chunk.thread, header, {place + sizeof header, header.bytes});
  }
  if (!is_full) return;
  --chunks_in_use;
  states[index].store(State::kFree, std::memory_order_release);
}

}  // namespace

uint32_t thread_id() noexcept {
  uint32_t& id = thread_buffer.thread;
  if (id == 0) id = static_cast<uint32_t>(syscall(SYS_gettid));
  return id;
}

bool take_chunk(ThreadBuffer& buffer) noexcept {
  hand_in(buffer);
  char* const memory = pool.load(std::memory_order_acquire);
  if (memory == nullptr || !claim(buffer.chunk)) {
    ++events_without_room;
    return false;
  }
  Chunk& chunk = chunks[buffer.chunk];
  chunk.committed.store(0, std::memory_order_relaxed);
  chunk.consumed = 0;
  chunk.thread = thread_id();
  chunk.sequence = next_sequence++;
  states[buffer.chunk].store(State::kOpen, std::memory_order_release);
  buffer.start = memory + buffer.chunk * kChunkBytes;
  buffer.committed = &chunk.committed;
  buffer.capacity = kChunkBytes;
  pthread_setspecific(exit_key, &buffer);
  return true;
}

void prepare_buffers() {
  if (pool == nullptr) {
    void* memory = mmap(nullptr, kChunks * kChunkBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw Error("the buffers cannot be mapped: " + describe_errno(errno));
    const auto at_thread_exit = [](void* buffer) { hand_in(*static_cast<ThreadBuffer*>(buffer)); };
    if (const int code = pthread_key_create(&exit_key, at_thread_exit); code != 0) {
      munmap(memory, kChunks * kChunkBytes);
      throw Error("the end of a thread cannot be detected: " + describe_errno(code));
    }
    pool = static_cast<char*>(memory);
  }
  drain_buffers([](uint32_t /*thread*/, EntryHeader /*header*/, std::string_view /*bytes*/) {});
  events_without_room = oversized_events = 0;
}

void drain_buffers(const TakeEntry& take) {
  // A chunk that is taken during the scan waits for the next, so that it cannot overtake another.
  const uint64_t horizon = next_sequence;
  std::vector<std::pair<uint64_t, size_t>> order;
  for (size_t index = 0; index < kChunks; ++index) {
    if (states[index].load(std::memory_order_acquire) < State::kOpen) continue;
    if (chunks[index].sequence < horizon) order.emplace_back(chunks[index].sequence, index);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [sequence, index] : order) drain_chunk(index, take);
}

void reset_buffers_after_fork() noexcept {
  for (std::atomic<State>& state : states) state.store(State::kFree, std::memory_order_relaxed);
  chunks_in_use = events_without_room = oversized_events = 0;
  thread_buffer = {};
}

}  // namespace npuprof::collector
