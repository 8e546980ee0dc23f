#include "app/server/details.h"

#include <fmt/format.h>

#include <array>

#include "app/server/arrows.h"
#include "app/server/search.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

constexpr std::string_view kStackArgument = "Call stack";

using Facts = std::vector<std::pair<std::string, std::string>>;

std::string facts_json(const Facts& facts) {
  return json_list(facts, [](const auto& fact) {
    return fmt::format("[{}, {}]", json_string(fact.first), json_string(fact.second));
  });
}

// A recorded stack is too long for a table, and goes to `stack` instead.
Facts arguments_of(const TimelineIndex& index, SliceAddress at, std::string& stack) {
  Facts facts;
  revisit(index, at, [&](const Slice& slice) {
    for (const Argument& each : slice.arguments) {
      std::string value = cell_text(each.value);
      if (each.name.view() == kStackArgument) {
        stack = std::move(value);
      } else if (!value.empty()) {
        facts.emplace_back(each.name.view(), std::move(value));
      }
    }
  });
  return facts;
}

Facts kernel_facts(const Trace& trace, const Work& kernel) {
  Facts facts;
  const auto add = [&](const char* name, StringId id) {
    if (id == StringId::kNotAvailable || id == StringId::kEmpty) return;
    facts.emplace_back(name, trace.strings.view(id));
  };
  const KernelKind& kind = trace.kind_of(kernel);
  add("Type", kind.type);
  add("Core", kind.core);
  add("Input shapes", kind.inputs.shapes);
  add("Input types", kind.inputs.data_types);
  add("Input formats", kind.inputs.formats);
  add("Output shapes", kind.outputs.shapes);
  add("Output types", kind.outputs.data_types);
  add("Output formats", kind.outputs.formats);
  return facts;
}

// The counters are named as in op_summary's headings.
Facts recorded_counters(const Profile& profile, const Trace& trace, const Work& kernel) {
  Facts facts;
  const Tasks& tasks = profile.tasks;
  const auto device = std::ranges::find(profile.devices, trace.device, &Device::id);
  if (device == profile.devices.end()) return facts;
  const auto starts = tasks.start_ns.begin();
  const auto [first, end] =
      std::equal_range(starts + device->first_task, starts + device->end_task, kernel.start_ns);
  for (auto task = static_cast<Row>(first - starts); task < end - starts && facts.empty(); ++task) {
    if (tasks.stream[task] != kernel.stream || tasks.counters[task] == kNoRow) continue;
    for (const Metric& metric : profile.metrics) {
      if (!metric.is_in_summary || !metric.is_measurable) continue;
      const CoreSample& sample = profile.sample_of(task, metric.core);
      const bool is_count = metric.formula == Metric::Formula::kCycles;
      facts.emplace_back(metric.heading,
                         cell_text(is_count ? Cell(sample.cycles) : Real{metric.evaluate(sample)}));
    }
  }
  return facts;
}

Facts counters_of(const OpenRank& rank, const TracedWork& kernel) {
  const Recording* recording = rank.input.recording();
  if (recording != nullptr && recording->profile() != nullptr) {
    return recorded_counters(*recording->profile(), *kernel.trace, *kernel.work);
  }
  Facts facts;
  for (size_t pipe = 0; pipe < kPipeNames.size(); ++pipe) {
    const double share = kernel.work->shares.parts[pipe] / PipeShares::kWhole;
    if (share == 0) continue;
    facts.emplace_back(fmt::format("Busiest {} unit", kPipeNames[pipe].view()),
                       fmt::format("{:.1f}% of cycles", share * 100));
  }
  return facts;
}

}  // namespace

std::string cell_text(const Cell& cell) {
  std::array<char, kRoomForNumber> room{};
  switch (cell.kind()) {
    case Cell::Kind::kText:
      return std::string(cell.text().view());
    case Cell::Kind::kInteger:
      return std::to_string(cell.integer());
    case Cell::Kind::kDuration:
    case Cell::Kind::kInstant:
      return {room.data(), print_thousandths(room.data(), cell.integer())};
    case Cell::Kind::kReal:
      return {room.data(), print_real(room.data(), cell.real())};
    default:
      return {};
  }
}

std::string details_json(const OpenRank& rank, SliceAddress at) {
  const TimelineIndex& index = rank.index;
  const Chains chains = chains_of(rank, at);
  const std::optional<TracedWork> work = work_at(rank, at);
  const bool is_kernel = work && work->is_kernel;

  // A kernel's stack is that of the operator or call that asked for it.
  std::optional<SliceAddress> on_host;
  std::string recorded_stack;
  Facts of_operator;
  if (index.group_of(at.track).is_on_host()) {
    on_host = at;
  } else if (work) {
    const Chain& chain = chains.first.front();
    on_host = chain.op ? chain.op : chain.launch;
    if (chain.op) of_operator = arguments_of(index, *chain.op, recorded_stack);
  }
  const Facts arguments = arguments_of(index, at, recorded_stack);
  std::vector<SliceAddress> stack;
  if (on_host) stack = slices_around(index, *on_host);
  if (on_host && *on_host != at) stack.push_back(*on_host);

  const auto place = [&](std::optional<SliceAddress> each) { return place_json(index, each); };
  const auto chain_json = [&](const Chain& chain) {
    return json_object(
        {{"op", place(chain.op)}, {"launch", place(chain.launch)}, {"work", place(chain.work)}});
  };
  return json_object(
      {{"place", place(at)},
       {"kernel", facts_json(is_kernel ? kernel_facts(*work->trace, *work->work) : Facts())},
       {"counters", facts_json(is_kernel ? counters_of(rank, *work) : Facts())},
       {"arguments", facts_json(arguments)},
       {"operator", facts_json(of_operator)},
       {"stack", json_list(stack, place)},
       {"recordedStack", json_string(recorded_stack)},
       {"chains", json_list(chains.first, chain_json)},
       {"chainCount", std::to_string(chains.count)}});
}

}  // namespace npuprof::inline app::server
