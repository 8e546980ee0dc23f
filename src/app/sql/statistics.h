#pragma once

struct sqlite3;

namespace npuprof::inline app {

// Adds the aggregates median(x), percentile(x, percent) and stdev(x), which Debian's SQLite lacks.
void add_statistics(sqlite3* database);

}  // namespace npuprof::inline app
