// communication_analyzer.db, as `msprof --analyze=on --type=db` writes it.
#pragma once

#include "base/progress.h"
#include "model/profile.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

void write_communication_database(const Profile& profile, OutputFile& file, Progress& progress);

}  // namespace npuprof::inline exporting
