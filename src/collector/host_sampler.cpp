#include "collector/host_sampler.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "collector/clock.h"
#include "collector/files.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

// After a long stop, such as a suspended job, the disk's lines are not all made up for.
constexpr int64_t kMaxMissedIntervals = 1 << 20;

template <class Wanted>
std::string lines_of(const std::string& path, Wanted is_wanted) {
  std::string text;
  for (const std::string& line : parts_of(read_file(path), "\n")) {
    if (is_wanted(line)) text += line + '\n';
  }
  return text;
}

int64_t field_of(const std::vector<std::string>& words, std::string_view name) {
  const auto found = std::find(words.begin(), words.end(), name);
  return words.end() - found < 2 ? 0 : to_number<int64_t>(found[1]).value_or(0);
}

// Exporters take a page to have 4 KiB, while many AArch64 hosts have larger ones.
std::string memory_pages() {
  const auto factor = static_cast<uint64_t>(sysconf(_SC_PAGESIZE)) / 4096;
  std::vector<uint64_t> pages;
  for (const std::string& word : parts_of(read_file("/proc/self/statm"), " \n")) {
    pages.push_back(to_number<uint64_t>(word).value_or(0) * factor);
  }
  return join(pages, " ") + '\n';
}

// A thread's name may hold a line break.
std::string status_line(const std::string& folder) {
  const std::string line = join(parts_of(read_file(folder + "/stat"), "\n"), " ");
  return line.empty() ? line : line + '\n';
}

std::string disk_heading(Beginning beginning) {
  return concat("start_time ", beginning.data_ns, '\n');
}

}  // namespace

HostSampler::HostSampler(const Options& options, Streams& streams, Journal& journal,
                         int64_t start_ns)
    : options_(options),
      streams_(streams),
      journal_(journal),
      interval_ns_(1'000'000'000 / options.host_hz),
      due_ns_(start_ns) {}

int64_t HostSampler::due_ns() const {
  const bool samples =
      options_.host.size() > options_.host.count("osrt") || !options_.host_usage.empty();
  return samples ? due_ns_ : INT64_MAX;
}

void HostSampler::sample_if_due() {
  const int64_t ns = monotonic_ns();
  if (ns < due_ns()) return;
  const int64_t intervals = (ns - due_ns_) / interval_ns_ + 1;
  due_ns_ += intervals * interval_ns_;
  if (options_.host.contains("cpu")) sample_cpu(ns);
  if (options_.host.contains("mem")) sample_memory(ns);
  if (options_.host.contains("network")) sample_network(ns);
  if (options_.host.contains("disk")) sample_disk(ns, std::min(intervals, kMaxMissedIntervals));
  sample_system(ns);
  last_ns_ = ns;
  ++index_;
}

void HostSampler::sample_cpu(int64_t ns) {
  std::string text = concat("time ", ns, '\n', read_file("/proc/uptime"));
  std::error_code error;
  for (std::filesystem::directory_iterator thread("/proc/self/task", error), end;
       !error && thread != end; thread.increment(error)) {
    text += status_line(thread->path());
  }
  streams_.on_host("host_cpu.data").add(text);
}

void HostSampler::sample_memory(int64_t ns) {
  streams_.on_host("host_mem.data").add(concat(ns, ' ', memory_pages()));
}

void HostSampler::sample_network(int64_t ns) {
  const auto is_card = [](const std::string& line) { return line.find(':') != std::string::npos; };
  streams_.on_host("host_network.data")
      .add(concat("time ", ns, '\n', lines_of("/proc/net/dev", is_card)));
}

// In the form of iotop. Its lines have no times, so each interval must have exactly one.
void HostSampler::sample_disk(int64_t ns, int64_t intervals) {
  const auto process = parts_of(read_file("/proc/self/io"), " \n");
  const auto own = parts_of(read_file("/proc/thread-self/io"), " \n");
  if (process.empty()) {
    return journal_.note("cannot read /proc/self/io", "there are no samples of the disk");
  }
  // The writer's own traffic is not the job's.
  const auto of_job = [&](const char* name) {
    return field_of(process, name) - field_of(own, name);
  };
  const DiskBytes before =
      std::exchange(disk_bytes_, {of_job("read_bytes:"), of_job("write_bytes:")});
  const auto rate = [&](size_t which) {
    const auto bytes =
        static_cast<double>(std::max<int64_t>(disk_bytes_[which] - before[which], 0));
    const double per_second = index_ == 0 ? 0 : bytes * 1e9 / static_cast<double>(ns - last_ns_);
    return Decimal{static_cast<uint64_t>(per_second / 1024 * 100), 2};
  };
  const std::string line = concat("00:00:00 ", getpid(), " be/4 user ", rate(0), " K/s ", rate(1),
                                  " K/s 0.00 % 0.00 % job\n");
  Stream& stream = streams_.on_host("host_disk.data", Retention::kSpared, disk_heading);
  for (int64_t each = index_ == 0 ? 1 : 0; each < intervals; ++each) stream.add(line);
}

void HostSampler::sample_system(int64_t ns) {
  if (options_.host_usage.empty()) return;
  const auto add = [&](const std::string& stem, const std::string& text) {
    streams_.on_host(stem).add(
        concat("TimeStamp:", ns, "\nIndex:", index_, "\nDataLen:", text.size(), '\n', text, '\n'));
  };
  const std::string name = "ProcessName:" + read_file("/proc/self/comm");
  if (options_.host_usage.contains("cpu")) {
    const std::string cpus =
        lines_of("/proc/stat", [](const std::string& line) { return line.starts_with("cpu"); });
    add("host_sys_cpu.data", cpus);
    add(concat(getpid(), "-CpuUsage.data"),
        concat(status_line("/proc/self"), name, cpus.substr(0, cpus.find('\n') + 1)));
  }
  if (options_.host_usage.contains("mem")) {
    add("host_sys_mem.data", read_file("/proc/meminfo"));
    add(concat(getpid(), "-Memory.data"), memory_pages() + name);
  }
}

}  // namespace npuprof::collector
