#include "collector/device.h"

#include <algorithm>

#include "collector/own_thread.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

// Listing the channels is a message to the device, so a channel that stays away is asked for ever
// less often.
constexpr std::chrono::milliseconds kFirstWatchPause(2), kLongestWatchPause(250);

}  // namespace

Device::Device(uint32_t id, const Options& options, Journal& journal)
    : id_(id), journal_(journal), reader_(id) {
  const auto platform = driver().platform(id);
  const auto offered = driver().channels(id);
  if (!platform || !offered) {
    journal.loss(concat("got no answer from device ", id), "it is not recorded");
    return;
  }
  const Chip chip = recordable_chip(platform);
  if (!chip.has_known_channels) {
    journal.loss(concat("does not know the channels of device ", id, ", whose platform_version is ",
                        *platform),
                 "it is not recorded");
    return;
  }
  for (const std::string& wish : unmet_wishes(options, id, chip)) {
    journal.note(concat("cannot record ", wish, " on device ", id), "that source is absent");
  }
  awaited_ = plan_channels(options, id, chip, *offered);
  start_offered(*offered);
  for (const ChannelPlan& plan : awaited_) {
    if (!plan.appears_late) note_absence(plan);
  }
  std::erase_if(awaited_, [](const ChannelPlan& plan) { return !plan.appears_late; });
  if (awaited_.empty()) return;
  watcher_ = start_own_thread("npuprof-aicpu", [this] { watch_for_late_channels(); });
}

std::string Device::describe(const ChannelPlan& plan) const {
  return concat(plan.stem, " on device ", id_);
}

void Device::note_absence(const ChannelPlan& plan) {
  if (plan.is_optional) return;
  journal_.note("found no channel for " + describe(plan), "that source is absent");
}

void Device::start_offered(const std::set<uint32_t>& offered) {
  for (const ChannelPlan& plan : awaited_) {
    if (offered.contains(plan.id)) start(plan);
  }
  std::erase_if(awaited_, [&](const ChannelPlan& plan) { return offered.contains(plan.id); });
}

void Device::start(const ChannelPlan& plan) {
  ChannelStart request{plan.kind, plan.period_ms, 1,
                       plan.settings.empty() ? nullptr : plan.settings.data(),
                       static_cast<uint32_t>(plan.settings.size() * sizeof(uint32_t))};
  if (const int code = driver().start(id_, plan.id, &request); code != 0) {
    journal_.loss(concat("could not start ", describe(plan), " (driver error ", code, ')'),
                  "that source is lost");
    return;
  }
  const std::lock_guard lock(mutex_);
  running_.push_back(plan);
  reader_.add(plan.id, plan.record_bytes);
}

void Device::watch_for_late_channels() {
  for (auto pause = kFirstWatchPause; !awaited_.empty();
       pause = std::min(pause * 5 / 4 + kFirstWatchPause, kLongestWatchPause)) {
    {
      std::unique_lock lock(mutex_);
      if (wake_.wait_for(lock, pause, [this] { return is_stopping_; })) return;
    }
    if (const auto offered = driver().channels(id_)) start_offered(*offered);
  }
}

void Device::stop_watching() {
  if (!watcher_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_one();
  watcher_.join();
}

std::vector<ChannelPlan> Device::running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

void Device::flush() const {
  if (driver().flush == nullptr) return;
  for (const ChannelPlan& plan : running()) {
    uint32_t waiting_bytes = 0;
    driver().flush(id_, plan.id, &waiting_bytes);
  }
}

void Device::stop() {
  stop_watching();
  for (const ChannelPlan& plan : awaited_) note_absence(plan);
  flush();
  for (const ChannelPlan& plan : running()) {
    // The driver waits in this call, for at most a second, until the reader has emptied the ring.
    const int code = driver().stop(id_, plan.id);
    if (code == 0) continue;
    journal_.loss(code == Driver::kDataWasLost
                      ? "was told by the driver of an overflow of " + describe(plan)
                      : concat("could not stop ", describe(plan), " (driver error ", code, ')'),
                  "some of its records may be lost");
  }
}

void Device::read(Streams& streams, bool is_last) {
  auto harvests = reader_.take(is_last);
  for (const ChannelPlan& plan : running()) {
    const RingReader::Harvest& harvest = harvests[plan.id];
    const auto events_in = [&](uint64_t bytes) {
      return plan.record_bytes > 1 ? bytes / plan.record_bytes : std::min<uint64_t>(bytes, 1);
    };
    journal_.lose_events(events_in(harvest.dropped_bytes),
                         "the disk did not keep up with a device");
    if (harvest.may_have_overrun) {
      journal_.loss("was delayed long enough for an overrun of " + describe(plan),
                    "some of its records may be lost");
    }
    if (harvest.bytes.empty()) continue;
    Stream& stream = streams.open({concat("device_", id_, "/data/", plan.stem, '.', id_)});
    stream.bytes += harvest.bytes;
    stream.events += events_in(harvest.bytes.size());
  }
}

}  // namespace npuprof::collector
