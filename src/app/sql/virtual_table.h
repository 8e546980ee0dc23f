#pragma once

#include <functional>
#include <string>

#include "model/table.h"

struct sqlite3;

namespace npuprof::inline app {

// Lets queries read a table where it is. `make` is called when a query first names it.
void add_virtual_table(sqlite3* database, const std::string& name, std::function<Table()> make);

}  // namespace npuprof::inline app
