#include "read/capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/say.h"
#include "layout/chips.h"
#include "model/script_time.h"
#include "read/capture/collector_log.h"
#include "read/capture/discover.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kFirstDriverWithFlips = 0x072211;
constexpr int64_t kDayNs = 86'400'000'000'000;
constexpr int64_t kLongestUnfinishedDays = 400;

struct FolderMetadata {
  std::string name;
  std::optional<MachineInfo> machine;
  std::optional<RecordingOptions> options;
  std::optional<WallClockPair> start;
  std::optional<int64_t> end_ns;
  std::optional<TimerReading> host_timer, device_timer;
};

// Unlike JSON, a clock's reading still parses when it lacks its last digits or its last line.
bool is_cut_short(std::string_view text, const fs::path& path) {
  const auto recorded_bytes = read_recorded_size(path.native() + ".done");
  // An editor may have dropped the last line feed.
  return recorded_bytes ? text.size() + 1 < *recorded_bytes : !text.ends_with('\n');
}

class MetadataReader {
 public:
  MetadataReader(fs::path capture, std::string folder, Health& health)
      : capture_(std::move(capture)), folder_(std::move(folder)), health_(health) {}

  FolderMetadata read() {
    constexpr std::string_view kBorrowed =
        to_say("another folder's copy is used, where there is one");
    FolderMetadata metadata{.name = folder_};
    metadata.machine = read("info.json", parse_machine_info, kBorrowed);
    metadata.options = read("sample.json", parse_recording_options, kBorrowed);
    metadata.start = read("start_info", parse_start_info, kBorrowed);
    metadata.end_ns =
        read("end_info", parse_end_info,
             to_say("the job may not have stopped cleanly, so its last records may be lost; "
                    "the time of the last event is taken as the end"));
    metadata.host_timer =
        read("host_start.log", parse_timer_reading,
             to_say("another reading of the clock is used, so times may be shifted"));
    if (folder_ != kHostFolder) {
      metadata.device_timer = read(
          "dev_start.log", parse_timer_reading,
          to_say(
              "durations are right, but the device's first task is put at the start of recording"));
    }
    return metadata;
  }

 private:
  // On a device, most names end in its number.
  fs::path locate(const std::string& name) const {
    fs::path plain = fs::path(folder_) / name;
    const auto device = device_number(folder_);
    std::error_code ignored;
    if (!device || name == "sample.json" || fs::exists(capture_ / plain, ignored)) return plain;
    return fmt::format("{}.{}", plain.native(), *device);
  }

  template <class Parsed>
  std::optional<Parsed> read(const std::string& name, Parsed (*parse)(std::string_view),
                             std::string_view effect) {
    const fs::path path = locate(name);
    try {
      std::error_code error;
      if (!fs::exists(capture_ / path, error) && !error) throw InputError(say("is missing"));
      const std::string text = read_small_file(capture_ / path);
      Parsed parsed = parse(text);
      if (name.ends_with(".log") && is_cut_short(text, capture_ / path)) {
        throw InputError(say("is cut short"));
      }
      return parsed;
    } catch (const InputError& error) {
      health_.add_loss(path, error.message(), say(effect));
      return std::nullopt;
    }
  }

  fs::path capture_;
  std::string folder_;
  Health& health_;
};

class CaptureOpener {
 public:
  CaptureOpener(fs::path path, Health& health, Extent extent)
      : path_(std::move(path)), health_(health), extent_(extent) {}

  Capture open() && {
    for (const std::string& folder : list_capture_folders(path_)) {
      folders_.push_back(MetadataReader(path_, folder, health_).read());
    }
    if (folders_.empty()) throw InputError(say("{}: has no host or device folder", path_.string()));
    capture_.machine = require(&FolderMetadata::machine, "info.json");
    start_ = require(&FolderMetadata::start, "start_info");
    capture_.options = any(&FolderMetadata::options).value_or(RecordingOptions());
    choose_dialect();
    // With no host folder, a device's session stands in.
    open_host(folders_.back());
    for (const FolderMetadata& folder : folders_) {
      if (folder.name != kHostFolder) capture_.devices.push_back(open_device(folder));
    }
    capture_.rank = find_rank();
    read_collector_log(path_, health_);
    return std::move(capture_);
  }

 private:
  std::optional<uint32_t> find_rank() const {
    if (const auto rank = framework_rank(path_ / "..")) return rank;
    if (capture_.machine.rank || capture_.devices.size() != 1) return capture_.machine.rank;
    return capture_.devices.front().id;
  }

  template <class T>
  std::optional<T> any(std::optional<T> FolderMetadata::*field) const {
    for (const FolderMetadata& folder : folders_) {
      if (folder.*field) return folder.*field;
    }
    return std::nullopt;
  }

  template <class T>
  T require(std::optional<T> FolderMetadata::*field, std::string_view file) const {
    if (const auto value = any(field)) return *value;
    const auto finding = std::find_if(
        health_.findings.rbegin(), health_.findings.rend(),
        [&](const Finding& each) { return each.path.find(file) != std::string::npos; });
    throw InputError(say("{}: {}, and no other folder of the capture has a usable {}",
                         (path_ / finding->path).string(), finding->cause, file));
  }

  Chip identify_chip() const {
    const uint32_t platform = capture_.machine.platform;
    if (const auto chip = find_chip(platform)) return *chip;
    try {
      return guess_chip(platform, list_slices(path_, folders_.front().name));
    } catch (const InputError&) {
      return guess_chip(platform, {});  // Opening the folder will report that.
    }
  }

  void choose_dialect() {
    const Chip chip = capture_.chip = identify_chip();
    RecordingOptions& options = capture_.options;
    // The 310P has one set of columns for both kinds of core.
    if (chip.scheduler == Scheduler::kHwts && !options.samples_counters &&
        options.cube_counters.events.empty()) {
      options.cube_counters = options.vector_counters;
    }
    capture_.reports_flips =
        chip.may_report_flips && capture_.machine.driver_version >= kFirstDriverWithFlips;
    const auto unless = [&](bool needs_script, Exporter usual) {
      return needs_script || extent_ == Extent::kIterations ? Exporter::kScript : usual;
    };
    Dialect& dialect = capture_.dialect;
    dialect =
        make_dialect(unless(!capture_.reports_flips || options.samples_counters ||
                                options.cube_counters.group.starts_with("Custom"),
                            chip.device_exporter),
                     unless(false, chip.exporter), unless(options.samples_counters, chip.exporter));
    dialect.summary.omits_subtask_columns = !chip.has_stars();
    dialect.summary.groups_task_times = chip.scheduler == Scheduler::kFirmware;
    dialect.summary.averages_pcie = chip.design != CoreDesign::k910B;
    dialect.timeline.shows_frequency = chip.reports_frequency;
    dialect.timeline.joins_logical_streams = !chip.has_wide_ids();
    dialect.timeline.shows_blocks = chip.has_wide_ids();
  }

  // Sets up all but the clock's link between ticks and monotonic time.
  Clock::Setup open_folder(const FolderMetadata& metadata, CaptureFolder& folder) {
    const WallClockPair start = metadata.start.value_or(start_);
    const int64_t offset_ns = start.wall_ns - start.monotonic_ns;
    const double script_offset_us =
        to_script_micros(start.wall_ns) - static_cast<double>(start.monotonic_ns) / 1e3;
    folder.session = {start.wall_ns, metadata.end_ns,
                      as_script_prints(script_offset_us) - offset_ns};
    // The wall clock may have been set back during the job.
    if (metadata.end_ns && *metadata.end_ns < start.wall_ns) folder.session.end_ns.reset();
    folder.machine_settings = metadata.machine.value_or(capture_.machine).settings;
    folder.recording_settings = metadata.options.value_or(capture_.options).settings;
    try {
      folder.files = list_slices(path_, folder.name);
    } catch (const InputError& error) {
      health_.add_loss(folder.name + "/data", error.message(), say("all of its records are lost"));
    }
    const int64_t latest_ns =
        folder.session.end_ns.value_or(start.wall_ns + kLongestUnfinishedDays * kDayNs) + kDayNs;
    return {.wall_offset_ns = offset_ns, .latest_wall_ns = latest_ns};
  }

  double delay_ns(const TimerReading& reading) const {
    return static_cast<double>(reading.delay_ticks) * 1e3 /
           capture_.machine.host_timer_mhz.value_or(1000);
  }

  void open_host(const FolderMetadata& metadata) {
    capture_.has_host_folder = metadata.name == kHostFolder;
    capture_.host.name = kHostFolder;
    Clock::Setup setup = open_folder(metadata, capture_.host);
    const double mhz = capture_.machine.host_timer_mhz.value_or(1000);
    const auto reading =
        metadata.host_timer ? metadata.host_timer : any(&FolderMetadata::host_timer);
    if (mhz == 1000) {
      setup.sync_monotonic_ns = start_.monotonic_ns;
      setup.sync_ticks = static_cast<uint64_t>(start_.monotonic_ns);
    } else if (reading) {
      setup.mhz = mhz;
      setup.sync_ticks = reading->ticks;
      setup.sync_monotonic_ns =
          static_cast<int64_t>(static_cast<double>(reading->monotonic_ns) + delay_ns(*reading));
    } else {
      setup.mhz = mhz;  // Timer and monotonic clock both count from about the host's start.
    }
    capture_.host.clock = Clock(setup);
  }

  DeviceFolder open_device(const FolderMetadata& metadata) {
    DeviceFolder device;
    device.name = metadata.name;
    device.id = device_number(metadata.name).value();
    device.cores = (metadata.machine ? metadata.machine : capture_.machine)
                       ->cores.value_or(CoreInfo{.timer_mhz = capture_.chip.usual_timer_mhz});
    Clock::Setup setup = open_folder(metadata, device);
    setup.mhz = device.cores.timer_mhz;
    setup.sync_monotonic_ns = device.session.start_ns - setup.wall_offset_ns;
    if (metadata.host_timer) {
      const double delay = delay_ns(*metadata.host_timer);
      const bool rounds = capture_.dialect.device.clock_in_float_seconds;
      setup.sync_monotonic_ns = metadata.host_timer->monotonic_ns +
                                static_cast<int64_t>(rounds ? std::nearbyint(delay) : delay);
    }
    device.host_clock = capture_.host.clock;
    if (metadata.host_timer) {
      Clock::Setup host = setup;
      host.mhz = capture_.host.clock.setup().mhz;
      host.sync_ticks = host.mhz == 1000 ? static_cast<uint64_t>(host.sync_monotonic_ns)
                                         : metadata.host_timer->ticks;
      device.host_clock = Clock(host);
    }
    device.has_clock_sync = metadata.device_timer.has_value();
    if (metadata.device_timer) {
      setup.sync_ticks = metadata.device_timer->ticks;
      device.sync_uptime_ns = metadata.device_timer->monotonic_ns;
    } else {
      setup.latest_wall_ns = device.session.start_ns + 10 * kLongestUnfinishedDays * kDayNs;
    }
    device.clock = Clock(setup);
    return device;
  }

  fs::path path_;
  Health& health_;
  Extent extent_;
  std::vector<FolderMetadata> folders_;  // The host's is last.
  WallClockPair start_;
  Capture capture_;
};

}  // namespace

Capture open_capture(const fs::path& path, Health& health, Extent extent) {
  return CaptureOpener(path, health, extent).open();
}

}  // namespace npuprof::inline read
