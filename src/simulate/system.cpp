#include "simulate/system.h"

#include <fmt/core.h>

#include <array>

#include "layout/sample_records.h"
#include "layout/wide_records.h"
#include "simulate/kernel_counters.h"

namespace npuprof::simulate {
namespace {

constexpr uint32_t kStacks = 4;

class DeviceSampler {
 public:
  explicit DeviceSampler(Sampler& sampler) : at_(sampler), recorder_(sampler.rank.recorder) {}

  void sample() {
    if (chip_.has(Chip::kHbm)) sample_hbm();
    if (chip_.has(Chip::kDdr)) sample_ddr();
    if (chip_.scheduler == Scheduler::kFirmware) {
      sample_cache_of_310();
    } else {
      sample_cache();
    }
    if (chip_.has(Chip::kQos) && !chip_.has_wide_ids()) {
      recorder_.on_device("qos.data",
                          QosRecord{{}, at_.ticks(), {level(3'000), level(900), level(40)}});
    }
    if (chip_.has(Chip::kPcie)) sample_pcie();
    if (chip_.has(Chip::kHccs)) sample_hccs();
    if (chip_.has(Chip::kNic)) sample_port("nic.data", 1'000, 20'000, nic_);
    if (chip_.has(Chip::kRoce)) sample_port("roce.data", 200'000, 900'000, roce_);
    if (chip_.has(Chip::kUnifiedBus)) sample_unified_bus();
    if (chip_.has_stars()) sample_soc(at_);
    if (chip_.has(Chip::kMediaEngines)) sample_media_engine();
    if (!at_.rank.job().records_everything) return;
    if (chip_.has(Chip::kNetworkDevice)) sample_network_device();
    if (chip_.scheduler == Scheduler::kStars) sample_pipes(at_);
    if (chip_.has_wide_ids()) sample_ccu_channels(at_);
    sample_power(at_);
  }

 private:
  struct Totals {
    uint64_t packets = 0, bytes = 0;
  };

  uint32_t level(uint32_t busy) { return static_cast<uint32_t>(at_.level(busy)); }
  void write_line(std::string_view stem, std::string_view header, const std::string& values) {
    SliceWriter& source = recorder_.device_source(stem);
    if (at_.is_first()) source.append(header);
    source.append(fmt::format("{}:{:09}{}\n", at_.uptime_ns() / 1'000'000'000,
                              at_.uptime_ns() % 1'000'000'000, values));
  }

  void sample_hbm() {
    for (uint32_t stack = 0; stack < kStacks; ++stack) {
      for (const uint32_t event : {kMemoryReadEvent, kMemoryReadEvent + 1}) {
        const uint64_t bytes = at_.amount(event == kMemoryReadEvent ? 150'000'000 : 60'000'000);
        recorder_.on_device("hbm.data", EventCountRecord{at_.micros_since_sync(),
                                                         bytes / kHbmBytesPerCount, event, stack});
      }
    }
  }

  void sample_ddr() {
    for (const uint32_t event : {kMemoryReadEvent, kMemoryReadEvent + 1}) {
      const uint64_t count = at_.amount(event == kMemoryReadEvent ? 900'000 : 300'000);
      recorder_.on_device(
          "ddr.data", DdrRecord{static_cast<uint32_t>(at_.micros_since_sync()),
                                static_cast<uint32_t>(count), event, 0, DdrRecord::kAllMasters});
    }
  }

  void sample_cache() {
    for (uint32_t slice = 0; slice < chip_.cache_slices; ++slice) {
      const uint64_t requests = at_.amount(4'000);
      for (size_t slot = 0; slot < kCacheReadEvents.size(); ++slot) {
        const uint64_t count =
            kCacheEventRoles[slot] == kCacheHits ? requests * (3 + slice) / 10 : requests;
        recorder_.on_device("llc.data", EventCountRecord{at_.micros_since_sync(), count,
                                                         kCacheReadEvents[slot], slice});
      }
    }
  }

  // As `perf stat` prints it.
  void sample_cache_of_310() {
    const auto add = [&](const std::string& event, uint64_t count) {
      const uint64_t micros = at_.micros_since_sync();
      recorder_.device_source("llc.data")
          .append(fmt::format("{:6}.{:06}000 {:18} hisi_l3c0_1/{}/\n", micros / 1'000'000,
                              micros % 1'000'000, count, event));
    };
    if (at_.rank.job().samples_cache_capacity) {
      for (uint64_t cpu = 0; cpu < 8; ++cpu)
        add(fmt::format("dsid{}", cpu), at_.level(900 * (cpu + 1)));
      return;
    }
    for (const std::string way : {"read", "write"}) {
      const uint64_t lines = at_.amount(way == "read" ? 40'000 : 15'000);
      add(way + "_allocate", lines);
      add(way + "_hit", lines * 3 / 4);
      add(way + "_noallocate", lines / 5);
    }
  }

  void sample_pcie() {
    auto record = zeroed<PcieRecord>();
    record.uptime_ns = at_.uptime_ns();
    for (PcieRecord::Range& range : record.ranges) {
      const uint32_t mean = level(900);
      range = {mean / 2, mean * 3, mean};
    }
    recorder_.on_device("pcie.data", record);
  }

  void sample_hccs() {
    for (uint64_t& bytes : hccs_bytes_) bytes += at_.amount(9'000'000);
    write_line("hccs.data", "timestamp tx_amount rx_amount\n",
               fmt::format(" {} {}", hccs_bytes_[0], hccs_bytes_[1]));
  }

  void sample_port(std::string_view stem, uint32_t megabits, uint64_t bytes_per_ms,
                   std::array<Totals, 2>& ways) {
    const auto per_second = [&](uint64_t count) {
      return count * 1'000'000 / static_cast<uint64_t>(at_.interval_ns() / 1000);
    };
    std::string values = fmt::format(" {}", megabits);
    for (Totals& totals : ways) {
      const uint64_t bytes = at_.amount(bytes_per_ms);
      const uint64_t packets = bytes / 1'000;
      totals = {totals.packets + packets, totals.bytes + bytes};
      values += fmt::format(" {} {} {} {} 0 0", per_second(packets), per_second(bytes),
                            totals.packets, totals.bytes);
    }
    write_line(stem,
               "timestamp bandwidth rxPacket/s rxByte/s rxPackets rxBytes rxErrors rxDropped "
               "txPacket/s txByte/s txPackets txBytes txErrors txDropped funcId\n",
               values + " 0");
  }

  void sample_unified_bus() {
    for (uint16_t port = 0; port < 2; ++port) {
      recorder_.on_device(
          "ub.data",
          UnifiedBusRecord{
              {}, port, 0, at_.micros_since_sync(), {at_.level(21'000), at_.level(19'000)}, {}});
    }
  }

  void sample_network_device() {
    std::string line = std::to_string(at_.uptime_ns());
    for (size_t index = 0; index < network_totals_.size(); ++index) {
      line += fmt::format(" {}", network_totals_[index] += at_.amount(2'000 * (index + 1)));
    }
    recorder_.device_source("netdev_stats.data").append(line + "\n");
  }

  void sample_media_engine() {
    constexpr int kJpegDecoder = 1;
    const uint64_t frames = at_.amount(2);
    frames_ += frames;
    const bool has_unit = chip_.scheduler != Scheduler::kFirmware;
    write_line("dvpp.data",
               fmt::format("timestamp {}engine_type engine_id all_time all_frame all_utilization "
                           "proc_time proc_frame proc_utilization last_time last_frame\n",
                           has_unit ? "dvpp_id " : ""),
               fmt::format("{} {} 0 {} {} 20% {} {} 20% 100 1", has_unit ? " 0" : "", kJpegDecoder,
                           frames_ * 100, frames_, frames * 100, frames));
  }

  Sampler& at_;
  Recorder& recorder_;
  const Chip& chip_ = at_.chip();
  std::array<uint64_t, 2> hccs_bytes_ = {409'000'000'000, 410'000'000'000};
  std::array<Totals, 2> nic_, roce_;
  std::array<uint64_t, 15> network_totals_{};
  uint64_t frames_ = 0;
};

void sample_core(Sampler& at, uint8_t core, bool is_vector) {
  const Chip& chip = at.chip();
  const uint64_t cycles =
      at.amount(static_cast<uint64_t>(chip.simulated.core_mhz) * (is_vector ? 300 : 700));
  if (chip.has_wide_ids()) {
    at.rank.recorder.on_device("ffts_profile.data",
                               WideCoreSampleRecord{1,
                                                    {},
                                                    event_counts<kMaxCounters>(cycles, is_vector),
                                                    cycles,
                                                    at.ticks(),
                                                    kMaxCounters,
                                                    core,
                                                    {}});
    return;
  }
  at.rank.recorder.on_device(chip.has_stars() ? "ffts_profile.data"
                             : is_vector      ? "aiVectorCore.data"
                                              : "aicore.data",
                             CoreSampleRecord{1,
                                              {},
                                              event_counts<kCountersPerCore>(cycles, is_vector),
                                              cycles,
                                              at.uptime_ns(),
                                              kCountersPerCore,
                                              core,
                                              {}});
}

}  // namespace

Sampler::Sampler(Rank& sampled, int64_t first_ns)
    : rank(sampled),
      random_(rank.job().seed * 4096 + rank.id()),
      interval_ns_(int64_t{rank.job().sample_interval_us} * 1000),
      ns_(first_ns - interval_ns_) {}

bool Sampler::advance(int64_t end_ns) {
  ns_ += interval_ns_;
  ++index_;
  while (step_ < rank.truth.steps.size() && rank.truth.steps[step_].end_ns < ns_) ++step_;
  return ns_ < end_ns;
}

uint64_t Sampler::level(uint64_t busy) {
  const bool is_busy = step_ < rank.truth.steps.size() && rank.truth.steps[step_].start_ns <= ns_;
  return busy * (80 + random_() % 41) / (is_busy ? 100 : 2000);
}

void sample_cores(Rank& rank, int64_t end_ns) {
  const Chip& chip = *rank.job().chip;
  // The first round comes before recording begins, and gives the second its interval.
  for (Sampler at(rank, -500'000); at.advance(end_ns);) {
    for (uint8_t core = 0; core < chip.simulated.cube_cores; ++core) sample_core(at, core, false);
    for (uint8_t core = 0; core < chip.simulated.vector_cores; ++core) {
      sample_core(at, chip.first_vector_core + core, true);
    }
  }
}

void sample_device(Rank& rank, int64_t end_ns) {
  Sampler sampler(rank);
  DeviceSampler device(sampler);
  while (sampler.advance(end_ns)) device.sample();
}

}  // namespace npuprof::simulate
