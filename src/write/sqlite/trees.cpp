// An SQLite table or index is a b-tree of fixed-size pages. Inserting rows one at a time searches
// the tree and splits pages. Here all rows are known and in key order, so the tree is bulk-loaded
// instead: the leaves are filled from left to right, and each level of parents is built from the
// level below until a single root is left.
//
// A table's leaves are packed in parallel, in chunks of rows. A chunk cannot know its page numbers
// until the chunks before it are stored, so it refers to its pages by index, and the links to
// overflow pages are filled in as it is stored. sqlite.org/fileformat2.html describes the format.
#include "write/sqlite/trees.h"

#include <algorithm>
#include <cassert>
#include <functional>
#include <string>
#include <utility>

#include "base/column.h"
#include "base/sort.h"
#include "write/chunks.h"
#include "write/sqlite/alike_records.h"

namespace npuprof::inline write::sqlite {
namespace {

constexpr size_t kCellsPerLeafRun = 65536;
// How much of a row stays in its leaf, by the format's rule; the rest goes to overflow pages.
constexpr size_t kMaxLocal = kPageBytes - 35;
constexpr size_t kLeastLocal = (kPageBytes - 12) * 32 / 255 - 23;
constexpr size_t kOverflowBytes = kPageBytes - 4;
// A child's number and a cell pointer.
constexpr size_t kInteriorOverhead = 6;

// A page, and what follows its number in its parent's cell: the key that parts it from the next.
struct Child {
  PageNumber page;
  std::array<char, 32> divider;
  uint8_t divider_bytes;

  Child(PageNumber number, std::string_view key)
      : page(number), divider(), divider_bytes(static_cast<uint8_t>(key.size())) {
    std::copy(key.begin(), key.end(), divider.begin());
  }
  std::string_view key() const { return {divider.data(), divider_bytes}; }
};

PageNumber write_interior(PageType type, std::vector<Child> children, PageFile& file) {
  PageBuilder page(type);
  while (children.size() > 1) {
    size_t longest = 0;
    for (const Child& child : children) longest = std::max<size_t>(longest, child.divider_bytes);
    const size_t fanout = (kPageBytes - 12) / (kInteriorOverhead + longest);
    // Spread evenly, since no page may be left with a single child.
    const size_t count = (children.size() + fanout - 1) / fanout;
    std::vector<Child> parents;
    Buffer pages;
    for (size_t parent = 0, next = 0; parent < count; ++parent, ++next) {
      for (const size_t last = children.size() * (parent + 1) / count - 1; next < last; ++next) {
        const std::string_view key = children[next].key();
        char* cell = page.add_cell(4 + key.size());
        put_big_endian(cell, children[next].page, 4);
        std::copy(key.begin(), key.end(), cell + 4);
      }
      page.finish(pages, children[next].page);
      parents.emplace_back(file.number_of(parent), children[next].key());
    }
    file.append(pages.view());
    children = std::move(parents);
  }
  return children.front().page;
}

// The leaves and overflow pages of some rows. Pages are known by their index until they are stored.
struct LeafChunk {
  struct Leaf {
    size_t index;
    int64_t last_key;
  };
  struct Link {
    size_t at, target;
  };
  Buffer pages;
  std::vector<Leaf> leaves;
  std::vector<Link> links;
};

class LeafPacker {
 public:
  explicit LeafPacker(LeafChunk& chunk) : chunk_(chunk) {
    chunk.pages.clear();
    chunk.leaves.clear();
    chunk.links.clear();
  }

  void add_rows(std::span<const int64_t> keys, std::span<const Cell> cells) {
    assert(std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end());
    const size_t width = cells.size() / keys.size();
    if (alike_.fit(cells, width)) {
      add_each(keys, cells, width, [&](std::span<const Cell> row, char* out) {
        alike_.encode(row.data(), out);
        return alike_.size();
      });
    } else {
      add_each(keys, cells, width, [](std::span<const Cell> row, char* out) {
        return RecordEncoder::encode_short(row, out);
      });
    }
  }

  void finish_leaf() {
    for (const LeafChunk::Link& link : leaf_links_) {
      chunk_.links.push_back({chunk_.pages.size() + leaf_.content_start() + link.at, link.target});
    }
    leaf_links_.clear();
    chunk_.leaves.push_back({page_count(), last_key_});
    leaf_.finish(chunk_.pages);
  }

 private:
  template <class EncodeShort>
  void add_each(std::span<const int64_t> keys, std::span<const Cell> cells, size_t width,
                EncodeShort encode_short) {
    for (const int64_t key : keys) {
      const std::span<const Cell> row = cells.first(width);
      cells = cells.subspan(width);
      char* const cell = leaf_.next_cell();
      char* const record = put_key(cell + 1, static_cast<uint64_t>(key));
      const size_t size = encode_short(row, record);
      const size_t bytes = static_cast<size_t>(record - cell) + size;
      if (size == 0 || !leaf_.has_room(bytes)) {
        add_any(key, encoder_.encode(row));
      } else {
        *leaf_.add_cell(bytes) = static_cast<char>(size);
        last_key_ = key;
      }
    }
  }

  void add_any(int64_t key, std::string_view record) {
    size_t local = record.size();
    if (local > kMaxLocal) {
      local = kLeastLocal + (record.size() - kLeastLocal) % kOverflowBytes;
      if (local > kMaxLocal) local = kLeastLocal;
    }
    const bool overflows = local < record.size();
    const auto key_bits = static_cast<uint64_t>(key);
    const size_t bytes =
        varint_size(record.size()) + varint_size(key_bits) + local + (overflows ? 4 : 0);
    if (!leaf_.has_room(bytes)) finish_leaf();
    char* out = put_varint(put_varint(leaf_.add_cell(bytes), record.size()), key_bits);
    std::memcpy(out, record.data(), local);
    last_key_ = key;
    if (overflows) {
      leaf_links_.push_back({leaf_.offset_of(out + local), page_count()});
      add_overflow(record.substr(local));
    }
  }

  size_t page_count() const { return chunk_.pages.size() / kPageBytes; }

  void add_overflow(std::string_view rest) {
    while (!rest.empty()) {
      const std::string_view part = rest.substr(0, kOverflowBytes);
      rest.remove_prefix(part.size());
      if (!rest.empty()) chunk_.links.push_back({chunk_.pages.size(), page_count() + 1});
      char* page = chunk_.pages.make_room(kPageBytes);
      std::fill_n(page, kPageBytes, 0);
      std::copy(part.begin(), part.end(), page + 4);
      chunk_.pages.advance_to(page + kPageBytes);
    }
  }

  LeafChunk& chunk_;
  PageBuilder leaf_{PageType::kTableLeaf};
  RecordEncoder encoder_;
  AlikeRecords alike_;
  std::vector<LeafChunk::Link> leaf_links_;
  int64_t last_key_ = 0;
};

// Calls `visit(ids, cells)` for some rows at a time, so that their slow arithmetic overlaps. A
// row's id is its key column if it has one, or else its number.
template <class Visit>
void read_rows(const Table& table, size_t begin, size_t end, Visit visit) {
  constexpr size_t kRowsAtOnce = 64;
  const size_t width = table.columns.size();
  const auto key_column = static_cast<size_t>(
      std::ranges::find_if(table.columns, &ColumnSpec::is_key) - table.columns.begin());
  std::vector<Cell> batch(kRowsAtOnce * width);
  std::array<int64_t, kRowsAtOnce> ids{};
  for (size_t first = begin, count = 0; first < end; first += count) {
    const size_t most = std::min(kRowsAtOnce, end - first);
    bool has_text = false;  // A row's text lasts only until the next is filled.
    for (count = 0; count < most && !has_text; ++count) {
      Cell* const cells = &batch[count * width];
      fill_row(table, first + count, cells);
      size_t text_bytes = 0;
      for (const Cell& cell : std::span(cells, width)) text_bytes |= cell.text_size();
      has_text = text_bytes != 0;
      // The record holds NULL in the key's place.
      ids[count] = key_column == width ? static_cast<int64_t>(first + count) + 1
                                       : std::exchange(cells[key_column], Cell()).integer();
    }
    visit(std::span(ids).first(count), std::span(batch).first(count * width));
  }
}

using IndexEntry = std::array<int64_t, 3>;  // The columns, then the row id.

Column<IndexEntry> sorted_entries(const Table& table, const IndexSpec& index) {
  assert(index.columns.size() == 1 || index.columns.size() == 2);
  Column<IndexEntry> entries(table.rows);
  auto entry = entries.begin();
  read_rows(table, 0, table.rows, [&](std::span<const int64_t> ids, std::span<const Cell> cells) {
    for (size_t row = 0; row < ids.size(); ++row, ++entry) {
      (*entry)[index.columns.size()] = ids[row];
      for (size_t part = 0; part < index.columns.size(); ++part) {
        (*entry)[part] = cells[row * table.columns.size() + index.columns[part]].integer();
      }
    }
  });
  sort_nearly_sorted(entries);
  return entries;
}

}  // namespace

PageNumber write_table_tree(const Table& table, PageFile& file, Progress& progress) {
  std::vector<Child> leaves;
  const auto pack = [&](size_t begin, size_t end, LeafChunk& chunk) {
    LeafPacker packer(chunk);
    read_rows(table, begin, end, std::bind_front(&LeafPacker::add_rows, &packer));
    packer.finish_leaf();
  };
  const auto store = [&](LeafChunk& chunk) {
    for (const auto& [at, target] : chunk.links) {
      put_big_endian(chunk.pages.data() + at, file.number_of(target), 4);
    }
    for (const auto& [index, last_key] : chunk.leaves) {
      std::array<char, 9> key{};
      const char* end = put_varint(key.data(), static_cast<uint64_t>(last_key));
      leaves.emplace_back(file.number_of(index), std::string_view(key.data(), end));
    }
    file.append(chunk.pages.view());
  };
  if (table.rows == 0) {
    LeafChunk chunk;
    pack(0, 0, chunk);
    store(chunk);
  }
  write_in_chunks<LeafChunk>(0, table.rows, rows_per_chunk(table, 0, table.rows, kCellsPerLeafRun),
                             progress, pack, store);
  return write_interior(PageType::kTableInterior, std::move(leaves), file);
}

// Unlike a table, an index keeps each entry once: the one between two leaves is in their parent.
PageNumber write_index_tree(const Table& table, const IndexSpec& index, PageFile& file) {
  constexpr size_t kLongestCell = 1 + 4 + 3 * 8;
  constexpr size_t kFlushBytes = 64 * kPageBytes;
  const Column<IndexEntry> entries = sorted_entries(table, index);
  std::vector<Child> leaves;
  PageBuilder leaf(PageType::kIndexLeaf);
  Buffer pages;
  const auto finish_leaf = [&](std::string_view divider) {
    leaves.emplace_back(file.number_of(pages.size() / kPageBytes), divider);
    leaf.finish(pages);
    if (pages.size() < kFlushBytes && !divider.empty()) return;
    file.append(pages.view());
    pages.clear();
  };
  for (size_t row = 0; row < entries.size(); ++row) {
    const std::array<Cell, 3> cells = {entries[row][0], entries[row][1], entries[row][2]};
    char* const cell = leaf.next_cell();
    const size_t size =
        RecordEncoder::encode_short(std::span(cells).first(index.columns.size() + 1), cell + 1);
    *cell = static_cast<char>(size);
    const size_t bytes = 1 + size;
    // A leaf ends while it has room for one more, so the last entry never has to be a divider.
    if (row + 1 < entries.size() && !leaf.has_room(bytes + 2 + kLongestCell)) {
      finish_leaf({cell, bytes});
    } else {
      leaf.add_cell(bytes);
    }
  }
  finish_leaf("");
  return write_interior(PageType::kIndexInterior, std::move(leaves), file);
}

}  // namespace npuprof::inline write::sqlite
