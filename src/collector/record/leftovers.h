#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>

namespace npuprof::record {

// A wrapper such as `env` or a shell script replaces itself with the program, and leaves behind
// the start of a capture. This removes those of the process that hold no report, and are not among
// the folder's `earlier` ones.
void remove_leftovers(const std::filesystem::path& folder, pid_t process,
                      const std::set<std::filesystem::path>& earlier);

}  // namespace npuprof::record
