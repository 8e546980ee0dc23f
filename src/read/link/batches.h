// A task id has 16 bits, and a stream id is given out again once its stream has ended. So a task
// is known by stream, id and batch, where the batch counts the flips on that stream before it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "base/column.h"
#include "base/recent.h"
#include "read/decode/flip.h"

namespace npuprof::inline read {

class BatchCounter {
 public:
  // `flips` are one device's, in time order.
  explicit BatchCounter(const Column<Flip>& flips);

  // Tasks must come in time order. Sets `batches[row]`, and may correct that of earlier rows.
  void assign(Row row, uint16_t stream, uint16_t task, uint64_t ticks, Column<uint32_t>& batches);

  // Whether both sides saw the same flips on the stream, as far as either had tasks.
  bool agrees_with(const BatchCounter& other, uint16_t stream) const;

 private:
  struct Stream {
    std::vector<Flip> flips;
    uint32_t passed = 0;
    std::vector<Row> overtakers;  // The latest tasks, while their ids are below the next flip's.
  };

  Row row_of(uint16_t stream) const;

  std::vector<Stream> streams_;  // Those with flips.
  absl::flat_hash_map<uint16_t, Row> rows_;
  Recent<uint16_t, Row, 4> recent_rows_;
};

}  // namespace npuprof::inline read
