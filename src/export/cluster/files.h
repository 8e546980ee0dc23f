// The files of cluster_analysis_output.
#pragma once

#include <filesystem>

#include "analyse/cluster/matching.h"
#include "export/cluster/vendor_groups.h"
#include "export/output_set.h"

namespace npuprof::inline exporting {

// cluster_analysis.db
void write_cluster_database(const VendorGroups& groups, Spill& spill, OutputFile& file);

// What the vendor writes instead for ranks that were exported as text.
void add_cluster_texts(const VendorGroups& groups, const std::filesystem::path& folder,
                       OutputSet& outputs);

// Whether write_cluster_database makes every table of that file. The vendor's recipes add others.
bool has_only_cluster_tables(const std::filesystem::path& database);

// All ranks on the lowest one's clock. It reads each again; progress counts them.
void write_merged_trace(const Gathered& gathered, const Matching& matching, OutputFile& file,
                        Progress& progress);

}  // namespace npuprof::inline exporting
