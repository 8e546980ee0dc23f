#include "model/metrics.h"

#include <fmt/core.h>

#include <algorithm>

namespace npuprof::inline model {
namespace {

using Formula = Metric::Formula;

enum class ShownFor : uint8_t { kBoth, kCube, kVector };

struct EventTerm {
  uint32_t event;
  double weight = 1;
};

struct Definition {
  std::string name;
  std::string_view unit;
  Formula formula;
  std::vector<EventTerm> terms;
  ShownFor shown_for = ShownFor::kBoth;
};

class GroupBuilder {
 public:
  // Most of the 310's task metrics have the factors of samples, which are those of the vendor's
  // C++.
  GroupBuilder(CoreDesign design, bool script_metrics)
      : design_(design),
        is_script_(script_metrics && design != CoreDesign::k310),
        is_task_of_310_(script_metrics && !is_script_) {}

  std::vector<Definition> build(const CounterSetup& setup) && {
    if (design_ == CoreDesign::k950) {
      add_group_of_950(setup.group);
    } else if (design_ != CoreDesign::kUnknown) {
      add_group(setup.group);
    }
    if (definitions_.empty()) {
      for (const uint32_t event : setup.events) total(fmt::format("r{:x}", event), {{event}});
    }
    return std::move(definitions_);
  }

 private:
  using enum ShownFor;
  using Terms = std::vector<EventTerm>;

  void add_group(const std::string& group) {
    if (group == "PipeUtilization") {
      pipes();
    } else if (group == "PipeUtilizationExct") {
      cube_pipes();
    } else if (group == "PipelineExecuteUtilization") {
      executing_pipes();
    } else if (group == "ArithmeticUtilization") {
      arithmetic();
    } else if (group == "Memory") {
      memory();
    } else if (group == "MemoryL0") {
      level0_memory();
    } else if (group == "MemoryUB") {
      unified_buffer();
    } else if (group == "MemoryAccess") {
      memory_access();
    } else if (group == "ResourceConflictRatio") {
      conflicts();
    } else if (group == "L2Cache") {
      l2_cache();
    }
  }

  void add_group_of_950(const std::string& group) {
    if (group == "PipeUtilization") {
      pipe("vec", {{0x501}}, kVector);
      pipe("mac", {{0x301}}, kCube);
      pipe("scalar", {{0x1}});
      pipe("mte1", {{0x701}}, kCube);
      pipe("mte2", {{0x202}});
      pipe("mte3", {{0x203}});
      pipe("fixpipe", {{0x714}}, kCube);
      quotient("icache_miss_rate", {{0x35}, {0x34}});
    } else if (group == "ArithmeticUtilization") {
      share("mac_fp16", {{0x323}}, kCube);
      share("mac_int8", {{0x324}}, kCube);
      total("cube_fops", {{0x323, 8192}, {0x324, 16384}}, kCube);
    } else if (group == "Memory") {
      bandwidth("ub_read_bw", {{0x56F, 1024}, {0x571, 256}}, kVector);
      bandwidth("ub_write_bw", {{0x570, 1024}}, kVector);
      bandwidth("l1_read_bw", {{0x707, 4096}}, kCube);
      bandwidth("l1_write_bw", {{0x709, 2048}}, kCube);
      // The vendor's exporter knows the first of each pair, and its collector asks for the second.
      bandwidth("main_mem_read_bw", {{0x400, 64}, {0x422, 64}});
      bandwidth("main_mem_write_bw", {{0x401, 64}, {0x423, 64}});
    } else if (group == "MemoryL0") {
      bandwidth("l0a_read_bw", {{0x304, 4096}}, kCube);
      bandwidth("l0a_write_bw", {{0x703, 4096}}, kCube);
      bandwidth("l0b_read_bw", {{0x306, 2048}}, kCube);
      bandwidth("l0b_write_bw", {{0x705, 2048}}, kCube);
      bandwidth("l0c_read_bw", {{0x712, 2048}}, kVector);
      bandwidth("l0c_read_bw_cube", {{0x30A, 2048}}, kCube);
      bandwidth("l0c_write_bw_cube", {{0x308, 2048}}, kCube);
    } else if (group == "MemoryUB") {
      bandwidth("ub_read_bw_vector", {{0x571, 256}}, kVector);
      bandwidth("ub_write_bw_vector", {{0x572, 256}}, kVector);
      bandwidth("ub_read_bw_scalar", {{0x3, 128}});
      bandwidth("ub_write_bw_scalar", {{0x5, 128}});
      bandwidth("fixp2ub_write_bw", {{0x70C, 2048}});
    } else if (group == "ResourceConflictRatio") {
      share("vec_bank_cflt", {{0x540}, {0x556}}, kVector);
      quotient("vec_resc_cflt_ratio", {{0x528}, {0x502}}, kVector);
    } else if (group == "L2Cache") {
      total("read_local_l2_hit", {{0x424}});
      total("read_local_l2_miss", {{0x425}});
      total("read_local_l2_victim", {{0x426}});
      total("write_local_l2_hit", {{0x42A}});
      total("write_local_l2_miss", {{0x42B}});
      total("write_local_l2_victim", {{0x42C}});
    }
  }

  void total(std::string name, Terms terms, ShownFor shown = kBoth, std::string_view unit = "") {
    definitions_.push_back({std::move(name), unit, Formula::kTotal, std::move(terms), shown});
  }
  void share(const std::string& name, Terms terms, ShownFor shown = kBoth) {
    definitions_.push_back({name + "_ratio", "", Formula::kCycleShare, std::move(terms), shown});
  }
  void pipe(const std::string& name, const Terms& terms, ShownFor shown = kBoth) {
    definitions_.push_back({name + "_time", "(us)", Formula::kBusyTime, terms, shown});
    share(name, terms, shown);
  }
  void bandwidth(std::string name, Terms bits, ShownFor shown = kBoth) {
    definitions_.push_back(
        {std::move(name), "(GB/s)", Formula::kBandwidth, std::move(bits), shown});
  }
  void volume(const std::string& name, Terms kib) {
    total(name + "_datas", std::move(kib), kBoth, "(KB)");
  }
  void quotient(std::string name, Terms terms, ShownFor shown = kBoth) {
    definitions_.push_back({std::move(name), "", Formula::kQuotient, std::move(terms), shown});
  }
  void instruction_cache() { quotient("icache_miss_rate", {{0x55}, {0x54}}); }

  void pipes() {
    pipe("vec", {{0x8}}, kVector);
    pipe("mac", {{0xA}}, kCube);
    pipe("scalar", {{0x9}});
    pipe("mte1", {{0xB}}, kCube);
    pipe("mte2", {{0xC}});
    pipe("mte3", {{0xD}});
    instruction_cache();
  }
  void cube_pipes() {
    pipe("mac", {{0x416}, {0x417}}, kCube);
    pipe("scalar", {{0x9}});
    pipe("mte1", {{0x302}}, kCube);
    pipe("mte2", {{0xC}});
    pipe("fixpipe", {{0x303}}, kCube);
    instruction_cache();
  }
  void executing_pipes() {
    pipe("vec_exe", {{0x12C}});
    pipe("mac_exe", {{0x49}, {0x4A}});
    pipe("scalar_exe", {{0x9}});
    pipe("mte1_exe", {{0x302}});
    pipe("mte2_exe", {{0xC}});
    pipe("mte3_exe", {{0xD}});
    pipe("fixpipe_exe", {{0x303}});
  }
  void arithmetic() {
    share("mac_fp16", {{0x49}}, kCube);
    share("mac_int8", {{0x4A}}, kCube);
    share("vec_fp32", {{0x4B}}, kVector);
    share("vec_fp16", {{0x4C}, {0x4D}}, kVector);
    share("vec_int32", {{0x4E}}, kVector);
    share("vec_misc", {{0x4F}}, kVector);
    total("cube_fops", {{0x49, 8192}, {0x4A, 16384}}, kCube);
    const bool is_narrow = design_ == CoreDesign::k310P;
    total("vector_fops",
          {{0x4C, 128},
           {0x4D, 64},
           {0x4B, design_ == CoreDesign::k310 ? 32.0 : 64.0},
           {0x4E, is_narrow ? 16.0 : 64.0},
           {0x4F, is_narrow ? 16.0 : 32.0}},
          kVector);
  }
  void memory() {
    bandwidth("ub_read_bw", {{0x15, 1024}}, kVector);
    bandwidth("ub_write_bw", {{0x16, 1024}}, kVector);
    bandwidth("l1_read_bw", {{0x31, 4096}}, kCube);
    bandwidth("l1_write_bw", {{0x32, is_script_ ? 2048.0 : 1024.0}}, kCube);
    if (is_task_of_310_) l2_bandwidth();
    const double main_bits = is_task_of_310_ ? 2048 : 64;
    bandwidth("main_mem_read_bw", {{0x12, main_bits}});
    bandwidth("main_mem_write_bw", {{0x13, main_bits}});
    if (!is_script_ && !is_task_of_310_) l2_bandwidth();
  }
  void l2_bandwidth() {
    bandwidth("l2_read_bw", {{0xF, 2048}});
    bandwidth("l2_write_bw", {{0x10, 2048}});
  }
  void level0_memory() {
    const double cube_bits = is_script_ ? 2048 : 8192;
    bandwidth("l0a_read_bw", {{0x1B, 4096}}, kCube);
    bandwidth("l0a_write_bw", {{0x1C, 4096}}, kCube);
    bandwidth("l0b_read_bw", {{0x21, is_script_ ? 2048.0 : 4096.0}}, kCube);
    bandwidth("l0b_write_bw", {{0x22, 2048}}, kCube);
    bandwidth("l0c_read_bw", {{0x27, 2048}}, kVector);
    bandwidth("l0c_write_bw", {{0x29, 2048}}, kVector);
    bandwidth("l0c_read_bw_cube", {{0x28, cube_bits}}, kCube);
    bandwidth("l0c_write_bw_cube", {{0x2A, cube_bits}}, kCube);
  }
  void unified_buffer() {
    if (is_task_of_310_) {
      bandwidth("ub_read_bw_mte", {{0x3D, 1024}});
      bandwidth("ub_write_bw_mte", {{0x3E, 1024}});
      bandwidth("ub_read_bw_vector", {{0x43, 4096}});
      bandwidth("ub_write_bw_vector", {{0x44, 2048}});
      bandwidth("ub_read_bw_scalar", {{0x37, 8192}});
      bandwidth("ub_write_bw_scalar", {{0x38, 8192}});
      return;
    }
    // The three-digit events are the 310B's; a capture has one set or the other.
    bandwidth("ub_read_bw_vector", {{0x43, 256}, {0x17F, 256}, {0x180, 256}}, kVector);
    bandwidth("ub_write_bw_vector", {{0x44, 256}, {0x191, 256}}, kVector);
    bandwidth("ub_read_bw_scalar", {{0x37, 128}});
    bandwidth("ub_write_bw_scalar", {{0x38, 128}});
  }
  void memory_access() {
    volume("read_main_memory", {{0x50D, 0.125}, {0x50E, 0.125}});
    volume("write_main_memory", {{0x50C, 0.125}});
    volume("GM_to_L1", {{0x32, 0.25}, {0x206, -0.25}});
    volume("L0C_to_L1", {{0x206, 0.125}});
    volume("L0C_to_GM", {{0x20C, 0.125}, {0x206, -0.125}});
    volume("GM_to_UB", {{0x3E, 0.125}});
    volume("UB_to_GM", {{0x3D, 0.125}});
  }
  void conflicts() {
    share("vec_bankgroup_cflt", {{0x64}}, kVector);
    share("vec_bank_cflt", {{0x65}}, kVector);
    share("vec_resc_cflt", {{0x66}}, kVector);
  }
  void l2_cache() {
    total("write_cache_hit", {{0x500}});
    total("write_cache_miss_allocate", {{0x502}});
    total("r0_read_cache_hit", {{0x504}});
    total("r0_read_cache_miss_allocate", {{0x506}});
    total("r1_read_cache_hit", {{0x508}});
    total("r1_read_cache_miss_allocate", {{0x50A}});
  }

  CoreDesign design_;
  bool is_script_, is_task_of_310_;
  std::vector<Definition> definitions_;
};

std::vector<Metric::Term> find_slots(const Definition& definition, const CounterSetup& setup) {
  std::vector<Metric::Term> terms;
  for (const EventTerm& term : definition.terms) {
    const auto slot = static_cast<size_t>(
        std::find(setup.events.begin(), setup.events.end(), term.event) - setup.events.begin());
    if (slot < std::min(setup.events.size(), kMaxCounters)) {
      terms.push_back({slot, term.weight});
    }
  }
  return terms;
}

// The 310B's core has no counters for these, though their groups can be recorded.
bool is_measurable_on_310b(std::string_view name) {
  constexpr auto kLacking = std::to_array<std::string_view>(
      {"vec_time", "vec_ratio", "ub_read_bw", "ub_write_bw", "l0c_write_bw", "l2_write_bw",
       "vec_fp32_ratio", "vec_fp16_ratio", "vec_int32_ratio", "vec_misc_ratio",
       "vec_bankgroup_cflt_ratio", "vec_bank_cflt_ratio", "vec_resc_cflt_ratio"});
  return std::find(kLacking.begin(), kLacking.end(), name) == kLacking.end();
}

}  // namespace

double Metric::evaluate(const CoreSample& sample) const {
  const auto cycles = static_cast<double>(sample.cycles);
  if (formula == Formula::kCoreTime) return sample.time_us;
  if (formula == Formula::kCycles) return cycles;
  const auto count = [&](const Term& term) {
    return term.weight * static_cast<double>(sample.counts[term.slot]);
  };
  if (formula == Formula::kQuotient) {
    return terms.size() == 2 && count(terms[1]) > 0 ? count(terms[0]) / count(terms[1]) : 0;
  }
  double sum = 0;
  for (const Term& term : terms) sum += count(term);
  if (formula == Formula::kTotal) return sum;
  if (sample.cycles == 0) return 0;
  constexpr double kBitsPerGibibyte = 0x1p33;
  if (formula == Formula::kBandwidth) {
    return sum / cycles * sample.nominal_mhz * 1e6 / kBitsPerGibibyte;
  }
  return sum / cycles * (formula == Formula::kBusyTime ? sample.time_us : 1);
}

std::vector<Metric> make_metrics(const CounterSetup& setup, CoreKind core, CoreDesign design,
                                 bool script_metrics, StringPool& strings) {
  const std::string prefix = std::array{"aic_", "aiv_", ""}[static_cast<size_t>(core)];
  const ShownFor foreign = core == CoreKind::kCube ? ShownFor::kVector : ShownFor::kCube;
  std::vector<Metric> metrics;
  const auto add = [&](const Definition& definition, std::string heading) {
    metrics.push_back(
        {.name = strings.intern(prefix + definition.name),
         .heading = std::move(heading),
         .core = core,
         .is_in_summary = core == CoreKind::kCombined || definition.shown_for != foreign,
         .is_measurable = design != CoreDesign::k310B || is_measurable_on_310b(definition.name),
         .formula = definition.formula,
         .terms = find_slots(definition, setup)});
  };
  add({"total_time", "", Formula::kCoreTime, {}},
      core == CoreKind::kVector ? "aiv_time(us)" : "aicore_time(us)");
  add({"total_cycles", "", Formula::kCycles, {}}, prefix + "total_cycles");
  for (const Definition& definition : GroupBuilder(design, script_metrics).build(setup)) {
    add(definition, prefix + definition.name + std::string(definition.unit));
  }
  return metrics;
}

}  // namespace npuprof::inline model
