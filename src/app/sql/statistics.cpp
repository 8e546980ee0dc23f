#include "app/sql/statistics.h"

#include <sqlite3.h>

#include <memory>

#include "base/statistics.h"

namespace npuprof::inline app {
namespace {

struct Sample {
  std::vector<double> values;
  double percent = 50;
};

// SQLite keeps only a pointer for us. It calls `finish` even if the query fails.
Sample** slot_of(sqlite3_context* context, bool makes_it) {
  return static_cast<Sample**>(sqlite3_aggregate_context(context, makes_it ? sizeof(void*) : 0));
}

void add_value(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const int type = sqlite3_value_numeric_type(arguments[0]);
  if (type == SQLITE_NULL) return;
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
    return sqlite3_result_error(context, "a statistic needs numbers", -1);
  const double percent = count > 1 ? sqlite3_value_double(arguments[1]) : 50;
  if (!(percent >= 0 && percent <= 100))
    return sqlite3_result_error(context, "percentile: the percent must be from 0 to 100", -1);
  Sample** slot = slot_of(context, true);
  try {
    if (slot == nullptr) throw std::bad_alloc();
    if (*slot == nullptr) *slot = std::make_unique<Sample>().release();
    (*slot)->values.push_back(sqlite3_value_double(arguments[0]));
    (*slot)->percent = percent;
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  }
}

std::unique_ptr<Sample> take_sample(sqlite3_context* context) {
  Sample** slot = slot_of(context, false);
  return std::unique_ptr<Sample>(slot == nullptr ? nullptr : *slot);
}

// As in the report, a percentile is one of the values.
void finish_percentile(sqlite3_context* context) {
  const std::unique_ptr<Sample> sample = take_sample(context);
  if (sample && !sample->values.empty())
    sqlite3_result_double(context, percentile(sample->values, sample->percent));
}

// Of an even count, it is the mean of the two middle values, as in other databases.
void finish_median(sqlite3_context* context) {
  const std::unique_ptr<Sample> sample = take_sample(context);
  if (!sample || sample->values.empty()) return;
  std::vector<double>& values = sample->values;
  std::ranges::sort(values);
  sqlite3_result_double(context, (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2);
}

void finish_deviation(sqlite3_context* context) {
  const std::unique_ptr<Sample> sample = take_sample(context);
  if (sample && sample->values.size() > 1)
    sqlite3_result_double(context, std::sqrt(variance_of(sample->values)));
}

}  // namespace

void add_statistics(sqlite3* database) {
  const auto add = [&](const char* name, int arguments, void (*finish)(sqlite3_context*)) {
    sqlite3_create_function(database, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                            nullptr, add_value, finish);
  };
  add("median", 1, finish_median);
  add("percentile", 2, finish_percentile);
  add("stdev", 1, finish_deviation);
}

}  // namespace npuprof::inline app
