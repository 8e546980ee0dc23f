#include "app/server/rank_cache.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <malloc.h>

#include <array>
#include <cmath>

#include "app/answers/memory_budget.h"
#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/input/marked_steps.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

// From the start of recording to its end. It is 0 if the metadata does not say.
int64_t length_ns(const Input& input) {
  const std::optional<Interval>& session = input.identity.session;
  return session ? std::max<int64_t>(session->end_ns - session->start_ns, 0) : 0;
}

std::string ranges_json(const std::set<uint32_t>& steps) {
  return json_list(
      consecutive_runs(std::vector(steps.begin(), steps.end())),
      [](const auto& range) { return fmt::format("[{}, {}]", range.first, range.second); });
}

// A part takes memory by its share of the recording's time.
uint64_t memory_for_part(const Input& input, uint64_t bytes, int64_t part_ns) {
  constexpr double kLeastShare = 0.02;
  const double share = length_ns(input) > 0
                           ? static_cast<double>(part_ns) / static_cast<double>(length_ns(input))
                           : 1;
  return static_cast<uint64_t>(static_cast<double>(memory_for(input, bytes)) *
                               std::clamp(share, kLeastShare, 1.0));
}

LoadOptions options_for(const Input& input, std::string_view part) {
  constexpr double kLargest = 1e9;
  if (part.empty() || part == "all") return {};
  const std::string_view kind = part.substr(0, part.find(':'));
  const std::string_view range = part.substr(std::min(part.size(), kind.size() + 1));
  const size_t dash = std::min(range.find('-'), range.size());
  const auto first = parse_number<double>(range.substr(0, dash));
  const auto last = parse_number<double>(range.substr(std::min(dash + 1, range.size())));
  if (!input.raw || (kind != "steps" && kind != "time")) {
    throw UsageError(say("a part of this input cannot be chosen by \"{}\"", valid_utf8(kind)));
  }
  if (!first || !last || !(*first <= *last && *last <= kLargest)) {
    throw UsageError(say("give a range from low to high, such as 2 to 5"));
  }
  if (const double seconds = static_cast<double>(length_ns(input)) / 1e9;
      kind == "time" && seconds > 0 && *first >= seconds)
    throw UsageError(say("the recording lasts only {:.3f} seconds", seconds));
  if (kind == "time") return {TimeRange{std::llround(*first * 1e9), std::llround(*last * 1e9)}};
  const std::pair steps(static_cast<uint32_t>(*first), static_cast<uint32_t>(*last));
  return {IterationRange{steps.first, steps.second, std::nullopt}, {steps}};
}

}  // namespace

RankCache::RankCache(std::vector<Run> jobs, uint64_t budget_bytes, ThreadPool& pool)
    : jobs_(std::move(jobs)), budget_bytes_(budget_bytes), pool_(pool) {
  for (size_t job = 0; job < jobs_.size(); ++job) {
    for (const Input& each : jobs_[job].inputs) entries_.push_back({&each, job});
  }
  slots_.resize(entries_.size());
  worker_ = try_start_thread([this] { work(); });
}

RankCache::~RankCache() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  wake_.notify_one();
  if (worker_.joinable()) worker_.join();
}

void RankCache::open(size_t input, const std::string& part) {
  const Input& source = *entries_[input].input;
  const LoadOptions options = options_for(source, part);
  const uint64_t raw_bytes = fingerprint_of(source).bytes;
  // How long some steps last is known only once they have been read.
  const TimeRange* time = options.time();
  const int64_t part_ns =
      time != nullptr ? std::min(time->to_ns, length_ns(source)) - time->from_ns : 0;
  const bool is_whole = part.empty() || part == "all";
  const uint64_t needed_bytes =
      is_whole ? memory_for(source, raw_bytes) : memory_for_part(source, raw_bytes, part_ns);
  if (!is_whole || needed_bytes > budget_bytes_) list_steps(entries_[input]);
  std::unique_lock lock(mutex_);
  Slot& slot = slots_[input];
  const bool is_under_way = slot.state == State::kOpen || slot.state == State::kLoading;
  if (is_under_way && (part.empty() || part == slot.part)) return;
  slot = {
      .state = part.empty() && needed_bytes > budget_bytes_ ? State::kTooLarge : State::kLoading,
      .part = part,
      .raw_bytes = raw_bytes,
      .needed_bytes = needed_bytes,
      .version = ++uses_};
  if (slot.state != State::kLoading || std::ranges::count(queue_, input) > 0) return;
  if (!worker_.joinable()) return load(input, lock);
  queue_.push_back(input);
  wake_.notify_one();
}

void RankCache::list_steps(Entry& entry) {
  std::unique_lock lock(mutex_);
  if (!entry.input->raw || entry.marked_steps) return;
  lock.unlock();
  std::set<uint32_t> steps = list_marked_steps(*entry.input->raw);
  lock.lock();
  entry.marked_steps = std::move(steps);
}

std::shared_ptr<OpenRank> RankCache::find(size_t input, std::optional<std::string_view> part) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_[input];
  if (part && *part != slot.part) return nullptr;
  slot.last_use = ++uses_;
  return slot.rank;
}

std::string RankCache::status_json(size_t input, Language language) const {
  constexpr std::array kStates = {"closed", "loading", "open", "too-large", "failed"};
  const std::lock_guard lock(mutex_);
  const Slot& slot = slots_[input];
  return json_object(
      {{"state", json_string(kStates[static_cast<size_t>(slot.state)])},
       {"version", std::to_string(slot.version)},
       {"progress", fmt::to_string(slot.progress ? slot.progress->fraction() : 0)},
       {"part", json_string(slot.part)},
       {"hasParts", entries_[input].input->raw ? "true" : "false"},
       {"steps", ranges_json(entries_[input].marked_steps.value_or(std::set<uint32_t>()))},
       {"error", json_string(slot.error.in(language))},
       {"bytes", std::to_string(slot.raw_bytes)},
       {"needs", std::to_string(slot.needed_bytes)},
       {"wholeNeeds", std::to_string(memory_for(*entries_[input].input, slot.raw_bytes))},
       {"length", std::to_string(length_ns(*entries_[input].input))},
       {"used", std::to_string(used_bytes())},
       {"budget", std::to_string(budget_bytes_)}});
}

void RankCache::with_room_for(std::span<const Input> inputs, const std::function<void()>& read) {
  uint64_t bytes = 0;
  for (const Input& input : inputs) {
    bytes = std::max(bytes, fingerprint_of(input).bytes);
    if (bytes <= budget_bytes_) continue;
    throw InputError(
        say("{}: is larger than the memory budget; raise --memory", input.path.string()));
  }
  {
    const std::lock_guard lock(mutex_);
    reserve(bytes);
  }
  const absl::Cleanup give_back = [&] {
    const std::lock_guard lock(mutex_);
    reserved_bytes_ -= bytes;
  };
  read();
}

void RankCache::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return is_done_ || !queue_.empty(); });
    if (is_done_) return;
    const size_t input = queue_.front();
    queue_.pop_front();
    load(input, lock);
  }
}

void RankCache::load(size_t input, std::unique_lock<std::mutex>& lock) {
  Slot& slot = slots_[input];
  if (slot.state != State::kLoading) return;
  slot.progress = std::make_shared<Progress>();
  Slot result = slot;
  reserve(slot.needed_bytes);
  lock.unlock();
  const Input& source = *entries_[input].input;
  try {
    result.rank = pool_.run([&] {
      return std::make_shared<OpenRank>(source, options_for(source, result.part), *result.progress);
    });
  } catch (const std::bad_alloc&) {
    result.error = say("{}: does not fit in memory", source.path.native());
  } catch (const Error& error) {
    result.error = error.message();
  } catch (const std::exception& error) {
    result.error = std::string(error.what());
  }
  malloc_trim(0);
  lock.lock();
  reserved_bytes_ -= result.needed_bytes;
  if (slot.version != result.version) return;
  if (result.rank && result.part.starts_with("steps")) {
    const Interval focus = result.rank->index.focus;
    result.needed_bytes = memory_for_part(source, result.raw_bytes, focus.end_ns - focus.start_ns);
    // Others make room now that the size is known.
    reserve(result.needed_bytes);
    reserved_bytes_ -= result.needed_bytes;
  }
  result.state = result.rank ? State::kOpen : State::kFailed;
  result.last_use = ++uses_;
  slot = std::move(result);
}

void RankCache::reserve(uint64_t bytes) {
  reserved_bytes_ += bytes;
  while (used_bytes() > 0 && used_bytes() + reserved_bytes_ > budget_bytes_) {
    Slot& oldest = *std::ranges::min_element(
        slots_, {}, [](const Slot& slot) { return slot.rank ? slot.last_use : UINT64_MAX; });
    oldest.rank.reset();
    oldest.state = State::kClosed;
  }
}

uint64_t RankCache::used_bytes() const {
  uint64_t bytes = 0;
  for (const Slot& slot : slots_) bytes += slot.rank ? slot.needed_bytes : 0;
  return bytes;
}

}  // namespace npuprof::inline app::server
