#pragma once

#include <deque>
#include <filesystem>

#include "app/cli/commands.h"
#include "read/archive/archive.h"

namespace npuprof::inline app {

// The archives that one command was given, unpacked for as long as it runs.
class GivenArchives {
 public:
  // Where `path` is an archive, the folder with its files; otherwise `path` itself.
  std::filesystem::path open(const std::filesystem::path& path);
  // Counts what was lost in unpacking.
  ExitStatus final_status(ExitStatus of_command) const;

 private:
  std::deque<UnpackedArchive> unpacked_;
};

}  // namespace npuprof::inline app
