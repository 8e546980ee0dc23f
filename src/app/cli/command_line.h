// The options of export, check and simulate.
#pragma once

#include <CLI/CLI.hpp>

#include "app/cli/commands.h"

namespace npuprof::inline app {

inline constexpr const char* kExitHelp =
    "Exit status: 0 done; 1 failed; 2 wrong usage; 3 done, but damaged input cost data;\n"
    "4 a gate could not decide.";

CLI::App* add_export(CLI::App& app, ExportArguments& arguments);
CLI::App* add_check(CLI::App& app, ExportArguments& arguments, bool& as_json);
CLI::App* add_simulate(CLI::App& app, std::filesystem::path& folder, simulate::Job& job);

}  // namespace npuprof::inline app
