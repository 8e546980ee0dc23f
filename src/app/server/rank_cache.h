// The inputs, of which as many are open as the memory budget allows.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "app/server/open_rank.h"
#include "base/threads.h"
#include "read/input/runs.h"

namespace npuprof::inline app::server {

class RankCache {
 public:
  // A job is one run. Inputs are numbered through all jobs. The thread that loads them
  // is one caller of `pool`.
  RankCache(std::vector<Run> jobs, uint64_t budget_bytes, ThreadPool& pool);
  RankCache(const RankCache&) = delete;
  RankCache& operator=(const RankCache&) = delete;
  ~RankCache();

  const std::vector<Run>& jobs() const { return jobs_; }
  size_t size() const { return entries_.size(); }
  const Input& input(size_t input) const { return *entries_[input].input; }
  size_t job_of(size_t input) const { return entries_[input].job; }

  // Returns at once; inputs load one after another, and those used longest ago make room. `part` is
  // "steps:A-B", "time:A-B" in seconds, "all" even beyond the budget, or empty for whatever is open
  // already and otherwise all that fits. Throws a UsageError for a part that the input cannot have.
  void open(size_t input, const std::string& part);
  // Returns null unless the input is open, with that part if one is given: another page may have
  // changed it. The rank lives on for as long as it is held.
  std::shared_ptr<OpenRank> find(size_t input, std::optional<std::string_view> part = {});
  std::string status_json(size_t input, Language language) const;
  // Counts the largest input against the budget while `read` reads them in turn. Throws an
  // InputError if that is too large.
  void with_room_for(std::span<const Input> inputs, const std::function<void()>& read);

 private:
  struct Entry {
    const Input* input;
    size_t job;
    // Listed once a part has to be chosen.
    std::optional<std::set<uint32_t>> marked_steps = {};
  };
  enum class State : uint8_t { kClosed, kLoading, kOpen, kTooLarge, kFailed };
  struct Slot {
    State state = State::kClosed;
    std::string part;
    Phrase error;
    std::shared_ptr<OpenRank> rank;
    std::shared_ptr<Progress> progress;
    uint64_t raw_bytes = 0;
    uint64_t needed_bytes = 0;  // For the part that was asked for.
    uint64_t last_use = 0;
    uint64_t version = 0;  // Changes whenever other data is asked for.
  };

  void list_steps(Entry& entry);
  void work();
  void load(size_t input, std::unique_lock<std::mutex>& lock);
  void reserve(uint64_t bytes);
  uint64_t used_bytes() const;

  const std::vector<Run> jobs_;
  std::vector<Entry> entries_;
  const uint64_t budget_bytes_;
  ThreadPool& pool_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Slot> slots_;
  std::deque<size_t> queue_;
  uint64_t uses_ = 0;
  uint64_t reserved_bytes_ = 0;  // For what is being read.
  bool is_done_ = false;
  std::thread worker_;  // If it could not be started, `open` loads the input itself.
};

}  // namespace npuprof::inline app::server
