// The framework's database is the capture's, with more tables and rows.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "framework/analyser.h"
#include "model/health.h"
#include "model/profile.h"
#include "model/string_pool.h"
#include "model/table.h"

namespace npuprof {

// The reference tables, and those of the catalogue that the request wants and that have rows. Empty
// if the request names only keys without such a table.
std::vector<Table> cann_database(const Profile& profile, const FrameworkExport& request);

// Appends the rows to the table of that name, or adds the table if there is none.
void extend_database(std::vector<Table>& tables, Table more);

// A framework's own strings have ids from here on.
inline constexpr int64_t kFirstFrameworkString = int64_t{1} << 28;
inline int64_t framework_string(StringId id) {
  return kFirstFrameworkString + static_cast<uint32_t>(id);
}
Table framework_strings(const StringPool& strings);

// Replaces RANK_DEVICE_MAP. The profile may be null.
void set_rank(std::vector<Table>& tables, const Profile* profile, int64_t rank);

// The members of profiler_metadata.json, each value as Python would write it. An absent file has
// none.
using FrameworkMetadata = std::vector<std::pair<std::string, std::string>>;
FrameworkMetadata read_framework_metadata(const std::filesystem::path& folder, Health& health);
// Rows for META_DATA, which refer to the metadata.
Table metadata_table(const FrameworkMetadata& metadata);

}  // namespace npuprof
