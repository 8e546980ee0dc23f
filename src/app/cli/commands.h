#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "simulate/job.h"

namespace npuprof::inline app {

enum class ExitStatus : int {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kLostData = 3,
  kUndecided = 4
};

struct SelectionArguments {
  std::optional<uint32_t> model, iteration;
  uint32_t iteration_count = 1;
  std::optional<std::string> steps, time;
  std::vector<std::string> ranks;
  std::string run;
  std::vector<std::string> communicating;
};

struct WorkerArguments {
  std::string scheduler;
  std::filesystem::path cache;
  // What npuprof.distributed asks for: the parts, then each of them, and then the whole.
  bool lists_parts = false, parts_are_done = false;
  std::filesystem::path part, part_output;

  bool needs_dask() const {
    return !scheduler.empty() && !lists_parts && !parts_are_done && part.empty();
  }
};

struct ExportArguments {
  std::filesystem::path path, output;
  std::vector<std::string> formats = {"csv", "json", "db"};
  std::vector<std::string> only;
  std::string summary_format = "csv";
  std::string names;  // Empty if the flag was not given.
  SelectionArguments selection;
  bool captures_only = false;
  bool gzip = false, pretty = false, with_msprof_files = false;
  bool forces = false, keeps_earlier = false;
  WorkerArguments workers;
};

ExitStatus run_export(const ExportArguments& arguments);
ExitStatus run_check(const std::filesystem::path& path, bool captures_only, bool as_json);
ExitStatus run_tables(bool as_json);
ExitStatus run_simulate(const std::filesystem::path& folder, const simulate::Job& job);

}  // namespace npuprof::inline app
