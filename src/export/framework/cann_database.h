// The framework's database is the capture's, with more tables and rows.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "export/framework/request.h"
#include "model/profile.h"
#include "model/string_pool.h"
#include "model/table.h"
#include "read/framework/info.h"

namespace npuprof::inline exporting {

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

// Rows for META_DATA, which must not outlive the metadata.
Table metadata_table(const FrameworkMetadata& metadata);

}  // namespace npuprof::inline exporting
