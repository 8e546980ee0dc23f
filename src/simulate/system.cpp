#include "simulate/system.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "format/sample_records.h"
#include "simulate/kernels.h"

namespace npuprof::simulate {
namespace {

constexpr uint32_t kStacks = 4;
constexpr uint32_t kCacheSlices = 2;
constexpr uint16_t kDies = 2;
constexpr uint16_t kAccelerators = 3;

class DeviceSampler {
 public:
  explicit DeviceSampler(Sampler& sampler) : at_(sampler), recorder_(sampler.rank.recorder) {}

  void sample() {
    sample_memory();
    sample_pcie();
    sample_hccs();
    sample_port("nic.data", 1'000, 20'000, nic_);
    sample_port("roce.data", 200'000, 900'000, roce_);
    sample_soc();
    sample_media_engine();
  }

 private:
  struct Totals {
    uint64_t packets = 0, bytes = 0;
  };

  uint64_t uptime_ns() const {
    return static_cast<uint64_t>(recorder_.machine().uptime_ns(at_.ns()));
  }
  uint64_t ticks() const { return recorder_.machine().device_ticks(at_.ns()); }
  uint32_t level(uint32_t busy) { return static_cast<uint32_t>(at_.level(busy)); }
  void write_line(std::string_view stem, std::string_view header, const std::string& values) {
    SliceWriter& source = recorder_.device_source(stem);
    if (at_.is_first()) source.append(header);
    source.append(fmt::format("{}:{:09}{}\n", uptime_ns() / 1'000'000'000,
                              uptime_ns() % 1'000'000'000, values));
  }

  void sample_memory() {
    const auto micros = static_cast<uint64_t>(at_.ns() - kClockSyncNs) / 1000;
    for (uint32_t stack = 0; stack < kStacks; ++stack) {
      for (const uint32_t event : {kMemoryReadEvent, kMemoryReadEvent + 1}) {
        const uint64_t bytes = at_.amount(event == kMemoryReadEvent ? 150'000'000 : 60'000'000);
        recorder_.on_device("hbm.data",
                            EventCountRecord{micros, bytes / kHbmBytesPerCount, event, stack});
      }
    }
    for (uint32_t slice = 0; slice < kCacheSlices; ++slice) {
      const uint64_t requests = at_.amount(4'000);
      for (size_t slot = 0; slot < kCacheReadEvents.size(); ++slot) {
        const uint64_t count =
            kCacheEventRoles[slot] == kCacheHits ? requests * (3 + slice) / 10 : requests;
        recorder_.on_device("llc.data",
                            EventCountRecord{micros, count, kCacheReadEvents[slot], slice});
      }
    }
    recorder_.on_device("qos.data", QosRecord{{}, ticks(), {level(3'000), level(900), level(40)}});
  }

  void sample_pcie() {
    auto record = zeroed<PcieRecord>();
    record.uptime_ns = uptime_ns();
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

  void write_soc(SocRecord::Function function, uint8_t link, uint16_t unit,
                 std::array<uint64_t, 4> values) {
    auto record = zeroed<SocRecord>();
    record.function = function;
    record.link = link & 63U;
    record.magic = kStarsMagic;
    record.ticks = ticks();
    record.unit = unit;
    record.values = values;
    recorder_.on_device("stars_soc_profile.data", record);
  }

  void sample_soc() {
    const uint64_t l2_buffer = at_.level(5);
    write_soc(SocRecord::kLevels, 0, 0, {l2_buffer | at_.level(6) << 3});
    for (uint16_t unit = 0; unit < kAccelerators; ++unit) {
      write_soc(SocRecord::kAccelerator, 0, unit, {level(5), level(6), level(3), level(4)});
    }
    for (const SocRecord::Link link : {SocRecord::kPaLink, SocRecord::kPcieLink}) {
      write_soc(SocRecord::kChipLink, link, 1, {level(700), level(500)});
    }
    for (uint16_t die = 0; die < kDies; ++die) {
      std::array<uint32_t, 8> bytes{};
      for (uint32_t& count : bytes) count = static_cast<uint32_t>(at_.amount(500'000));
      write_soc(SocRecord::kDieLink, 0, die, std::bit_cast<std::array<uint64_t, 4>>(bytes));
    }
  }

  void sample_media_engine() {
    constexpr int kJpegDecoder = 1;
    const uint64_t frames = at_.amount(2);
    frames_ += frames;
    write_line("dvpp.data",
               "timestamp dvpp_id engine_type engine_id all_time all_frame all_utilization "
               "proc_time proc_frame proc_utilization last_time last_frame\n",
               fmt::format(" 0 {} 0 {} {} 20% {} {} 20% 100 1", kJpegDecoder, frames_ * 100,
                           frames_, frames * 100, frames));
  }

  Sampler& at_;
  Recorder& recorder_;
  std::array<uint64_t, 2> hccs_bytes_ = {409'000'000'000, 410'000'000'000};
  std::array<Totals, 2> nic_, roce_;
  uint64_t frames_ = 0;
};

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
  constexpr uint8_t kFirstVectorCore = 25;
  // The first round comes before recording begins, and gives the second its interval.
  for (Sampler at(rank, -500'000); at.advance(end_ns);) {
    for (uint8_t index = 0; index < kCubeCores + kVectorCores; ++index) {
      const bool is_vector = index >= kCubeCores;
      auto record = zeroed<CoreSampleRecord>();
      record.mode = 1;
      record.cycles = at.amount(kCoreMhz * (is_vector ? 300 : 700));
      for (size_t slot = 0; slot < record.counts.size(); ++slot) {
        record.counts[slot] =
            record.cycles * (is_vector ? kVectorShares : kCubeShares)[slot] / 1000;
      }
      record.uptime_ns = static_cast<uint64_t>(rank.recorder.machine().uptime_ns(at.ns()));
      record.counters = kCountersPerCore;
      record.core = is_vector ? index - kCubeCores + kFirstVectorCore : index;
      rank.recorder.on_device("ffts_profile.data", record);
    }
  }
}

void sample_device(Rank& rank, int64_t end_ns) {
  Sampler sampler(rank);
  DeviceSampler device(sampler);
  while (sampler.advance(end_ns)) device.sample();
}

}  // namespace npuprof::simulate
