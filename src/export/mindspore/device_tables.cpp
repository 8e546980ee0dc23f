#include "export/mindspore/device_tables.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/strings.h"
#include "export/framework/cann_tables.h"
#include "export/framework/step_times.h"

namespace npuprof::mindspore {
namespace {

// Later versions of msprof call the first one "Mix Block Num", which MindSpore then keeps.
constexpr auto kNotAtLevel0 = std::to_array<std::string_view>(
    {"Mix Block Dim", "HF32 Eligible", "Input Shapes", "Input Data Types", "Input Formats",
     "Output Shapes", "Output Data Types", "Output Formats", "Context ID"});

class KernelOrigins {
 public:
  KernelOrigins(const Profile& profile, const HostActivity& host, const Links& links,
                std::span<const Step> steps)
      : host_(host), links_(links), finder_(steps, StepFinder::End::kIncluded) {
    for (const Step& step : steps) numbers_.push_back(parse_number<uint32_t>(step.id).value_or(0));
    if (profile.devices.empty()) return;
    const int64_t shift_ns = profile.devices.front().session.script_shift_ns;
    to_timeline_ns_ = (profile.dialect.timeline.shifts_times ? shift_ns : 0) -
                      (profile.dialect.summary.shifts_times ? shift_ns : 0);
  }

  Text name_of(Text kernel, int64_t start_ns) const {
    const Range* range = launch_of(kernel, start_ns);
    if (range == nullptr) return kernel;
    const Text launch = host_.strings[range->name];
    thread_local std::string name;
    name.assign(launch.view()).append("/").append(kernel.view());
    return {name.data(), static_cast<uint32_t>(name.size()),
            launch.is_plain() && kernel.is_plain()};
  }

  // The step that launched it, or else the one in which it ran.
  Cell step_of(Text kernel, int64_t start_ns) const {
    if (links_.empty()) return kBlank;
    const Range* range = launch_of(kernel, start_ns);
    Row step = range == nullptr ? kNoRow : finder_.find(range->start_ns);
    if (step == kNoRow) step = finder_.find(start_ns);
    return step == kNoRow ? Cell(kBlank) : Cell(numbers_[step]);
  }

 private:
  const Range* launch_of(Text kernel, int64_t start_ns) const {
    for (const Link& link : links_at(links_, start_ns + to_timeline_ns_)) {
      if (link.name.view() == kernel.view()) return &host_.ranges[link.range];
    }
    return nullptr;
  }

  const HostActivity& host_;
  const Links& links_;
  StepFinder finder_;
  std::vector<uint32_t> numbers_;
  int64_t to_timeline_ns_ = 0;
};

// So "hcom_send" and "hcom_receive" count as collectives.
bool is_point_to_point(std::string_view name) {
  return name.find("Send") != std::string_view::npos ||
         name.find("Receive") != std::string_view::npos;
}

std::string type_of_collective(std::string_view name) {
  // Each hides the longer names that start with it.
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"invalid", "broadcast", "allreduce", "reduce", "allgather", "scatter", "alltoall"});
  constexpr auto kDirections = std::to_array<std::string_view>({"receive", "send"});
  const std::string_view type =
      is_point_to_point(name) ? find_first_word(name, kDirections) : find_first_word(name, kTypes);
  if (!type.empty()) return std::string(type);
  const std::string own = absl::AsciiStrToLower(std::string(name.substr(name.rfind('/') + 1)));
  return own.substr(0, own.find("-op"));
}

}  // namespace

Table kernel_details_table(const Recorded& recorded) {
  const Profile* profile = recorded.profile;
  const Settings& settings = recorded.settings;
  const std::span<const Step> steps = recorded.steps;
  if (profile == nullptr) return {"kernel_details"};
  const auto origins =
      std::make_shared<KernelOrigins>(*profile, recorded.host, recorded.kernel_links, steps);
  const auto choose_columns = [is_level0 = settings.is_level0](std::vector<std::string> all) {
    std::erase_if(all, [&](const std::string& heading) {
      return heading == "Device_id" ||
             (is_level0 &&
              std::find(kNotAtLevel0.begin(), kNotAtLevel0.end(), heading) != kNotAtLevel0.end());
    });
    return all;
  };
  return kernel_details(profile,
                        {.choose_columns = choose_columns,
                         .step_heading = settings.has_step_ids() && !steps.empty() ? "Step ID" : "",
                         .step_of = std::bind_front(&KernelOrigins::step_of, origins),
                         .name_of = std::bind_front(&KernelOrigins::name_of, origins)});
}

Table step_trace_time_table(const Recorded& recorded) {
  const HostActivity& host = recorded.host;
  std::span<const Step> steps = recorded.steps;
  Step whole{"0"};
  const auto first = std::find_if(host.ranges.begin(), host.ranges.end(),
                                  [](const Range& range) { return range.is_slice(); });
  if (first != host.ranges.end()) whole.host_start_ns = first->start_ns;
  if (steps.empty()) steps = {&whole, 1};
  return without_first_column(step_time_table(split_steps_as_mindspore(recorded.profile, steps)));
}

StepCommunication sort_communication(const Transits& transits, const Settings& settings,
                                     std::span<const Step> steps) {
  const Step whole{"0"};
  if (steps.empty() || !settings.has_step_ids()) steps = {&whole, 1};
  return {transits,
          steps,
          {.is_point_to_point = is_point_to_point,
           .type_of = type_of_collective,
           .name_key = "op_name",
           .pads_slowest = true,
           .types_by_name_and_group = true}};
}

}  // namespace npuprof::mindspore
