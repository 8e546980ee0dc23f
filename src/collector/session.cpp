#include "collector/session.h"

#include <unistd.h>

#include <algorithm>
#include <future>

#include "collector/failure.h"
#include "collector/text.h"

namespace npuprof::collector {

Requests requests;

namespace {

// A kill loses what the writer has not yet taken, so this is far below the 100 ms we promise.
constexpr int64_t kRoundNs = 20'000'000;
constexpr size_t kEntriesPerWrite = 2048;
// How much of a dictionary or the like waits for a disk to have room again.
constexpr size_t kMaxWaitingBytes = 64 << 20;

}  // namespace

Session::Session(Options options)
    : options_(std::move(options)),
      folders_{describe_folder(options_, std::nullopt)},
      sampler_(options_, streams_, journal_, monotonic_ns()) {
  prepare_buffers();
  if (!driver().is_present()) {
    journal_.note(concat("found no NPU driver (", driver().absence, ')'),
                  "only the host was recorded, and the capture's chip name is a placeholder");
  }
  if (options_.is_subscription) {
    subscribers_.emplace(journal_);
  } else if (options_.flight_ns > 0) {
    flight_.emplace(options_, journal_, monotonic_ns());
  } else {
    files_.emplace(options_.output, folders_.front(), folders_.front().start.monotonic_ns,
                   options_.storage_limit_bytes, journal_);
  }
  requests.dump = requests.slow_step = requests.exit = false;
  requests.lost_events = requests.step_begin_ns = 0;
  requests.slow_step_ns = options_.slow_step_ns;
  writer_ = start_own_thread("npuprof-writer", [this] { run(); });
  requests.writing_process = getpid();
}

Session::~Session() {
  guarded(kMsprofCodes, [&] {
    while (!open_devices_.empty()) close_device(open_devices_.begin()->first);
  });
  post([this] {
    is_finished_ = true;
    end_capture();
  });
  writer_.join();
  requests.slow_step_ns = requests.writing_process = 0;
}

void Session::open_device(uint32_t id) {
  if (!driver().is_present() || open_devices_.contains(id)) return;
  const Folder folder = describe_folder(options_, id);
  const auto device = std::make_shared<Device>(id, options_, journal_);
  if (!device->has_channels()) return;
  open_devices_[id] = device;
  post([this, device, folder] {
    read_devices_.push_back(device);
    // A device that is opened again goes on in its folder.
    for (Folder& known : folders_) {
      if (known.name == folder.name) return known.end.reset();
    }
    folders_.push_back(folder);
    if (files_) files_->begin_folder(folder);
  });
}

void Session::close_device(uint32_t id) {
  const auto entry = open_devices_.extract(id);
  if (entry.empty()) return;
  entry.mapped()->stop();
  post([this, device = entry.mapped()] {
    device->read(streams_, true);
    std::erase(read_devices_, device);
    for (Folder& folder : folders_) {
      if (folder.name == concat("device_", device->id())) folder.end = end_of(folder);
    }
  });
}

void Session::flush_device(uint32_t id) {
  if (has_device(id)) open_devices_.at(id)->flush();
}

void Session::subscribe(uint32_t model, Subscribers::Subscriber subscriber) {
  post_and_wait([&] { subscribers_->add(model, subscriber); });
}

void Session::unsubscribe(uint32_t model) {
  post_and_wait([&] {
    collect();
    subscribers_->remove(model);
  });
}

void Session::end_warmup() {
  for (const auto& [id, device] : open_devices_) device->flush();
  post_and_wait([this] {
    collect();
    is_warming_up_ = false;
  });
}

void Session::flush() {
  post_and_wait([this] { collect(); });
}

std::string Session::dump() {
  if (!flight_) throw UsageError("a dump needs a recording with flight_seconds");
  std::string path;
  post_and_wait([&] { path = write_dump(); });
  return path;
}

void Session::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void Session::post_and_wait(const std::function<void()>& task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> done = packaged->get_future();
  post([packaged] { (*packaged)(); });
  done.get();
}

void Session::run() {
  for (int64_t due_ns = 0; !is_finished_;) {
    std::vector<std::function<void()>> tasks;
    {
      std::unique_lock lock(mutex_);
      const std::chrono::nanoseconds pause(std::min(due_ns, sampler_.due_ns()) - monotonic_ns());
      wake_.wait_for(lock, pause, [&] { return !tasks_.empty(); });
      tasks.swap(tasks_);
    }
    due_ns = monotonic_ns() + kRoundNs;
    for (const auto& task : tasks) guarded(kMsprofCodes, task);
    if (is_finished_) break;
    if (has_ended_) continue;
    guarded(kMsprofCodes, [&] {
      collect();
      dump_if_asked();
      if (!requests.exit.exchange(false)) return;
      end_capture();
      has_ended_ = true;
      requests.writing_process = 0;
    });
  }
}

void Session::collect() {
  sampler_.sample_if_due();
  for (const auto& device : read_devices_) device->read(streams_, false);
  size_t entries = 0;
  drain_buffers([&](uint32_t thread, EntryHeader header, std::string_view bytes) {
    encoder_.take(thread, header, bytes);
    if (++entries % kEntriesPerWrite == 0) store();
  });
  encoder_.end_round();
  store();
  if (subscribers_) subscribers_->end_round();
  journal_.collect_losses();
  if (files_) files_->write_journal();
  if (flight_) flight_->end_round(monotonic_ns());
  requests.lost_events = journal_.lost_events();
}

// Names go first, so that a kill leaves no record without them.
void Session::store() {
  encoder_.add_new_names();
  for (const bool kept : {true, false}) {
    for (auto& [path, stream] : streams_) {
      if (stream.bytes.empty() || (stream.retention == Retention::kKept) != kept) continue;
      if (is_warming_up_ && stream.retention == Retention::kAging) {
        stream.clear();
        continue;
      }
      if (subscribers_) {
        subscribers_->take(stream);
      } else if (flight_) {
        flight_->add(stream);
      } else if (!files_->append(stream)) {
        const bool can_wait = stream.retention != Retention::kAging && !is_finished_;
        if (can_wait && stream.bytes.size() < kMaxWaitingBytes) continue;
        journal_.lose_events(stream.events, "a write failed: " + files_->last_failure());
      }
      stream.clear();
    }
  }
}

std::string Session::write_dump() {
  collect();
  return flight_->dump(folders_, encoder_.open_ranges());
}

void Session::dump_if_asked() {
  if (!flight_) return;
  // The dumps of slow steps do not overlap, so a job that stays slow writes no event twice.
  const bool is_slow = requests.slow_step.exchange(false) && monotonic_ns() >= next_slow_dump_ns_;
  if (is_slow) next_slow_dump_ns_ = monotonic_ns() + options_.flight_ns;
  if (requests.dump.exchange(false) || is_slow)
    tell("note", "the flight recorder wrote " + write_dump());
}

void Session::end_capture() {
  dump_if_asked();
  // The second round pairs the ends that the first read before their starts.
  collect();
  collect();
  if (subscribers_) {
    subscribers_->remove_all();
    requests.lost_events = journal_.lost_events();
  }
  if (!files_) return;
  if (const size_t count = encoder_.open_range_count(); count > 0) {
    journal_.note(concat("stopped inside ", count, count == 1 ? " range" : " ranges"),
                  "a range without an end is left out");
  }
  if (driver().is_present() && options_.level >= 0 && folders_.size() == 1) {
    journal_.note("was told of no device",
                  "only the host was recorded; the runtime reports only to a collector that is "
                  "loaded before it, as by `npuprof record --collector npuprof`");
  }
  for (const Folder& folder : folders_) files_->end_folder(folder);
  files_->finish();
}

}  // namespace npuprof::collector
