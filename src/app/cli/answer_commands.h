// The commands that answer questions: report, diff, sql and cluster.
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
  bool as_json = false;
  std::filesystem::path html;
  double peak_teraflops = 0, peak_gigabytes_per_s = 0;  // report
  std::filesystem::path other_path;                     // diff
  std::optional<double> fail_above;
  std::string query, format = "table";  // sql
  std::filesystem::path output;         // cluster
  bool forces = false;
  std::vector<std::string> formats;
  std::optional<std::string> step;
  WorkerArguments workers;
};

ExitStatus run_report(const AnswerArguments& arguments);
ExitStatus run_diff(const AnswerArguments& arguments);
ExitStatus run_sql(const AnswerArguments& arguments);
ExitStatus run_cluster(const AnswerArguments& arguments);

}  // namespace npuprof::inline app
