#include "write/sqlite/pages.h"

#include <algorithm>

namespace npuprof::inline write::sqlite {
namespace {

// SQLite takes its file locks on the bytes at 1 GiB, and keeps no data in their page.
constexpr PageNumber kLockPage = (1U << 30) / kPageBytes + 1;

}  // namespace

void PageBuilder::finish(Buffer& pages, PageNumber last_child) {
  char* const page = pages.make_room(kPageBytes);
  const size_t start = content_start();
  const size_t cells = std::exchange(cells_, 0);
  std::memset(page, 0, start);
  page[0] = static_cast<char>(type_);
  put_big_endian(&page[3], cells, 2);
  put_big_endian(&page[5], start, 2);
  if (last_child != 0) put_big_endian(&page[8], last_child, 4);
  char* const pointers = page + header_bytes_;
  for (size_t cell = 0; cell < cells; ++cell) {
    const uint16_t pointer = __builtin_bswap16(static_cast<uint16_t>(start + starts_[cell]));
    std::memcpy(pointers + 2 * cell, &pointer, sizeof pointer);
  }
  std::memcpy(page + start, content_.data(), std::exchange(used_, 0));
  pages.advance_to(page + kPageBytes);
}

PageNumber PageFile::number_of(size_t index) const {
  const auto number = static_cast<PageNumber>(next_ + index);
  return next_ <= kLockPage && number >= kLockPage ? number + 1 : number;
}

void PageFile::append(std::string_view pages) {
  while (!pages.empty()) {
    if (next_ == kLockPage) ++next_;
    size_t count = pages.size() / kPageBytes;
    if (next_ < kLockPage) count = std::min<size_t>(count, kLockPage - next_);
    file_.write_at(uint64_t{next_ - 1} * kPageBytes, pages.substr(0, count * kPageBytes));
    pages.remove_prefix(count * kPageBytes);
    next_ += static_cast<PageNumber>(count);
  }
}

void PageFile::finish(PageNumber schema_root) {
  std::array<char, kPageBytes> page{"SQLite format 3"};
  const auto put = [&](size_t offset, uint64_t value, size_t bytes) {
    put_big_endian(&page[offset], value, bytes);
  };
  put(16, kPageBytes, 2);
  put(18, 0x0101, 2);    // Written and read with a rollback journal.
  put(21, 0x402020, 3);  // Payload fractions, which the format fixes.
  put(24, 1, 4);         // The change counter,
  put(92, 1, 4);         // and its value when the page count was set.
  put(28, next_ - 1, 4);
  put(40, 1, 4);        // The schema cookie.
  put(44, 4, 4);        // The schema format.
  put(56, 1, 4);        // UTF-8.
  put(96, 3040001, 4);  // A library version that writes this format.
  // The header leaves page 1 less room than other pages, so it alone may be an interior page with
  // no cells. That lets the schema be built like any other table.
  constexpr size_t kHeaderBytes = 100;
  const PageType type = schema_root == 0 ? PageType::kTableLeaf : PageType::kTableInterior;
  put(kHeaderBytes, static_cast<uint8_t>(type), 1);
  put(kHeaderBytes + 5, kPageBytes, 2);
  put(kHeaderBytes + 8, schema_root, 4);
  file_.write_at(0, {page.data(), page.size()});
}

}  // namespace npuprof::inline write::sqlite
