// SQLite over one input's tables, in place.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/table.h"
#include "read/input/open_input.h"

namespace npuprof::inline app {

struct QueryResults {
  std::function<void(const std::vector<std::string>& names)> columns;
  // The cells last for the call. Returning false ends the query.
  std::function<bool(std::span<const Cell> cells)> row;
};

// A result's number with all of its digits, or its text.
std::string exact_text(const Cell& cell);

// For one thread at a time.
class SqlSession {
 public:
  // It must not outlive the input. `trace` is called only if a query needs that, and its result has
  // to last as long as the session.
  SqlSession(OpenInput& input, const std::function<const Trace&()>& trace);
  SqlSession(const SqlSession&) = delete;
  SqlSession& operator=(const SqlSession&) = delete;
  ~SqlSession();

  // One statement, which may only read. Throws a UsageError for a faulty one, an InputError for a
  // table that cannot be read, and an Error when the time is up.
  void run(const std::string& sql, const QueryResults& results,
           std::optional<std::chrono::milliseconds> time_limit = std::nullopt);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npuprof::inline app
