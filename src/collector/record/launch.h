// Runs the command that is recorded.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "collector/json.h"

namespace npuprof::record {

// Gives the command's status as a shell does: 128 plus the signal that ended it, or 126 or 127
// with `failure` set if it could not be run. Signals that we get meanwhile are passed on.
struct Outcome {
  pid_t process;
  int status;
  std::string failure;
};
// With our collector preloaded.
Outcome launch_with_collector(const std::vector<std::string>& command,
                              const collector::JsonObject& options);
// With exactly these variables, each as "NAME=value".
Outcome launch_with_environment(const std::vector<std::string>& command,
                                std::vector<std::string> environment);

}  // namespace npuprof::record
