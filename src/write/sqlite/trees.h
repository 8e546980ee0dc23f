// Builds b-trees from the leaves up. Each function returns the root.
#pragma once

#include "base/progress.h"
#include "model/table.h"
#include "write/sqlite/pages.h"

namespace npuprof::inline write::sqlite {

PageNumber write_table_tree(const Table& table, PageFile& file, Progress& progress);
PageNumber write_index_tree(const Table& table, const IndexSpec& index, PageFile& file);

}  // namespace npuprof::inline write::sqlite
