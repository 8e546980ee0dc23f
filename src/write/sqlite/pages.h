// B-tree pages, and the file that they go into.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "write/buffer.h"
#include "write/output_file.h"
#include "write/sqlite/record.h"

namespace npuprof::inline write::sqlite {

inline constexpr size_t kPageBytes = 4096;

using PageNumber = uint32_t;

enum class PageType : uint8_t {
  kIndexInterior = 2,
  kTableInterior = 5,
  kIndexLeaf = 10,
  kTableLeaf = 13
};

// Fills one page. Its cells are gathered front to back, so that one can be written before its size
// is known, and then move to the page's end together.
class PageBuilder {
 public:
  explicit PageBuilder(PageType type)
      : type_(type),
        header_bytes_(type == PageType::kIndexLeaf || type == PageType::kTableLeaf ? 8 : 12) {}

  bool has_room(size_t cell_bytes) const {
    return header_bytes_ + 2 * (cells_ + 1) + used_ + cell_bytes <= kPageBytes;
  }
  // A page's worth of bytes may be written here, whether or not they become a cell.
  char* next_cell() { return &content_[used_]; }
  char* add_cell(size_t bytes) {
    starts_[cells_++] = static_cast<uint16_t>(used_);
    return &content_[std::exchange(used_, used_ + bytes)];
  }
  // These two together say where a byte will be in the finished page.
  size_t offset_of(const char* byte) const { return static_cast<size_t>(byte - content_.data()); }
  size_t content_start() const { return kPageBytes - used_; }
  // Appends the page to `pages` and starts another. A leaf has no last child.
  void finish(Buffer& pages, PageNumber last_child = 0);

 private:
  PageType type_;
  size_t header_bytes_;
  size_t cells_ = 0, used_ = 0;
  std::array<uint16_t, kPageBytes / 2> starts_{};
  std::array<char, 2 * kPageBytes> content_{};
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

}  // namespace npuprof::inline write::sqlite
