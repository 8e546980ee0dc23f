// What the profiled process uses of the host. CPU and network readings start with "time NS".
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "model/processor_rows.h"
#include "read/decode/samples/proc_files.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {
namespace {

constexpr double kKilobyte = 1024;

// 0 if it is absent or impossible.
double positive(const Settings& settings, const std::string& path) {
  const double value = parse_number<double>(settings.text(path)).value_or(0);
  return value >= 1e-3 && value <= 1e15 ? value : 0;
}

double percent(double part, double whole) {
  return whole > 0 ? rounded(part * 100 / whole, 1e6) : 0;
}

// Gives `add_line(line, state)` the lines of each reading, and `compare` each two readings.
template <class State, class AddLine, class Compare>
void for_each_interval(SourceReader& reader, SampleClock& clock, AddLine add_line,
                       Compare compare) {
  std::optional<State> last;
  std::optional<State> current;
  const auto end_reading = [&] {
    if (last && current && current->time_ns > last->time_ns) compare(*last, *current);
    last = std::exchange(current, std::nullopt);
  };
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    // The lines of a reading whose time is lost go with it.
    if (!words.take("time ")) return current && add_line(line, *current);
    end_reading();
    const uint64_t uptime_ns = words.integer();
    const auto time_ns = words.is_sound() ? clock.of_uptime(uptime_ns) : std::nullopt;
    if (time_ns) current = State{*time_ns, static_cast<double>(uptime_ns) / 1e9};
    return time_ns.has_value();
  });
  end_reading();
}

// iotop gives a number and then its unit.
double read_kilobytes_per_second(Words& words) {
  const double value = words.real();
  const std::string_view unit = words.word();
  const size_t power = std::string_view("BKMG").find(unit.substr(0, 1));
  return power == std::string_view::npos ? value
                                         : std::ldexp(value, 10 * (static_cast<int>(power) - 1));
}

}  // namespace

// A reading has /proc/uptime, and then the status of each thread.
void decode_host_cpu(SourceReader& reader, Sampling& sampling) {
  struct Reading {
    int64_t time_ns;
    double seconds;
    std::optional<double> uptime_hundredths = {};
    absl::flat_hash_map<uint32_t, ProcessStatus> threads = {};
  };
  const double cores = positive(sampling.folder.machine_settings, "cpuNums");
  const double ticks_per_second = positive(sampling.folder.machine_settings, "sysClockFreq");
  sampling.samples.add<HostCapacity>(kCpuTag).rows.push_back({cores});
  auto& rows = sampling.samples.add<HostCoreSample>().rows;
  const auto add_line = [](std::string_view line, Reading& reading) {
    if (const auto thread = parse_process_status(line)) {
      if (thread->core < HostCoreSample::kMaxCores) reading.threads[thread->id] = *thread;
      return thread->core < HostCoreSample::kMaxCores;
    }
    Words words(line);
    const double seconds = words.real();
    if (!words.is_sound() || reading.uptime_hundredths) return false;
    reading.uptime_hundredths = std::nearbyint(seconds * 100);
    return true;
  };
  const auto compare = [&](const Reading& from, const Reading& to) {
    if (!from.uptime_hundredths || !to.uptime_hundredths) return;
    const double ticks = (*to.uptime_hundredths - *from.uptime_hundredths) * ticks_per_second / 100;
    if (ticks <= 0) return;
    std::map<uint32_t, double> by_core;
    for (const auto& [id, thread] : to.threads) {
      const auto before = from.threads.find(id);
      if (before == from.threads.end()) continue;
      by_core[thread.core] += std::clamp(thread.own_ticks - before->second.own_ticks, 0.0, ticks);
    }
    double total = 0;
    for (const auto& [core, used] : by_core) {
      total += used;
      // More than all of a core's time means that a thread came over from another.
      if (used <= ticks) rows.push_back({from.time_ns, percent(used, ticks), core});
    }
    rows.push_back({from.time_ns, percent(total, ticks * cores), HostCoreSample::kAllCores});
  };
  for_each_interval<Reading>(reader, sampling.clock, add_line, compare);
  sort_by_time(rows);
}

// Each line has a time and /proc/PID/statm.
void decode_host_memory(SourceReader& reader, Sampling& sampling) {
  constexpr double kKilobytesPerPage = 4;
  const double total = positive(sampling.folder.machine_settings, "memoryTotal");
  sampling.samples.add<HostCapacity>(kMemoryTag).rows.push_back({total});
  auto& rows = sampling.samples.add<HostUseSample>(kMemoryTag).rows;
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    const uint64_t uptime_ns = words.integer();
    words.skip(1);
    const auto pages = static_cast<double>(words.integer());
    const auto time_ns = words.is_sound() ? sampling.clock.of_uptime(uptime_ns) : std::nullopt;
    if (time_ns) rows.push_back({*time_ns, percent(pages * kKilobytesPerPage, total)});
    return time_ns.has_value();
  });
  sort_by_time(rows);
  // An interval shows the use at its end.
  for (size_t row = 1; row < rows.size(); ++row) rows[row - 1].percent = rows[row].percent;
  if (!rows.empty()) rows.pop_back();
}

// A reading has the lines of /proc/net/dev. Only cards with a known speed count.
void decode_host_network(SourceReader& reader, Sampling& sampling) {
  constexpr size_t kMaxCards = 1024;
  constexpr double kBytesPerMegabit = 125'000;
  struct Card {
    size_t place;
    double capacity;
    uint64_t received, sent;
  };
  struct Reading {
    int64_t time_ns;
    double seconds;
    std::map<std::string_view, Card> cards = {};
  };
  const Settings& machine = sampling.folder.machine_settings;
  std::map<std::string, double, std::less<>> capacities;
  double total = 0;
  for (size_t card = 0; card < kMaxCards; ++card) {
    const std::string name = machine.text(fmt::format("netCard/{}/netCardName", card));
    if (name.empty()) break;
    const double bytes =
        positive(machine, fmt::format("netCard/{}/speed", card)) * kBytesPerMegabit;
    if (bytes > 0) total += capacities[name] = bytes;
  }
  sampling.samples.add<HostCapacity>(kNetworkTag).rows.push_back({total / kKilobyte});
  auto& rows = sampling.samples.add<HostUseSample>(kNetworkTag).rows;
  const auto add_line = [&](std::string_view line, Reading& reading) {
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) return false;
    Words words(line.substr(colon + 1));
    const uint64_t received = words.integer();
    words.skip(7);
    const uint64_t sent = words.integer();
    const auto card = capacities.find(trim(line.substr(0, colon)));
    if (words.is_sound() && card != capacities.end()) {
      reading.cards[card->first] = {reading.cards.size(), card->second, received, sent};
    }
    return words.is_sound();
  };
  const auto compare = [&](const Reading& from, const Reading& to) {
    double bytes = 0;
    double cards = 0;
    Card last{};
    for (const auto& [name, card] : to.cards) {
      if (card.place >= last.place) last = card;
      const auto before = from.cards.find(name);
      if (before == from.cards.end()) continue;
      if (card.received < before->second.received || card.sent < before->second.sent) continue;
      bytes += static_cast<double>(card.received - before->second.received) +
               static_cast<double>(card.sent - before->second.sent);
      ++cards;
    }
    if (cards == 0 || to.seconds <= from.seconds) return;
    // The vendor sets the mean of the cards against the speed of the last.
    const double rate = bytes / (to.seconds - from.seconds);
    rows.push_back({from.time_ns, percent(rate / cards, last.capacity), {rate / kKilobyte, 0}});
  };
  for_each_interval<Reading>(reader, sampling.clock, add_line, compare);
  sort_by_time(rows);
}

// "start_time NS", and then the output of iotop, whose lines come at a set frequency.
void decode_host_disk(SourceReader& reader, Sampling& sampling) {
  constexpr double kUsualHertz = 50;
  const double hertz = positive(sampling.folder.recording_settings, "host_disk_freq");
  const double interval_ns = 1e9 / (hertz > 0 ? hertz : kUsualHertz);
  auto& rows = sampling.samples.add<HostUseSample>(kDiskTag).rows;
  int64_t start_ns = sampling.clock.start_ns();
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    if (words.take("start_time ")) {
      const uint64_t uptime_ns = words.integer();
      const auto time_ns = words.is_sound() ? sampling.clock.of_uptime(uptime_ns) : std::nullopt;
      start_ns = time_ns.value_or(start_ns);
      return time_ns.has_value();
    }
    words.skip(1);
    words.integer();
    if (!words.is_sound()) return true;  // Its headings and totals have no process id.
    words.skip(2);
    HostUseSample row{};
    for (double& rate : row.kilobytes_per_second) rate = read_kilobytes_per_second(words);
    const bool is_sound = words.is_sound();
    // The kernel may not measure the time spent waiting.
    words.real("%");
    const double waiting = words.real("%");
    if (words.is_sound()) row.percent = waiting;
    if (is_sound) rows.push_back(row);
    return is_sound;
  });
  for (size_t row = 0; row < rows.size(); ++row) {
    const double after_ns = std::min(static_cast<double>(row) * interval_ns, 1e18);
    rows[row].time_ns = start_ns + static_cast<int64_t>(after_ns);
  }
}

}  // namespace npuprof::inline read
