#pragma once

#include <sys/types.h>

#include <filesystem>

#include "base/descriptor.h"

namespace npuprof::inline read {

// A private folder in TMPDIR that goes with this object, or with the process if that is killed.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  void start_sweeper();

  std::filesystem::path path_;
  pid_t owner_ = getpid();  // A forked child must leave the folder alone.
  pid_t sweeper_ = 0;
  Descriptor lifeline_;
};

}  // namespace npuprof::inline read
