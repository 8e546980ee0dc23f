#include <fmt/core.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "simulate/simulate.h"

namespace npuprof {

ExitStatus run_simulate(const std::filesystem::path& folder, const simulate::Job& job) {
  const std::vector<std::filesystem::path> paths = [&] {
    ProgressBar bar("Simulating");
    return simulate::write_job(job, folder, bar.progress());
  }();
  for (const std::filesystem::path& path : paths) fmt::print("{}\n", printable(path.native()));
  return ExitStatus::kDone;
}

}  // namespace npuprof
