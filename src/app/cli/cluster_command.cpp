#include <fmt/core.h>

#include <algorithm>

#include "app/answers/forms.h"
#include "app/answers/packing.h"
#include "app/cli/answer_output.h"
#include "app/cli/inputs.h"
#include "app/cli/published.h"
#include "app/cli/terminal.h"
#include "app/cli/workers.h"
#include "base/error.h"
#include "base/strings.h"
#include "export/cluster/files.h"

namespace npuprof::inline app {
namespace {

struct Formats {
  bool database = false, text = false, perfetto = false;
};

bool wants_analysis(const AnswerArguments& arguments) {
  return !arguments.output.empty() && arguments.formats != std::vector<std::string>{"perfetto"};
}

// The vendor's viewer wants the cluster's files in the form of the ranks'.
Formats choose_cluster_formats(const AnswerArguments& arguments, std::span<const Input> inputs) {
  const auto has = [&](const char* word) {
    return std::ranges::count(arguments.formats, word) > 0;
  };
  if (!arguments.formats.empty()) return {has("db"), has("text"), has("perfetto")};
  const bool is_text = std::ranges::all_of(inputs, [](const Input& input) {
    return !input.raw && input.exported.database.empty() &&
           input.exported.analysis_database.empty();
  });
  return {!is_text, is_text};
}

// Each rank counts as a source, so files that cover more ranks, or another job, are kept.
Destination cluster_destination(const AnswerArguments& arguments, const Gathered& gathered) {
  Destination destination{{arguments.output / "cluster_analysis_output"}};
  for (const RankSummary& rank : gathered.ranks) {
    destination.origin.signature.push_back(sign_text(
        fmt::format("rank {}", rank.rank), fmt::format("{:20} {:20} {:20}", rank.span.start_ns,
                                                       rank.span.end_ns, rank.split.computing_ns)));
  }
  destination.origin.window = describe_window(arguments.selection);
  destination.origin.damage = damage_checksums(gathered.findings);
  const bool has_all_ranks =
      arguments.selection.ranks.empty() && gathered.skipped.empty() && gathered.other_runs.empty();
  destination.doubt_about_unlisted = [&arguments, has_all_ranks](auto files) -> std::string {
    std::error_code ignored;
    if (!std::filesystem::equivalent(arguments.path, arguments.output, ignored)) {
      return "the existing results may be of another job";
    }
    if (!has_all_ranks) return "the existing results may cover more ranks";
    const auto holds_more = [](const std::filesystem::path& file) {
      return file.extension() == ".db" && !has_only_cluster_tables(file);
    };
    return std::ranges::any_of(files, holds_more) ? "the existing database has other tables too"
                                                  : "";
  };
  return destination;
}

void write_files(const Gathered& gathered, const ClusterAnalysis& cluster, Spill& spill,
                 const AnswerArguments& arguments, Formats formats) {
  const Destination destination = cluster_destination(arguments, gathered);
  const std::filesystem::path& folder = destination.folders.front();
  OutputSet outputs(arguments.forces ? WhenInTheWay::kRemove : WhenInTheWay::kRefuse);
  outputs.add_destination(destination);
  ProgressBar bar("Writing");
  std::optional<VendorGroups> groups;
  if (formats.database || formats.text) groups.emplace(gathered, spill);
  if (formats.database) {
    outputs.add({folder, "cluster_analysis", ".db", false},
                [&](OutputFile& file) { write_cluster_database(*groups, spill, file); });
  }
  if (formats.text) add_cluster_texts(*groups, folder, outputs);
  if (formats.perfetto) {
    outputs.add({folder, "cluster_trace", ".pftrace", false}, [&](OutputFile& file) {
      write_merged_trace(gathered, cluster.matching, file, bar.progress());
    });
  }
  const Published published = outputs.publish();
  for (const std::filesystem::path& path : published.written) tell("wrote", path.native());
  tell_what_went(published);
}

}  // namespace

ExitStatus run_cluster(const AnswerArguments& arguments) {
  const WorkerArguments& workers = arguments.workers;
  if (!workers.part.empty()) {
    const Input input = find_inputs(workers.part).at(workers.part);
    std::vector<Found> raw;
    if (input.raw) raw.push_back(*input.raw);
    const std::string bytes = pack(
        summarise(input, parse_selection(arguments.selection, raw), wants_analysis(arguments)));
    (void)std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    return ExitStatus::kDone;
  }
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  const Run& run = latest_run(inputs.all_runs());
  const GatherOptions options{wants_analysis(arguments), workers.cache, inputs.options};
  if (workers.lists_parts) {
    for (const Input& input : run.inputs) print_part(cache_key(input, options), input.path);
    return ExitStatus::kDone;
  }
  Spill spill;
  Gathered gathered = [&] {
    ProgressBar bar("Reading");
    return gather(run, options, spill, bar.progress());
  }();
  for (const Run& other : inputs.runs) {
    if (&other == &run) continue;
    gathered.run = run.name;
    gathered.other_runs.push_back(other.name);
  }
  if (inputs.runs.size() > 1) {
    tell("note", fmt::format("{}: has {} runs, and {} is the latest; the others are left out",
                             arguments.path.native(), inputs.runs.size(), run.name));
  }
  if (gathered.reused > 0 && !workers.parts_are_done)
    tell("note", counted(gathered.reused, "rank") + " came from the cache");
  for (const Finding& finding : gathered.findings) tell_finding(finding.path, finding);
  for (const Phrase& cause : gathered.skipped)
    tell("error", cause.english() + "; that rank is left out");
  Context context = context_of(arguments);
  context.damage = inputs.damage;
  note_damage(gathered, context);
  const ClusterAnalysis cluster(gathered, arguments.step);
  if (!arguments.output.empty())
    write_files(gathered, cluster, spill, arguments, choose_cluster_formats(arguments, run.inputs));
  give_answer(
      arguments, [&](Room room) { return cluster_document(cluster, room, context); },
      [&] { return cluster_json(cluster, context); });
  return context.damage.empty() ? ExitStatus::kDone : ExitStatus::kLostData;
}

}  // namespace npuprof::inline app
