// What `--format` and `--only` ask for.
#pragma once

#include "app/cli/commands.h"
#include "export/export.h"
#include "export/framework/request.h"

namespace npuprof::inline app {

struct ChosenExports {
  ExportOptions of_capture;
  FrameworkExport of_framework;  // Without its folder.
};

// Throws a UsageError for an unknown word, or if nothing could be written.
ChosenExports choose_exports(const ExportArguments& arguments);

}  // namespace npuprof::inline app
