#include "app/cli/workers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "read/archive/archive.h"

namespace npuprof::inline app {

namespace fs = std::filesystem;

void require_folder_for_workers(const WorkerArguments& arguments, const fs::path& path) {
  if (archive_stem(path).empty() || (arguments.scheduler.empty() && arguments.cache.empty()))
    return;
  throw UsageError(path.string() + ": --scheduler and --cache need an unpacked folder");
}

void hand_over_to_dask(const WorkerArguments& arguments, int argc, char** argv) {
  // In a build folder, the package is beside the command's own folder.
  const fs::path own_package =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "python";
  const char* chosen = std::getenv("NPUPROF_PYTHON");
  std::vector<std::string> words = {
      chosen != nullptr ? chosen : "python3",
      "-c",
      "import sys; sys.path[0] = sys.argv.pop(1); from npuprof.distributed import main; main()",
      own_package,
      arguments.scheduler,
      arguments.cache};
  words.insert(words.end(), argv + 1, argv + argc);
  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  execvp(pointers.front(), pointers.data());
  const std::string cause = describe_errno(errno);
  throw Error(
      fmt::format("{}: cannot be run: {}; --scheduler needs Python with Dask and npuprof, which "
                  "NPUPROF_PYTHON may name",
                  words.front(), cause));
}

// Paths may have any byte but zero.
void print_part(const std::string& key, const fs::path& path, const fs::path& output) {
  const std::string fields = key + '\0' + fs::absolute(path).native() + '\0' +
                             (output.empty() ? "" : fs::absolute(output).native()) + '\0';
  (void)std::fwrite(fields.data(), 1, fields.size(), stdout);
}

}  // namespace npuprof::inline app
