#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "app/cli/answer_commands.h"

namespace npuprof::inline app {

inline constexpr const char* kForceHelp =
    "Remove earlier results that this run cannot make again, and list them";

struct AnswerCommand {
  CLI::App* options;
  ExitStatus (*run)(const AnswerArguments&);
};

std::vector<AnswerCommand> add_answer_commands(CLI::App& app, AnswerArguments& arguments);

// --scheduler, --cache, and the hidden options with which npuprof.distributed calls back.
void add_worker_options(CLI::App& command, WorkerArguments& arguments);

}  // namespace npuprof::inline app
