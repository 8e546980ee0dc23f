// The command's side of npuprof.distributed, which runs its parts on Dask's workers.
#pragma once

#include <filesystem>
#include <string>

#include "app/cli/commands.h"

namespace npuprof::inline app {

// An archive's scratch folder is not seen by other machines, nor by the next run.
void require_folder_for_workers(const WorkerArguments& arguments,
                                const std::filesystem::path& path);

// Becomes Python, with the same arguments.
[[noreturn]] void hand_over_to_dask(const WorkerArguments& arguments, int argc, char** argv);

// One record of --list-parts. The key changes whenever the part's files do.
void print_part(const std::string& key, const std::filesystem::path& path,
                const std::filesystem::path& output = {});

}  // namespace npuprof::inline app
