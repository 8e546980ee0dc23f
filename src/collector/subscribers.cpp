#include "collector/subscribers.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/error.h"
#include "collector/names.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

constexpr size_t kMaxBacklogBytes = 64 << 20;
constexpr int kLastPatienceMs = 2000;
constexpr const char* kReaderIsBehind = "a subscriber did not read";
// A pipe with any room takes this much at once, so a reader never sees part of a description.
constexpr size_t kBytesPerWrite = PIPE_BUF - PIPE_BUF % sizeof(OperatorDescription);

uint64_t device_ns(uint64_t ticks, uint64_t khz) {
  return ticks / khz * 1'000'000 + ticks % khz * 1'000'000 / khz;
}

}  // namespace

Subscribers::Subscribers(Journal& journal)
    : journal_(journal),
      matcher_({names().hash("FFTS_PLUS"), names().hash("keypoint_op"), names().hash("na")}) {}

void Subscribers::remove(uint32_t model) {
  const int descriptor = by_model_.at(model).descriptor;
  by_model_.erase(model);
  const auto shares = [&](const auto& other) { return other.second.descriptor == descriptor; };
  if (std::any_of(by_model_.begin(), by_model_.end(), shares)) return;
  send(descriptor, kLastPatienceMs);
  drop_backlog(descriptor, kReaderIsBehind);
}

void Subscribers::remove_all() {
  while (!by_model_.empty()) remove(by_model_.begin()->first);
}

void Subscribers::end_round() {
  for (const OperatorRun& run : matcher_.match()) {
    auto found = by_model_.find(run.model);
    if (found == by_model_.end() || found->second.is_graph) {
      const std::optional<uint32_t> graph = matcher_.graph_of(run.model);
      found = graph ? by_model_.find(*graph) : by_model_.end();
      if (found == by_model_.end() || !found->second.is_graph) continue;
    }
    const auto [descriptor, khz, is_graph] = found->second;
    std::string& backlog = backlogs_[descriptor];
    if (backlog.size() >= kMaxBacklogBytes) {
      journal_.lose_events(1, kReaderIsBehind);
      continue;
    }
    backlog += bytes_of(OperatorDescription{
        OperatorDescription::kMagic, found->first, run.flag, run.subtask_thread, run.name, run.type,
        device_ns(run.start_ticks, khz), device_ns(run.end_ticks, khz)});
  }
  for (const auto& [model, subscriber] : by_model_) send(subscriber.descriptor, 0);
}

// The writer's thread blocks SIGPIPE, so a reader that has gone only makes the write fail.
void Subscribers::send(int descriptor, int patience_ms) {
  std::string& backlog = backlogs_[descriptor];
  size_t sent = 0;
  int failure = 0;
  pollfd wish{descriptor, POLLOUT, 0};
  while (failure == 0 && sent < backlog.size() && poll(&wish, 1, patience_ms) > 0) {
    const ssize_t count =
        write(descriptor, &backlog[sent], std::min(backlog.size() - sent, kBytesPerWrite));
    if (count > 0) {
      sent += count;
    } else {
      failure = count < 0 ? errno : EIO;
    }
  }
  backlog.erase(0, sent);
  if (failure != 0 && failure != EAGAIN) {
    drop_backlog(descriptor, "a write to a subscriber failed: " + describe_errno(failure));
  }
}

void Subscribers::drop_backlog(int descriptor, const std::string& reason) {
  const size_t count = backlogs_[descriptor].size() / sizeof(OperatorDescription);
  if (count > 0) journal_.lose_events(count, reason);
  backlogs_.erase(descriptor);
}

}  // namespace npuprof::collector
