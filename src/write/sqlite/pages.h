// B-tree pages, and the file that they go into.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "write/buffer.h"
#include "write/output_file.h"
#include "write/sqlite/record.h"

namespace npuprof::sqlite {

inline constexpr size_t kPageBytes = 4096;

using PageNumber = uint32_t;

enum class PageType : uint8_t {
  kIndexInterior = 2,
  kTableInterior = 5,
  kIndexLeaf = 10,
  kTableLeaf = 13
};

// Fills one page. Cell pointers grow from the front, and the cells from the back.
class PageBuilder {
 public:
  explicit PageBuilder(PageType type)
      : type_(type),
        header_bytes_(type == PageType::kIndexLeaf || type == PageType::kTableLeaf ? 8 : 12) {}

  bool is_empty() const { return cells_ == 0; }
  bool has_room(size_t cell_bytes) const {
    return header_bytes_ + 2 * (cells_ + 1) + cell_bytes <= content_;
  }
  // Returns where the caller is to put the cell.
  char* add_cell(size_t bytes) {
    content_ -= bytes;
    put_big_endian(&page_[header_bytes_ + 2 * cells_++], content_, 2);
    return &page_[content_];
  }
  size_t offset_of(const char* byte) const { return static_cast<size_t>(byte - page_.data()); }
  // Appends the page to `pages` and starts another. A leaf has no last child.
  void finish(Buffer& pages, PageNumber last_child = 0);

 private:
  PageType type_;
  size_t header_bytes_;
  size_t cells_ = 0, content_ = kPageBytes;
  std::array<char, kPageBytes> page_{};
};

// Hands out page numbers in file order, from page 2.
class PageFile {
 public:
  explicit PageFile(OutputFile& file) : file_(file) {}

  // The number that the page at this index will get in the next `append`.
  PageNumber number_of(size_t index) const;
  void append(std::string_view pages);
  // Page 1 holds the file's header, and leads to the schema table.
  void finish(PageNumber schema_root);

 private:
  OutputFile& file_;
  PageNumber next_ = 2;
};

}  // namespace npuprof::sqlite
