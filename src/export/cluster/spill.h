// A temporary file for what would otherwise grow with the sum of the ranks.
#pragma once

#include <initializer_list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// Any thread may use it. The file has no name, and is in $TMPDIR.
class Spill {
 public:
  struct Ticket {
    uint64_t offset = 0, size = 0;
  };
  Ticket put(std::string_view bytes);
  std::string get(Ticket ticket) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::mutex mutex_;
  Descriptor file_;
  uint64_t size_ = 0;
};

// Gathers rows in a spill, and gives them back as a table.
class SpilledRows {
 public:
  SpilledRows(Spill& spill, Table table) : spill_(spill), table_(std::move(table)) {}

  void add(std::initializer_list<Cell> cells);
  // The result must not outlive the spill.
  Table finish() &&;

 private:
  void flush();

  Spill& spill_;
  Table table_;
  std::string cells_, texts_;
  std::vector<Spill::Ticket> chunks_;
};

}  // namespace npuprof::inline exporting
