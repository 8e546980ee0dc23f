// The two files of `msprof --analyze`. Each has a member for each collective, and one for all.
#pragma once

#include "model/profile.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

// They need the tasks' descriptions, which level 0 lacks.
bool has_transit_details(const Profile& profile);

void write_communication_times(const Profile& profile, OutputFile& file);
void write_communication_matrix(const Profile& profile, OutputFile& file);

}  // namespace npuprof::inline exporting
