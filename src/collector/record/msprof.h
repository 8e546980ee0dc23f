// Lets the vendor's msprof collect.
//
// msprof starts its command with a variable that makes the runtime record, waits for it, and then
// exports. It is a poor parent, though: it hides the command's exit status, drops empty arguments,
// passes on no signal but SIGINT, and turns that one into SIGTERM. So the command that it gets is a
// placeholder, which hands us its environment and then waits. We run the real command with that
// environment, as our own child, and end the placeholder afterwards.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace npuprof::record {

// The first on PATH that is not npuprof's stand-in.
std::optional<std::filesystem::path> find_msprof();

class MsprofRun {
 public:
  // Throws an Error with msprof's own words if it refuses to start.
  MsprofRun(std::filesystem::path program, const std::vector<std::string>& flags);
  MsprofRun(const MsprofRun&) = delete;
  MsprofRun& operator=(const MsprofRun&) = delete;
  ~MsprofRun();

  // "NAME=value" for each variable that the command must have.
  const std::vector<std::string>& environment() const { return environment_; }
  // What msprof has warned of while it started.
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Tells msprof that the command has ended, and waits for it. Gives the errors that it then
  // printed.
  std::vector<std::string> finish();

 private:
  bool start(std::vector<std::string> words);
  bool read_more();

  std::filesystem::path program_;
  pid_t process_ = -1;
  Descriptor input_, output_;  // Our ends of its standard streams.
  std::string printed_;
  std::vector<std::string> environment_, warnings_;
};

}  // namespace npuprof::record
