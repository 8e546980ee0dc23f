#include "collector/options.h"

#include <npuprof/acl_prof.h>

#include <algorithm>
#include <bit>
#include <csignal>

#include "base/error.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

constexpr size_t kLongestPath = 900;  // Leaves room in MsprofCommandHandleParams.
constexpr double kLongestSeconds = 4'294'967'295;

struct Switch {
  std::string_view name;
  uint64_t mask;
  bool is_on_by_default = false;
};

constexpr auto kSwitches = std::to_array<Switch>({
    {"ascendcl", PROF_ACL_API_MASK, true},
    {"runtime_api", PROF_RUNTIME_API_MASK},
    {"aicpu", PROF_AICPU_TRACE_MASK},
    {"l2", PROF_L2CACHE_MASK},
    {"hccl", PROF_HCCL_TRACE_MASK},
    {"training_trace", PROF_TRAINING_TRACE_MASK},
    {"msproftx", PROF_MSPROFTX_MASK},
    {"task_memory", PROF_TASK_MEMORY_MASK},
    {"op_attr", PROF_OP_ATTR_MASK},
    {"task_tsfw", PROF_TASK_TSFW_MASK},
    {"instr_profiling", PROF_INSTR_MASK},
    {"aicore_shape", PROF_AICORE_SHAPE_MASK},
});

// Each level also has the bits of those below it.
constexpr std::array<uint64_t, 4> kLevelBits = {PROF_TASK_TIME_MASK, PROF_TASK_TIME_L1_MASK,
                                                PROF_TASK_TIME_L2_MASK, PROF_TASK_TIME_L3_MASK};

constexpr uint64_t kConstantBits =
    PROF_MODEL_LOAD_MASK | PROF_AICPU_MODEL_MASK | PROF_OP_DETAIL_MASK;
constexpr uint64_t kCounterBits = PROF_AICORE_METRICS_MASK | PROF_AIVECTORCORE_METRICS_MASK;

using Choices = std::vector<std::string_view>;

// Remembers which names were asked for, so that no option can be accepted and ignored.
class Reader {
 public:
  explicit Reader(const JsonObject& given) : given_(given) {}

  const JsonValue* find(std::string_view name) {
    known_.emplace(name);
    const auto found = given_.find(name);
    return found == given_.end() ? nullptr : &found->second;
  }

  [[noreturn]] void refuse(std::string_view name, const std::string& allowed) {
    throw UsageError(
        concat(name, ": \"", find(name)->text.substr(0, 80), "\" is not allowed; give ", allowed));
  }

  std::string text(std::string_view name, size_t most_bytes, const std::string& usual = "") {
    const JsonValue* value = find(name);
    if (value == nullptr) return usual;
    if (!value->is_string || value->text.find('\0') != std::string::npos) refuse(name, "a string");
    require_length(name, value->text, most_bytes);
    return value->text;
  }

  // An empty value stands for the usual one, as in the vendor's files.
  std::string choice(std::string_view name, const Choices& choices, std::string_view usual) {
    const JsonValue* value = find(name);
    if (value == nullptr || value->text.empty()) return std::string(usual);
    if (std::count(choices.begin(), choices.end(), value->text) == 0) {
      refuse(name, "one of " + join(choices, ", "));
    }
    return value->text;
  }

  Words list(std::string_view name, const Choices& choices = {}) {
    Words words;
    for (std::string& word : parts_of(text(name, kLongestOptions), ",")) {
      if (!choices.empty() && std::count(choices.begin(), choices.end(), word) == 0) {
        refuse(name, concat("any of ", join(choices, ", "), ", separated by commas"));
      }
      words.insert(std::move(word));
    }
    return words;
  }

  int64_t whole(std::string_view name, int64_t least, int64_t most, int64_t usual,
                std::string_view unit = "") {
    const JsonValue* value = find(name);
    if (value == nullptr) return usual;
    const std::string_view text = value->text;
    const auto number = to_number<int64_t>(text.substr(0, text.size() - unit.size()));
    if (!text.ends_with(unit) || !number || *number < least || *number > most) {
      refuse(name, concat("a whole number from ", least, unit, " to ", most, unit));
    }
    return *number;
  }

  int64_t nanoseconds(std::string_view name, double ns_per_unit) {
    const JsonValue* value = find(name);
    if (value == nullptr) return 0;
    const auto number = to_number<double>(value->text);
    if (!number || !(*number >= 0.001 && *number <= kLongestSeconds)) {
      refuse(name, "a number from 0.001 to 4294967295");
    }
    return static_cast<int64_t>(*number * ns_per_unit);
  }

  void require(std::string_view name, bool is_met, std::string_view condition) {
    if (find(name) != nullptr && !is_met) {
      throw UsageError(concat(name, ": is allowed only ", condition));
    }
  }

  void refuse_the_rest() const {
    for (const auto& [name, value] : given_) {
      if (known_.contains(name)) continue;
      throw UsageError(concat(name.substr(0, 80),
                              ": is not an option of this collector; its options are ",
                              join(known_, ", ")));
    }
  }

 private:
  const JsonObject& given_;
  Words known_;
};

void read_switches(Reader& read, Options& options) {
  for (const Switch& each : kSwitches) {
    if (read.choice(each.name, {"on", "off"}, each.is_on_by_default ? "on" : "off") == "on") {
      options.switches |= each.mask;
    }
  }
  const std::string engine = read.choice("ge_api", {"off", "l0", "l1"}, "off");
  if (engine != "off") options.switches |= PROF_GE_API_L0_MASK;
  if (engine == "l1") options.switches |= PROF_GE_API_L1_MASK;

  // task_trace is the older name.
  const Choices levels = {"on", "off", "l0", "l1", "l2", "l3"};
  const std::string level =
      read.choice("task_time", levels, read.choice("task_trace", levels, "on"));
  options.level = level == "off" ? -1 : level == "on" ? 1 : level[1] - '0';
  for (int each = 0; each <= options.level; ++each) options.switches |= kLevelBits.at(each);
  if (options.level >= 0) options.switches |= PROF_RUNTIME_TRACE_MASK | PROF_TRAINING_TRACE_MASK;
  options.switches |= kConstantBits;
  options.operator_types = read.list("optype");
  if (!options.operator_types.empty()) options.switches |= PROF_OP_MASK;
  // The graph engine gets these with the other options.
  read.text("fp_point", kLongestOptions);
  read.text("bp_point", kLongestOptions);
}

void read_device_sources(Reader& read, Options& options) {
  Choices groups(kMetricGroups.begin(), kMetricGroups.end());
  groups.emplace_back("none");
  options.metrics = read.choice("aic_metrics", groups, options.level > 0 ? "PipeUtilization" : "");
  if (options.metrics == "none") options.metrics.clear();
  if (!options.metrics.empty()) options.switches |= kCounterBits;
  options.samples_cores =
      read.choice("aic_mode", {"task-based", "sample-based"}, "") == "sample-based";
  read.require("aic_mode", !options.metrics.empty(), "with aic_metrics");
  options.core_hz = read.whole("aic_freq", 1, 100, options.core_hz);
  read.require("aic_freq", options.samples_cores, "with aic_mode sample-based");
  options.memory_hz = read.whole("sys_hardware_mem_freq", 1, 100, 0);
  options.counts_cache_writes = read.choice("llc_profiling", {"read", "write"}, "") == "write";
  read.require("llc_profiling", options.memory_hz > 0, "with sys_hardware_mem_freq");
  options.network_hz = read.whole("sys_io_sampling_freq", 1, 100, 0);
  options.link_hz = read.whole("sys_interconnection_freq", 1, 50, 0);
  options.media_hz = read.whole("dvpp_freq", 1, 100, 0);
  options.device_cpu_hz = read.whole("sys_cpu_freq", 1, 50, 0);
  options.low_power_hz = read.whole("sys_lp_freq", 1, 100, 0);
  options.qos_streams = read.list("sys_mem_serviceflow");
  // Only later chips have a shorter form of the records, which "on" asks for.
  options.records_blocks = read.choice("task_block", {"off", "on", "all"}, "off") != "off";
  options.pipe_sample_cycles =
      read.whole("instr_profiling_freq", 300, 30'000, options.pipe_sample_cycles);
  for (const std::string& word : read.list("devices")) {
    const uint32_t device = to_number<uint32_t>(word).value_or(MSPROF_MAX_DEV_NUM);
    if (device >= MSPROF_MAX_DEV_NUM)
      read.refuse("devices", "numbers from 0 to 63, separated by commas");
    options.devices.insert(device);
  }
}

void read_host_sources(Reader& read, Options& options) {
  options.host = read.list("host_sys", {"cpu", "mem", "disk", "network", "osrt"});
  options.host_usage = read.list("host_sys_usage", {"cpu", "mem"});
  options.host_hz = read.whole("host_sys_usage_freq", 1, 50, options.host_hz);
  options.included_domains = read.list("mstx_domain_include");
  options.excluded_domains = read.list("mstx_domain_exclude");
  for (const char* name : {"mstx_domain_include", "mstx_domain_exclude"}) {
    read.require(name, options.has(PROF_MSPROFTX_MASK), "with msproftx on");
  }
  read.require("mstx_domain_exclude",
               options.included_domains.empty() || options.excluded_domains.empty(),
               "without mstx_domain_include");
}

void read_extent(Reader& read, Options& options) {
  options.storage_limit_bytes = read.whole("storage_limit", 1, UINT32_MAX, 0, "MB") << 20;
  options.delay_ns = read.nanoseconds("delay", 1e9);
  options.duration_ns = read.nanoseconds("duration", 1e9);
  options.flight_ns = read.nanoseconds("flight_seconds", 1e9);
  options.slow_step_ns = read.nanoseconds("slow_step_ms", 1e6);
  const std::string signal = read.choice("flight_signal", {"USR1", "USR2", "none"}, "USR2");
  if (options.flight_ns > 0 && signal != "none") {
    options.flight_signal = signal == "USR1" ? SIGUSR1 : SIGUSR2;
  }
  for (const char* name : {"slow_step_ms", "flight_signal"}) {
    read.require(name, options.flight_ns > 0, "with flight_seconds");
  }
}

}  // namespace

void require_length(std::string_view name, std::string_view value, size_t most_bytes) {
  if (value.size() <= most_bytes) return;
  throw UsageError(concat(name, ": has ", value.size(), " bytes; the limit is ", most_bytes));
}

JsonObject parse_options(std::string_view source, std::string_view text) {
  require_length(source, text, kLongestOptions);
  return parse_flat_object(source, text);
}

Options read_options(JsonObject given) {
  Options options;
  Reader read(given);
  options.output = read.text("output", kLongestPath, options.output);
  if (options.output.empty()) read.refuse("output", "a folder");
  options.job_id = read.text("job_id", MSPROF_OPTIONS_DEF_LEN_MAX - 1);
  options.rank = read.whole("rank", 0, INT32_MAX, options.rank);
  read_switches(read, options);
  read_device_sources(read, options);
  read_host_sources(read, options);
  read_extent(read, options);
  read.refuse_the_rest();
  options.given = std::move(given);
  require_length("the options together", to_json(options.given), kLongestOptions);
  return options;
}

JsonObject options_of_switches(uint64_t switches, uint32_t metrics) {
  JsonObject options;
  const auto take = [&](uint64_t mask) {
    const bool is_on = (switches & mask) != 0;
    switches &= ~mask;
    return is_on;
  };
  for (const Switch& each : kSwitches) {
    options[std::string(each.name)].text = take(each.mask) ? "on" : "off";
  }
  options["task_time"].text = options["ge_api"].text = "off";
  // Attributes are reported with the operators' other details.
  if (options["op_attr"].text == "on") switches |= PROF_TASK_TIME_L1_MASK;
  for (size_t level = 0; level < kLevelBits.size(); ++level) {
    if (take(kLevelBits[level])) options["task_time"].text = concat('l', level);
  }
  if (take(PROF_GE_API_L0_MASK)) options["ge_api"].text = "l0";
  if (take(PROF_GE_API_L1_MASK)) options["ge_api"].text = "l1";
  if (metrics >= kMetricGroups.size() && metrics != ACL_AICORE_NONE) {
    throw UsageError(concat("aicoreMetrics: ", metrics, " is not allowed; give 0 to 8, or 255"));
  }
  const bool counts = take(kCounterBits) && metrics != ACL_AICORE_NONE;
  options["aic_metrics"].text = counts ? kMetricGroups[metrics] : "none";
  take(PROF_RUNTIME_TRACE_MASK | kConstantBits);
  if (switches != 0) {
    throw UsageError(concat("dataTypeConfig: bit ", std::countr_zero(switches),
                            " is not allowed; give the ACL_PROF_* bits of npuprof/acl_prof.h"));
  }
  return options;
}

}  // namespace npuprof::collector
