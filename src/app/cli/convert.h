// `npuprof export` on an export: its database or text files into other formats.
#pragma once

#include "app/cli/commands.h"
#include "app/cli/export_options.h"

namespace npuprof::inline app {

// It never writes into the folder that it reads. Without -o it writes into PATH_export.
ExitStatus convert_exports(const ExportArguments& arguments, const ChosenExports& chosen);

}  // namespace npuprof::inline app
