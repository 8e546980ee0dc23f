// Any bytes as one file of an export, through every answer: each gives a result or an InputError.
#include <fstream>

#include "analyse/answers/diff.h"
#include "analyse/answers/report.h"
#include "analyse/cluster/cluster.h"
#include "app/answers/documents.h"
#include "app/answers/gather.h"
#include "base/error.h"
#include "export/cluster/files.h"
#include "export/input_forms.h"
#include "export/input_tables.h"
#include "read/input/inputs.h"
#include "tests/support/temporary_folder.h"
#include "write/perfetto.h"

namespace npuprof {
namespace {

// In the order of scripts/fuzz.
constexpr std::array kNames = {
    "kernel_details.csv", "memory_record.csv",         "step_trace_time.csv", "trace_view.json",
    "communication.json", "communication_matrix.json", "analysis.db",         "msprof.db"};

void answer(const Run& run, const std::filesystem::path& folder) {
  Progress progress;
  OpenInput input(run.inputs.front(), {}, progress);
  const std::vector<Trace> traces = input.traces(Detail::kTimeline);
  OutputFile timeline(folder / "written.pftrace");
  write_perfetto(layers_of(input, traces), timeline, progress);
  InputTables tables(input);
  for (const NamedTable& table : tables.summaries()) {
    try {
      table.make();
    } catch (const InputError&) {
      // The other tables, and the answers, are still worth trying.
    }
  }
  for (const Trace& trace : traces) {
    const RankReport report = report_rank(trace, "", true);
    report_json({&report, 1}, {});
    as_html_page(report_document({&report, 1}, Room::kPage, {}), Language::kEnglish, "");
    as_text(diff_document({{compare(measure_steps(trace, ""), measure_steps(trace, ""))}},
                          Room::kScreen, {}),
            Language::kChinese);
  }
  Spill spill;
  Gathered gathered = gather(run, {true}, spill, progress);
  // A twin, so that there is something to match.
  gathered.ranks.push_back(gathered.ranks.back());
  gathered.analyses.push_back(gathered.analyses.back());
  ++gathered.ranks.back().rank;
  const ClusterAnalysis cluster(gathered);
  cluster_json(cluster, {});
  as_html_page(cluster_document(cluster, Room::kPage, {}), Language::kEnglish, "");
  const VendorGroups groups(gathered, spill);
  OutputSet outputs;
  const auto results = folder / "cluster_analysis_output";
  outputs.add_destination({{results}});
  outputs.add({results, "cluster", ".db"},
              [&](OutputFile& file) { write_cluster_database(groups, spill, file); });
  add_cluster_texts(groups, results, outputs);
  outputs.publish();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  const TemporaryFolder folder;
  const size_t kind = data[0] % kNames.size();
  // Files that have no events of their own need some beside them.
  if (kind != 2 && kind != 3) {
    std::ofstream(folder.path() / kNames.front()) << "Name,Start Time(us),Duration(us)\na,1,2\n";
  }
  std::ofstream(folder.path() / kNames[kind]) << bytes;
  try {
    answer(find_inputs(folder.path()).runs.front(), folder.path());
  } catch (const InputError&) {
    // The right answer to most inputs.
  }
  return 0;
}

}  // namespace npuprof
