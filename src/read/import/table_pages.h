// A table's rows straight from its b-tree, as sqlite.org/fileformat2.html describes it. The library
// takes several times as long to give them, which was most of the time to read an export.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/import/database.h"

struct sqlite3_file;

namespace npuprof::inline read {

// Returns 0 at the end of the bytes.
inline uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (size_t count = 1; !bytes.empty(); ++count) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    if (count == 9) return value << 8 | byte;
    value = value << 7 | (byte & 0x7F);
    if (byte < 0x80) break;
  }
  return value;
}

inline uint64_t big_endian(const char* bytes, size_t size) {
  uint64_t value = 0;
  for (size_t at = 0; at < size; ++at) value = value << 8 | static_cast<uint8_t>(bytes[at]);
  return value;
}

// Damage throws an InputError.
class TablePages {
 public:
  // Reads the file that `database` was opened with. This object must not outlive `database`.
  TablePages(const Database& database, uint32_t root);

  // Returns false for a table without row ids, or a file whose text is not UTF-8.
  bool is_readable() const { return is_readable_; }

  bool next();
  // Takes the next few leaves, for another thread to read. Returns nothing at the end. It must not
  // be mixed with `next`.
  std::optional<TablePages> split_off();
  uint64_t pages_left() const { return pages_left_; }
  int64_t row_id() const { return row_id_; }
  // The record is valid until `next`. A whole word may be read starting at any of its bytes.
  std::string_view record() const { return record_; }

  [[noreturn]] static void fail();

 private:
  TablePages() = default;
  void read_pages(uint32_t first, size_t count, std::string& bytes);
  bool next_leaf();
  void push_children(std::string_view page);
  void gather_overflow(std::string_view cell, uint64_t size);

  sqlite3_file* file_ = nullptr;
  size_t page_bytes_ = 0, usable_bytes_ = 0;
  uint64_t pages_left_ = 0;  // No page is in a tree twice, so this ends any loop in one.
  bool is_readable_ = false;

  std::vector<uint32_t> pending_;  // A stack, with the next page to read at the back.
  size_t siblings_ = 1;            // So many pages at the back of the stack have one parent.
  bool is_part_ = false;           // Then all pending pages are leaves.
  std::string run_;                // Pages that follow each other in the tree and in the file.
  size_t run_at_ = 0, run_end_ = 0;
  std::string_view leaf_;
  size_t cell_ = 0, cells_ = 0;
  int64_t row_id_ = 0;
  std::string_view record_;
  std::string long_record_;
};

}  // namespace npuprof::inline read
