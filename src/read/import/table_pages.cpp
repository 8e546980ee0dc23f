// An SQLite table is a b-tree whose leaves hold the rows in order of row id. A depth-first walk
// with a stack of page numbers therefore gives all rows in order. Pages that follow each other both
// in the tree and in the file are fetched with one read, and a record that is too long for its leaf
// is put together from its overflow pages. The file may be damaged, so the walk reads no more pages
// than the file has, which ends any cycle.
#include "read/import/table_pages.h"

#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace npuprof::inline read {
namespace {

constexpr char kInteriorPage = 5, kLeafPage = 13;
constexpr size_t kInteriorHeaderBytes = 12, kLeafHeaderBytes = 8;
constexpr size_t kLargestPageBytes = size_t{1} << 16;

// Returns an empty view if the cell would lie outside the page.
std::string_view cell_in(std::string_view page, size_t header_bytes, size_t cell) {
  const size_t pointer = header_bytes + 2 * cell;
  if (pointer + 2 > page.size()) return {};
  return page.substr(std::min<size_t>(big_endian(&page[pointer], 2), page.size()));
}

uint32_t page_number_at(std::string_view bytes) {
  if (bytes.size() < 4) TablePages::fail();
  return static_cast<uint32_t>(big_endian(bytes.data(), 4));
}

}  // namespace

void TablePages::fail() { throw InputError(std::string_view(sqlite3_errstr(SQLITE_CORRUPT))); }

TablePages::TablePages(const Database& database, uint32_t root) {
  std::string header(100, '\0');
  sqlite3_int64 file_bytes = 0;
  if (sqlite3_file_control(database.handle(), "file", SQLITE_FCNTL_FILE_POINTER, &file_) !=
          SQLITE_OK ||
      file_->pMethods == nullptr || file_->pMethods->xFileSize(file_, &file_bytes) != SQLITE_OK ||
      file_->pMethods->xRead(file_, header.data(), 100, 0) != SQLITE_OK) {
    return;
  }
  page_bytes_ = big_endian(&header[16], 2) == 1 ? kLargestPageBytes : big_endian(&header[16], 2);
  if (page_bytes_ < 512 || big_endian(&header[56], 4) != SQLITE_UTF8 || root < 2) return;
  usable_bytes_ = page_bytes_ - static_cast<uint8_t>(header[20]);
  pages_left_ = static_cast<uint64_t>(file_bytes) / page_bytes_;
  read_pages(root, 1, run_);
  is_readable_ = run_.front() == kInteriorPage || run_.front() == kLeafPage;
  run_end_ = page_bytes_;
  pending_ = {root};
}

void TablePages::read_pages(uint32_t first, size_t count, std::string& bytes) {
  if (first < 2 || count > pages_left_) fail();
  pages_left_ -= count;
  bytes.resize(std::max(bytes.size(), count * page_bytes_ + sizeof(uint64_t)));
  const auto offset = sqlite3_int64{first - 1} * static_cast<sqlite3_int64>(page_bytes_);
  const int status =
      file_->pMethods->xRead(file_, bytes.data(), static_cast<int>(count * page_bytes_), offset);
  if (status == SQLITE_IOERR_SHORT_READ) fail();
  if (status != SQLITE_OK) throw InputError(std::string_view(sqlite3_errstr(status)));
}

bool TablePages::next_leaf() {
  while (!pending_.empty()) {
    if (run_at_ == run_end_) {
      size_t count = 1;
      while (count < std::min(pending_.size(), kLargestPageBytes / page_bytes_) &&
             pending_[pending_.size() - 1 - count] == pending_.back() + count) {
        ++count;
      }
      read_pages(pending_.back(), count, run_);
      run_at_ = 0;
      run_end_ = count * page_bytes_;
    }
    const std::string_view page(&run_[run_at_], usable_bytes_);
    const size_t cells = big_endian(&page[3], 2);
    pending_.pop_back();
    run_at_ += page_bytes_;
    if (page.front() == kLeafPage) {
      leaf_ = page;
      cell_ = 0;
      cells_ = cells;
      return true;
    }
    // The rest of the run comes after this page's children, and is read again then.
    pages_left_ += (run_end_ - run_at_) / page_bytes_;
    run_at_ = run_end_;
    push_children(page);
  }
  return false;
}

void TablePages::push_children(std::string_view page) {
  const size_t cells = big_endian(&page[3], 2);
  if (page.front() != kInteriorPage || is_part_ || pending_.size() + cells >= pages_left_) fail();
  pending_.push_back(page_number_at(page.substr(8)));
  for (size_t cell = cells; cell-- > 0;)
    pending_.push_back(page_number_at(cell_in(page, kInteriorHeaderBytes, cell)));
  siblings_ = cells + 1;
}

// All leaves are at the same depth, so the siblings of a leaf are leaves too.
std::optional<TablePages> TablePages::split_off() {
  constexpr size_t kPartBytes = 256 << 10;
  while (!pending_.empty()) {
    if (std::exchange(run_end_, 0) == 0) read_pages(pending_.back(), 1, run_);
    if (run_.front() == kLeafPage) break;
    pending_.pop_back();
    push_children({run_.data(), usable_bytes_});
  }
  if (pending_.empty()) return std::nullopt;
  const size_t count = std::clamp<size_t>(siblings_, 1, kPartBytes / page_bytes_);
  if (count - 1 > pages_left_) fail();
  TablePages part;
  part.file_ = file_;
  part.page_bytes_ = page_bytes_;
  part.usable_bytes_ = usable_bytes_;
  part.pages_left_ = pages_left_ + 1;
  part.is_part_ = true;
  part.pending_.assign(pending_.end() - static_cast<ptrdiff_t>(count), pending_.end());
  pending_.resize(pending_.size() - count);
  siblings_ -= std::min(siblings_, count);
  pages_left_ -= count - 1;
  return part;
}

bool TablePages::next() {
  while (cell_ == cells_) {
    if (!next_leaf()) return false;
  }
  std::string_view cell = cell_in(leaf_, kLeafHeaderBytes, cell_++);
  const uint64_t size = take_varint(cell);
  row_id_ = static_cast<int64_t>(take_varint(cell));
  if (size > usable_bytes_ - 35) {
    gather_overflow(cell, size);
  } else if (size == 0 || size > cell.size()) {
    fail();
  } else {
    record_ = cell.substr(0, size);
  }
  return true;
}

void TablePages::gather_overflow(std::string_view cell, uint64_t size) {
  const size_t least = (usable_bytes_ - 12) * 32 / 255 - 23;
  size_t local = least + (size - least) % (usable_bytes_ - 4);
  if (local > usable_bytes_ - 35) local = least;
  if (local > cell.size()) fail();
  long_record_ = cell.substr(0, local);
  std::string page;
  for (uint32_t number = page_number_at(cell.substr(local)); long_record_.size() < size;
       number = page_number_at(page)) {
    read_pages(number, 1, page);
    long_record_.append(page, 4, std::min<size_t>(usable_bytes_ - 4, size - long_record_.size()));
  }
  long_record_.append(sizeof(uint64_t), '\0');
  record_ = {long_record_.data(), size};
}

}  // namespace npuprof::inline read
