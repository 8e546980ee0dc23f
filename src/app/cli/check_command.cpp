#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "analyse/advice.h"
#include "app/cli/captures.h"
#include "app/cli/check_folder.h"
#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "base/error.h"
#include "base/strings.h"
#include "model/selection.h"
#include "write/json_text.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

size_t count_kernels(const Profile& profile, const Device& device) {
  const auto ops = profile.tasks.op.begin();
  return static_cast<size_t>(std::count_if(ops + device.first_task, ops + device.end_task,
                                           [](Row op) { return op != kNoRow; }));
}

int64_t end_ns(const Profile& profile) {
  return profile.session.end_ns.value_or(profile.last_event_ns);
}

template <class... Values>
void line(fmt::format_string<Values...> format, Values&&... values) {
  print_line(fmt::format(format, std::forward<Values>(values)...));
}

std::string_view model_name(const Profile& profile, uint32_t model) {
  return profile.strings.view(profile.model_name(model, StringId::kEmpty));
}

size_t count_collectives(const Profile& profile, const Device& device) {
  const Column<Collective>& all = profile.communication.collectives;
  return static_cast<size_t>(std::count_if(all.begin(), all.end(), [&](const Collective& each) {
    return &profile.devices[each.device] == &device;
  }));
}

// Models that ran tasks or marked iterations. A captured graph marks none.
std::vector<IterationSeries> list_models(const Profile& profile, const Device& device) {
  std::vector<IterationSeries> all = list_iterations(device);
  std::set<uint32_t> unmarked;
  for (Row row = device.first_task; row < device.end_task; ++row) {
    if (profile.model_of(row) != kNoModel) unmarked.insert(profile.model_of(row));
  }
  for (const IterationSeries& series : all) unmarked.erase(series.model);
  for (const uint32_t model : unmarked) all.push_back({model, 0, 0, 0, false});
  return all;
}

std::vector<std::string> slowest_iterations(const Device& device, uint32_t model) {
  constexpr size_t kListed = 5;
  std::vector<std::pair<int64_t, uint32_t>> all;
  for (const Iteration& each : device.iterations) {
    if (each.model == model) all.emplace_back(each.start_ns - each.end_ns, each.index);
  }
  std::sort(all.begin(), all.end());
  std::vector<std::string> slowest(std::min(all.size(), kListed));
  for (size_t place = 0; place < slowest.size(); ++place) {
    slowest[place] = std::to_string(all[place].second);
  }
  return slowest;
}

void print_device(const Profile& profile, const Device& device) {
  const size_t collectives = count_collectives(profile, device);
  line("  device {}: {}, {}{}", device.id, counted(device.end_task - device.first_task, "task"),
       counted(count_kernels(profile, device), "kernel"),
       collectives == 0 ? "" : ", " + counted(collectives, "collective"));
  for (const IterationSeries& series : list_models(profile, device)) {
    const std::string_view name =
        series.is_of_user_steps ? "the program's steps" : model_name(profile, series.model);
    line("    model {}{}: {}", series.model, name.empty() ? "" : fmt::format(" ({})", name),
         series.count == 0 ? "no marked iterations"
                           : fmt::format("iterations {} to {}", series.first, series.last));
  }
}

std::string_view framework_name(const FrameworkFolder& folder) {
  return folder.framework == Framework::kTorch ? "torch_npu" : "MindSpore";
}

std::vector<Advice> advice_for(const Recording& recording) {
  if (recording.profile() == nullptr) return {};
  return recording_advice(*recording.profile(), identify(recording.found()).options);
}

void print_profile(const Profile& profile) {
  line("  {}, level {}, process {} on {}, {:.3f} s", profile.chip,
       profile.level.empty() ? "unknown" : profile.level, profile.pid, profile.host_name,
       static_cast<double>(end_ns(profile) - profile.session.start_ns) / 1e9);
  if (profile.rank) line("  rank {}", *profile.rank);
  line("  host: {}", counted(profile.calls.size(), "API call"));
  for (const Device& device : profile.devices) print_device(profile, device);
}

void print_text(const Recording& recording) {
  const Health& health = recording.health();
  line("{}: {}", recording.found().path.native(), status_of(health));
  if (const auto& framework = recording.found().framework) {
    line("  recorded by {}", framework_name(*framework));
  }
  if (recording.profile() != nullptr) print_profile(*recording.profile());
  if (!health.sources.empty()) {
    fmt::print("\n{:<40} {:>6} {:>11} {:>9}  Holds\n", "Source", "Slices", "Bytes", "Records");
  }
  for (const SourceSummary& source : health.sources) {
    line("  {:<38} {:>6} {:>11} {:>9}  {}", source.folder + "/" + source.stem, source.slices,
         source.bytes, source.records, source.holds.empty() ? "(no decoder)" : source.holds);
  }
  print_findings(health);
  std::string_view title = "Not in this capture";
  for (const Advice& advice : advice_for(recording)) {
    if (!title.empty()) fmt::print("\n{}\n", std::exchange(title, ""));
    line("  {}", advice.missing);
    line("    msprof {}; in a framework, {}", advice.msprof_option, advice.framework_option);
  }
}

std::string recording_json(const Recording& recording) {
  const Profile absent;
  const Profile& profile = recording.profile() != nullptr ? *recording.profile() : absent;
  const Health& health = recording.health();
  const std::optional<FrameworkFolder>& framework = recording.found().framework;
  const std::optional<uint32_t> rank =
      framework && framework->rank ? framework->rank : profile.rank;
  using std::to_string;
  const auto model_json = [&](const Device& device, const IterationSeries& series) {
    const auto if_marked = [&](uint32_t index) {
      return series.count > 0 ? to_string(index) : "null";
    };
    return json_object(
        {{"id", to_string(series.model)},
         {"name", json_string(model_name(profile, series.model))},
         {"iterations", to_string(series.count)},
         {"first_iteration", if_marked(series.first)},
         {"last_iteration", if_marked(series.last)},
         {"slowest_iterations", json_list(slowest_iterations(device, series.model))}});
  };
  const auto device_json = [&](const Device& device) {
    return json_object({{"id", to_string(device.id)},
                        {"tasks", to_string(device.end_task - device.first_task)},
                        {"kernels", to_string(count_kernels(profile, device))},
                        {"collectives", to_string(count_collectives(profile, device))},
                        {"models", json_list(list_models(profile, device),
                                             std::bind_front(model_json, std::cref(device)))}});
  };
  const auto source_json = [](const SourceSummary& source) {
    return json_object({{"folder", json_string(source.folder)},
                        {"name", json_string(source.stem)},
                        {"holds", source.holds.empty() ? "null" : json_string(source.holds)},
                        {"slices", to_string(source.slices)},
                        {"bytes", to_string(source.bytes)},
                        {"records", to_string(source.records)},
                        {"damaged", fmt::to_string(source.is_damaged)}});
  };
  const auto advice_json = [](const Advice& advice) {
    return json_object({{"data", json_string(advice.missing)},
                        {"msprof_option", json_string(advice.msprof_option)},
                        {"framework_option", json_string(advice.framework_option)}});
  };
  return json_object({{"path", json_string(recording.found().path.native())},
                      {"status", json_string(status_of(health))},
                      {"framework", framework ? json_string(framework_name(*framework)) : "null"},
                      {"chip", json_string(profile.chip)},
                      {"level", json_string(profile.level)},
                      {"host_name", json_string(profile.host_name)},
                      {"pid", to_string(profile.pid)},
                      {"rank", rank ? to_string(*rank) : "null"},
                      {"start_ns", to_string(profile.session.start_ns)},
                      {"end_ns", to_string(end_ns(profile))},
                      {"api_calls", to_string(profile.calls.size())},
                      {"devices", json_list(profile.devices, device_json)},
                      {"sources", json_list(health.sources, source_json)},
                      {"damage", findings_json(health, true)},
                      {"notes", findings_json(health, false)},
                      {"not_recorded", json_list(advice_for(recording), advice_json)}});
}

std::string failure_json(const fs::path& path, const std::string& error) {
  return json_object({{"path", json_string(path.native())},
                      {"status", json_string("unreadable")},
                      {"error", json_string(error)}});
}

// Describes each recording as it is read, in text, or else keeps its JSON.
struct Checker {
  bool as_json;
  std::vector<std::string> captures = {}, exports = {};
  size_t described = 0;
  bool has_loss = false;
  // By each recording's path: the fewest ranks that its job can have, by the ends of its links.
  std::map<fs::path, uint32_t> world_sizes = {};

  void note_link(const OpenInput& input, uint32_t source, uint32_t destination) {
    uint32_t& world_size = world_sizes[input.input().path];
    for (const uint32_t place : {source, destination}) {
      if (place != kNoPlace) world_size = std::max(world_size, place + 1);
    }
  }

  void begin_text() {
    if (described++ > 0 && !as_json) fmt::print("\n");
  }

  void check_captures(const Discovery& found) {
    const auto describe = [&](size_t /*index*/, const OpenInput& input) {
      begin_text();
      as_json ? captures.push_back(recording_json(*input.recording()))
              : print_text(*input.recording());
      if (const Profile* profile = input.recording()->profile()) {
        for (const TransferKind& kind : profile->communication.kinds)
          note_link(input, kind.source_rank, kind.destination_rank);
      }
    };
    const auto describe_failure = [&](size_t index, const std::string& error) {
      tell("error", error);
      captures.push_back(failure_json(found.folders[index].path, error));
    };
    has_loss |= visit_captures(found, {describe, describe_failure}) != ExitStatus::kDone;
  }

  void check_export(const Input& source) {
    try {
      Progress uncounted;
      OpenInput input(source, {}, uncounted);
      const std::vector<Trace> traces = input.traces(Detail::kAnswers);
      input.read_remaining_files();
      const RankAnalysis analysis = input.exported_analysis(traces.front());
      for (const LinkRecord& link : analysis.links) note_link(input, link.source, link.destination);
      has_loss |= input.health().has_loss();
      begin_text();
      as_json ? exports.push_back(export_json(input, traces)) : print_export(input, traces);
    } catch (const InputError& error) {
      has_loss = true;
      tell("error", error.what());
      exports.push_back(failure_json(source.path, error.what()));
    }
  }
};

}  // namespace

ExitStatus run_check(const fs::path& path, bool captures_only, bool as_json) {
  Inputs found =
      find_inputs(path, captures_only ? Search::kCaptures : Search::kCapturesAndFrameworks);
  tell_unreadable(found.unreadable);
  Checker checker{as_json};
  if (!found.captures.empty()) checker.check_captures({found.captures});
  for (Run& run : found.runs) {
    for (const Input& input : run.inputs) {
      if (!input.raw) checker.check_export(input);
      run.world_size = std::max(run.world_size, checker.world_sizes[input.path]);
    }
  }
  if (as_json) {
    JsonMembers members = runs_json(found);
    members.insert(members.end(), {{"captures", json_list(checker.captures)},
                                   {"exports", json_list(checker.exports)}});
    fmt::print("{}\n", json_object(members));
  } else {
    print_runs(found);
  }
  if (checker.described == 0) return ExitStatus::kFailed;
  return checker.has_loss || !found.unreadable.empty() ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof::inline app
