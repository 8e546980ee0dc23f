// Hands a table to other libraries through Arrow's C stream interface.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "arrow_abi.h"

namespace npuprof::inline app {

struct ReceivedColumn {
  std::string name;
  std::string format;  // Arrow's name for the type.
  int64_t nulls = 0;
  std::unique_ptr<char[]> bytes;
  std::array<const void*, 3> buffers = {};  // Validity, values and text, all within `bytes`.
};

struct ReceivedTable {
  int64_t rows = 0;
  std::vector<ReceivedColumn> columns = {};
};

// The stream has one batch, whose buffers are the table's own. Readers keep the table alive.
void export_stream(std::shared_ptr<const ReceivedTable> table, ArrowArrayStream& stream);

}  // namespace npuprof::inline app
