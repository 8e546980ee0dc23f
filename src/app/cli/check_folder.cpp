#include "app/cli/check_folder.h"
#include "write/page/cells.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/answers/forms.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

std::vector<uint32_t> ranks_of(const Run& run) {
  std::set<uint32_t> ranks;
  for (const Input& input : run.inputs) {
    if (const auto rank = input.identity.rank_or_device()) ranks.insert(*rank);
  }
  return {ranks.begin(), ranks.end()};
}

std::string describe_run(const Run& run) {
  std::vector<std::string> facts = {counted(run.inputs.size(), "recording")};
  if (const std::vector<uint32_t> ranks = ranks_of(run); !ranks.empty()) {
    facts.push_back(fmt::format("{}{} {}", run.states_ranks ? "rank" : "device",
                                ranks.size() > 1 ? "s" : "", show_ranks(ranks)));
  }
  if (run.instances > 1) facts.push_back(counted(run.instances, "instance"));
  if (const std::vector<uint32_t> absent = absent_ranks(run); !absent.empty()) {
    facts.push_back(fmt::format("absent: {:.200}", show_ranks(absent)));
  }
  // Older exports count time from the start of their host.
  constexpr int64_t kYear2001Ns = int64_t{1'000'000'000} * 1'000'000'000;
  if (run.span && run.span->start_ns > kYear2001Ns) {
    facts.push_back(fmt::format("from {:%Y-%m-%d %H:%M:%S} UTC",
                                fmt::gmtime(run.span->start_ns / 1'000'000'000)));
  }
  return fmt::to_string(fmt::join(facts, "; "));
}

std::string input_json(const Input& input) {
  const Identity& identity = input.identity;
  return json_object({{"path", json_string(input.path.native())},
                      {"form", json_string(input.raw ? "raw" : "export")},
                      {"rank", identity.rank ? json_integer(*identity.rank) : "null"},
                      {"devices", fmt::format("[{}]", fmt::join(identity.devices, ", "))},
                      {"host_name", json_name(identity.host_name)}});
}

std::string run_json(const Run& run) {
  return json_object({{"name", json_string(run.name)},
                      {"role", json_string(run.role)},
                      {"start_ns", run.span ? json_integer(run.span->start_ns) : "null"},
                      {"instances", json_integer(run.instances)},
                      {"ranks", fmt::format("[{}]", fmt::join(ranks_of(run), ", "))},
                      {"absent_ranks", fmt::format("[{}]", fmt::join(absent_ranks(run), ", "))},
                      {"recordings", json_list(run.inputs, input_json)}});
}

void print_some_findings(const Health& health, bool losses, std::string_view title) {
  for (const Finding& finding : health.findings) {
    if (finding.is_loss != losses) continue;
    if (!title.empty()) fmt::print("\n{}\n", std::exchange(title, ""));
    print_line(fmt::format("  {}{}{}", finding.path, finding.path.empty() ? "" : ": ",
                           finding.cause.english()));
    print_line("    " + finding.effect.english());
  }
}

}  // namespace

void print_line(const std::string& text) { fmt::print("{}\n", printable(text)); }

void print_findings(const Health& health) {
  print_some_findings(health, true, "Damage");
  print_some_findings(health, false, "Notes");
}

std::string findings_json(const Health& health, bool losses) {
  std::vector<std::string> items;
  for (const Finding& finding : health.findings) {
    if (finding.is_loss != losses) continue;
    items.push_back(json_object({{"path", json_string(finding.path)},
                                 {"cause", json_string(finding.cause.english())},
                                 {"effect", json_string(finding.effect.english())}}));
  }
  return json_list(items);
}

void print_runs(const Inputs& found) {
  if (found.recordings() == 1 && found.left_out.empty() && absent_ranks(found.runs.front()).empty())
    return;
  print_line("");
  print_line(counted(found.runs.size(), "run"));
  for (const Run& run : found.runs)
    print_line(fmt::format("  {}: {}", run.name, describe_run(run)));
  if (!found.left_out.empty()) print_line("Left out");
  for (const LeftOut& each : found.left_out)
    print_line(fmt::format("  {}: {}", each.path.native(), each.cause));
}

JsonMembers runs_json(const Inputs& found) {
  const auto left_out_json = [](const LeftOut& each) {
    return json_object(
        {{"path", json_string(each.path.native())}, {"cause", json_string(each.cause)}});
  };
  return {{"runs", json_list(found.runs, run_json)},
          {"left_out", json_list(found.left_out, left_out_json)},
          {"unreadable", phrases_json(found.unreadable, Language::kEnglish)}};
}

void print_export(const OpenInput& input, std::span<const Trace> traces) {
  const Trace& first = traces.front();
  print_line(fmt::format("{}: {}", input.input().path.native(), status_of(input.health())));
  print_line(fmt::format("  an export{}{}", first.chip.empty() ? "" : " of " + first.chip,
                         first.host_name.empty() ? "" : " on " + first.host_name));
  if (first.rank) print_line(fmt::format("  rank {}", *first.rank));
  print_line(fmt::format("  host: {}, {}", counted(first.calls.size(), "API call"),
                         counted(first.operators.size(), "operator")));
  for (const Trace& trace : traces) {
    print_line(fmt::format(
        "  device {}: {}, {}, {}", trace.device, counted(trace.kernels.size(), "kernel"),
        counted(trace.collectives.size(), "collective"),
        counted(trace.step_origin == StepOrigin::kNone ? 0 : trace.steps.size(), "step")));
  }
  print_findings(input.health());
  if (!first.lacks.empty()) fmt::print("\nIts files cannot hold\n");
  for (const Lack& lack : first.lacks) fmt::print("  {}\n", lack.description);
}

std::string export_json(const OpenInput& input, std::span<const Trace> traces) {
  const Trace& first = traces.front();
  const auto device_json = [](const Trace& trace) {
    return json_object({{"id", json_integer(trace.device)},
                        {"kernels", json_integer(trace.kernels.size())},
                        {"collectives", json_integer(trace.collectives.size())}});
  };
  return json_object(
      {{"path", json_string(input.input().path.native())},
       {"status", json_string(status_of(input.health()))},
       {"part", json_name(first.part)},
       {"chip", json_name(first.chip)},
       {"host_name", json_name(first.host_name)},
       {"rank", first.rank ? json_integer(*first.rank) : "null"},
       {"api_calls", json_integer(first.calls.size())},
       {"operators", json_integer(first.operators.size())},
       {"devices", json_list(traces, device_json)},
       {"damage", findings_json(input.health(), true)},
       {"notes", findings_json(input.health(), false)},
       {"lacks", json_list(first.lacks, [](const Lack& lack) { return json_string(lack.key); })}});
}

}  // namespace npuprof::inline app
