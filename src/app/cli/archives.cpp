#include "app/cli/archives.h"

#include <algorithm>

#include "app/cli/terminal.h"

namespace npuprof::inline app {

std::filesystem::path GivenArchives::open(const std::filesystem::path& path) {
  if (archive_stem(path).empty()) return path;
  {
    ProgressBar bar("Unpacking");
    unpacked_.emplace_back(path, bar.progress());
  }
  for (const std::string& loss : unpacked_.back().losses()) tell("damage", loss);
  return unpacked_.back().folder();
}

ExitStatus GivenArchives::final_status(ExitStatus of_command) const {
  const bool has_loss = std::ranges::any_of(
      unpacked_, [](const UnpackedArchive& archive) { return !archive.losses().empty(); });
  return of_command == ExitStatus::kDone && has_loss ? ExitStatus::kLostData : of_command;
}

}  // namespace npuprof::inline app
