#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "cli/inputs.h"
#include "cli/terminal.h"
#include "cli/workers.h"
#include "cluster/files.h"
#include "cluster/packing.h"

namespace npuprof {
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

void write_files(const ClusterAnalysis& cluster, Spill& spill, const std::filesystem::path& output,
                 Formats formats) {
  const std::filesystem::path folder = output / "cluster_analysis_output";
  OutputSet outputs;
  ProgressBar bar("Writing");
  if (formats.database || formats.text) {
    const VendorGroups groups(cluster.gathered, spill);
    if (formats.database)
      write_cluster_database(groups, spill,
                             outputs.add({folder, "cluster_analysis", ".db", false}));
    if (formats.text) write_cluster_texts(groups, folder, outputs);
  }
  if (formats.perfetto)
    write_merged_trace(cluster, outputs.add({folder, "cluster_trace", ".pftrace", false}),
                       bar.progress());
  for (const std::filesystem::path& path : outputs.publish()) tell("wrote", path.native());
}

}  // namespace

ExitStatus run_cluster(const AnswerArguments& arguments) {
  const WorkerArguments& workers = arguments.workers;
  if (!workers.part.empty()) {
    const std::string bytes =
        pack(summarise(find_inputs(workers.part).all.front(), wants_analysis(arguments)));
    (void)std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    return ExitStatus::kDone;
  }
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  if (workers.lists_parts) {
    for (const Input& input : inputs.all)
      print_part(cache_key(input, wants_analysis(arguments)), input.path);
    return ExitStatus::kDone;
  }
  Spill spill;
  const Gathered gathered = [&] {
    ProgressBar bar("Reading");
    return gather(inputs.all, {wants_analysis(arguments), workers.cache}, spill, bar.progress());
  }();
  if (gathered.reused > 0 && !workers.parts_are_done)
    tell("note", counted(gathered.reused, "rank") + " came from the cache");
  for (const Finding& finding : gathered.findings) tell_finding(finding.path, finding);
  for (const std::string& cause : gathered.skipped)
    tell("error", cause + "; that rank is left out");
  const ClusterAnalysis cluster(gathered, arguments.step);
  if (!arguments.output.empty())
    write_files(cluster, spill, arguments.output, choose_cluster_formats(arguments, inputs.all));
  give_answer(
      arguments, [&](Room room) { return cluster_document(cluster, room); },
      [&] { return cluster_json(cluster); });
  const bool has_loss = inputs.has_loss || !gathered.skipped.empty() ||
                        std::ranges::any_of(gathered.findings, &Finding::is_loss);
  return has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof
