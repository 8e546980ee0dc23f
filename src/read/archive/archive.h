#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/progress.h"
#include "read/archive/scratch_folder.h"

namespace npuprof::inline read {

// The name of a tar or zip file without its ending, or nothing if `path` is no such file.
std::string archive_stem(const std::filesystem::path& path);

// An archive's files, in a scratch folder for as long as this object lives. Only plain files and
// folders are made, so no member can lead out of that folder.
class UnpackedArchive {
 public:
  // Throws an InputError if nothing can be read or it is past a limit, and an Error without room.
  UnpackedArchive(const std::filesystem::path& archive, Progress& progress);

  // It has the archive's name, so that paths in messages show where a file came from.
  const std::filesystem::path& folder() const { return folder_; }
  // Each with the archive's path, the cause and the cost.
  const std::vector<std::string>& losses() const { return losses_; }

 private:
  ScratchFolder scratch_;
  std::filesystem::path folder_;
  std::vector<std::string> losses_;
};

}  // namespace npuprof::inline read
