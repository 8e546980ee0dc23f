#include <fmt/core.h>

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "base/strings.h"
#include "simulate/simulate.h"

namespace npuprof::inline app {

ExitStatus run_simulate(const std::filesystem::path& folder, const simulate::Job& job) {
  const std::vector<std::filesystem::path> paths = [&] {
    ProgressBar bar("Simulating");
    return simulate::write_job(job, folder, bar.progress());
  }();
  for (const std::filesystem::path& path : paths) fmt::print("{}\n", printable(path.native()));
  return ExitStatus::kDone;
}

}  // namespace npuprof::inline app
