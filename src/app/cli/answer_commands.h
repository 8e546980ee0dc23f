// The commands that answer questions: report, whatif, kernels, diff, sql and cluster.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/commands.h"

namespace npuprof::inline app {

struct AnswerArguments {
  std::filesystem::path path;
  SelectionArguments selection;
  bool as_json = false, prints_all = false;
  std::string language = "en";
  std::filesystem::path html, markdown, workbook;
  double peak_teraflops = 0, peak_gigabytes_per_s = 0;  // report and kernels
  std::filesystem::path folded;                         // report
  std::vector<std::string> remedies, scales;            // whatif
  std::optional<double> host_speed;
  std::optional<size_t> warm_up;     // kernels
  std::filesystem::path other_path;  // diff
  std::optional<double> fail_above;
  std::vector<std::string> gated_operators;
  bool gates_memory = false;
  std::vector<double> repetitions;
  std::string query, format = "table";  // sql and kernels
  std::filesystem::path output;         // cluster
  bool forces = false;
  std::vector<std::string> formats;
  std::optional<std::string> step;
  WorkerArguments workers;

  bool writes_documents() const { return !html.empty() || !markdown.empty() || !workbook.empty(); }
};

ExitStatus run_report(const AnswerArguments& arguments);
ExitStatus run_what_if(const AnswerArguments& arguments);
ExitStatus run_kernels(const AnswerArguments& arguments);
ExitStatus run_diff(const AnswerArguments& arguments);
ExitStatus run_sql(const AnswerArguments& arguments);
ExitStatus run_cluster(const AnswerArguments& arguments);

}  // namespace npuprof::inline app
