// The host, and a device's CPUs, as /proc and Linux's tracing tools show them.
#include <fmt/core.h>

#include <array>

#include "layout/sample_records.h"
#include "simulate/system.h"

namespace npuprof::simulate {
namespace {

constexpr int64_t kClockTickNs = 10'000'000;
constexpr uint32_t kDeviceCpus = 8;
constexpr uint32_t kDevicePid = 2'210;
constexpr std::string_view kDeviceProcess = "aicpu_scheduler";
constexpr std::array<std::string_view, 3> kFunctions = {"schedule", "memcpy", "run_kernel"};

std::string process_status(uint32_t id, std::string_view name, uint64_t ticks, uint32_t core) {
  return fmt::format(
      "{0} ({1}) R 1 {0} {0} 0 -1 4194304 900 0 0 0 {2} {3} 0 0 20 0 9 0 700 800000000 90000 "
      "18446744073709551615 1 1 0 0 0 0 0 0 0 0 0 0 17 {4} 0 0 0 0 0\n",
      id, name, ticks - ticks / 4, ticks / 4, core);
}

std::string cpu_line(std::string_view name, uint64_t busy, uint64_t all) {
  return fmt::format("{} {} 0 {} {} 40 30 20 0 0 0\n", name, busy - busy / 4, busy / 4, all - busy);
}

class ProcessorSampler {
 public:
  explicit ProcessorSampler(Sampler& sampler)
      : at_(sampler), recorder_(sampler.rank.recorder), machine_(recorder_.machine()) {}

  void sample() {
    busy_ns_ += at_.amount(800'000);
    sample_host_use();
    trace_host_calls();
    sample_processes(false);
    sample_device_events();
    if (at_.chip().has(Chip::kSchedulerCpu)) sample_scheduler_events();
    if (at_.rank.job().records_everything) sample_processes(true);
  }

 private:
  int64_t uptime_ns() const { return machine_.uptime_ns(at_.ns()); }
  uint64_t all_ticks() const { return static_cast<uint64_t>(uptime_ns() / kClockTickNs); }
  uint64_t busy_ticks() const { return 500'000 + busy_ns_ / kClockTickNs; }
  size_t function() const { return at_.index() % kFunctions.size(); }
  void on_host(std::string_view stem, const std::string& text) {
    recorder_.host_samples(stem).append(text);
  }
  void add_reading(bool of_host, const std::string& stem, const std::string& text) {
    (of_host ? recorder_.host_samples(stem) : recorder_.device_source(stem))
        .append(fmt::format("TimeStamp:{}\nIndex:{}\nDataLen:{}\n{}\n", uptime_ns(), at_.index(),
                            text.size(), text));
  }

  void sample_host_use() {
    on_host(
        "host_cpu.data",
        fmt::format("time {}\n{}.{:02} 0.00\n{}{}", uptime_ns(), all_ticks() / 100,
                    all_ticks() % 100, process_status(machine_.pid(), "python", busy_ticks(), 3),
                    process_status(machine_.pid() + 5'000, "loader", busy_ticks() / 3, 11)));
    on_host("host_mem.data", fmt::format("{} 9000000 {} 70000 700 0 3000000 0\n", uptime_ns(),
                                         2'000'000 + at_.level(300'000)));
    for (uint64_t& bytes : network_bytes_) bytes += at_.amount(90'000);
    on_host("host_network.data", fmt::format("time {}\n  eth0: {} 9 0 0 0 0 0 0 {} 9 0 0 0 0 0 0\n",
                                             uptime_ns(), network_bytes_[0], network_bytes_[1]));
    if (at_.is_first()) on_host("host_disk.data", fmt::format("start_time {}\n", uptime_ns()));
    const uint64_t read = at_.level(900);
    const uint64_t written = at_.level(60);
    on_host("host_disk.data",
            fmt::format("00:00:00 {} be/4 user {}.00 K/s {}.00 K/s 0.00 % {}.00 % python\n",
                        machine_.pid(), read, written, at_.level(20)));
  }

  void trace_host_calls() {
    const int64_t micros = uptime_ns() / 1000;
    on_host("host_syscall.data",
            fmt::format("{}.{:03} ( 0.{:03} ms): python/{} {}(fd: 3) = 0\n", micros / 1000,
                        micros % 1000, 2 + at_.level(6), machine_.pid(),
                        at_.index() % 3 == 0 ? "read" : "ioctl"));
    const int64_t wall_us = machine_.wall_ns(at_.ns()) / 1000;
    on_host(
        "host_pthreadcall.data",
        fmt::format("[pid {}] {}.{:06} libruntime.so->pthread_mutex_lock(0x7f10) = 0 <0.{:06}>\n",
                    machine_.pid() + 5'000, wall_us / 1'000'000, wall_us % 1'000'000,
                    2 + at_.level(6)));
  }

  void sample_processes(bool of_host) {
    const uint32_t pid = of_host ? machine_.pid() : kDevicePid;
    const std::string_view process = of_host ? "python" : kDeviceProcess;
    const std::string total =
        cpu_line("cpu ", busy_ticks() * kDeviceCpus, all_ticks() * kDeviceCpus);
    std::string cpus = total;
    for (uint32_t core = 0; core < kDeviceCpus; ++core) {
      cpus += cpu_line(fmt::format("cpu{}", core), busy_ticks() / (core + 1), all_ticks());
    }
    add_reading(of_host, of_host ? "host_sys_cpu.data" : "SystemCpuUsage.data", cpus);
    add_reading(of_host, of_host ? "host_sys_mem.data" : "Memory.data",
                fmt::format("MemTotal: 44000000 kB\nMemFree: {} kB\nBuffers: 1200 kB\n"
                            "Cached: 310000 kB\nShmem: 290000 kB\nCommitLimit: 22000000 kB\n"
                            "Committed_AS: 900000 kB\nHugePages_Total: 40\nHugePages_Free: 12\n",
                            43'000'000 - at_.level(50'000)));
    const std::string name = fmt::format("ProcessName:{}\n", process);
    add_reading(of_host, fmt::format("{}-CpuUsage.data", pid),
                process_status(pid, process, busy_ticks(), 2) + name + total);
    add_reading(of_host, fmt::format("{}-Memory.data", pid),
                fmt::format("200000 {} 2100 40 0 9000 0\n{}", 8'000 + at_.level(900), name));
  }

  void sample_device_events() {
    const int64_t micros = uptime_ns() / 1000;
    for (const uint32_t core : {0U, 2U}) {
      for (const std::string_view event : {"r11", "r8"}) {
        recorder_.device_source("ai_ctrl_cpu.data")
            .append(fmt::format("{0} {1}/{1} [{2:03}] {3}.{4:06}: {5} {6}:\n"
                                "\t    4005d0 {7}+0x1c (/usr/bin/{0})\n\n",
                                kDeviceProcess, kDevicePid, core, micros / 1'000'000,
                                micros % 1'000'000, 1 + at_.amount(900'000), event,
                                kFunctions[function()]));
      }
    }
  }

  void sample_scheduler_events() {
    if (at_.chip().has_stars()) {
      sample_scheduler(zeroed<SchedulerCpuRecord64>());
    } else {
      sample_scheduler(zeroed<SchedulerCpuRecord32>());
    }
  }

  template <class Record>
  void sample_scheduler(Record record) {
    record.magic = kSchedulerCpuMagic;
    record.address = static_cast<uint32_t>(0x1000 + 0x40 * function());
    record.events[0] = {0x11, 1 + at_.amount(400'000)};
    record.events[1] = {0x8, 1 + at_.amount(100'000)};
    recorder_.on_device("tscpu.data", record);
  }

  Sampler& at_;
  Recorder& recorder_;
  const Machine& machine_;
  uint64_t busy_ns_ = 0;
  std::array<uint64_t, 2> network_bytes_ = {7'000'000'000, 3'000'000'000};
};

}  // namespace

void sample_processors(Rank& rank, int64_t end_ns) {
  Sampler sampler(rank);
  ProcessorSampler processors(sampler);
  while (sampler.advance(end_ns)) processors.sample();
}

}  // namespace npuprof::simulate
