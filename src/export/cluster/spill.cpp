#include "export/cluster/spill.h"

#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <filesystem>

#include "base/error.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kRowsPerChunk = 512;

[[noreturn]] void fail() {
  const std::string cause = describe_errno(errno);
  throw Error(fmt::format("{}: cannot hold a temporary file: {}; set TMPDIR to another folder",
                          std::filesystem::temp_directory_path().native(), cause));
}

// For a text, the number is where it starts among the chunk's texts.
struct KeptCell {
  int64_t number;
  uint32_t size;
  Cell::Kind kind;
};

}  // namespace

Spill::Ticket Spill::put(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (!file_.is_open()) {
    std::string name = std::filesystem::temp_directory_path() / "npuprof-XXXXXX";
    file_ = Descriptor(mkstemp(name.data()));
    if (!file_.is_open()) fail();
    unlink(name.c_str());
  }
  const Ticket ticket{size_, bytes.size()};
  for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(static_cast<size_t>(count))) {
    count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count < 0) fail();
  }
  size_ += ticket.size;
  return ticket;
}

std::string Spill::get(Ticket ticket) const {
  std::string bytes(ticket.size, '\0');
  read(ticket.offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void Spill::read(uint64_t offset, std::span<std::byte> bytes) const {
  if (pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
      std::ssize(bytes))
    fail();
}

void SpilledRows::add(std::initializer_list<Cell> cells) {
  for (const Cell& cell : cells) {
    KeptCell kept{std::ssize(texts_), static_cast<uint32_t>(cell.text_size()), cell.kind()};
    if (cell.kind() == Cell::Kind::kText) {
      texts_ += cell.text().view();
    } else {
      kept.number = cell.kind() == Cell::Kind::kReal ? std::bit_cast<int64_t>(cell.real().value)
                                                     : cell.integer();
    }
    cells_.append(reinterpret_cast<const char*>(&kept), sizeof kept);
  }
  if (++table_.rows % kRowsPerChunk == 0) flush();
}

void SpilledRows::flush() {
  cells_.resize(kRowsPerChunk * table_.columns.size() * sizeof(KeptCell));
  chunks_.push_back(spill_.put(cells_ += texts_));
  cells_.clear();
  texts_.clear();
}

Table SpilledRows::finish() && {
  static std::atomic<size_t> tables = 0;
  flush();
  table_.fill = [&spill = spill_, chunks = std::move(chunks_), width = table_.columns.size(),
                 table = ++tables](size_t row, RowBuilder out) {
    thread_local std::pair<size_t, size_t> loaded;
    thread_local std::string chunk;
    if (const std::pair wanted(table, row / kRowsPerChunk); loaded != wanted) {
      chunk = spill.get(chunks[wanted.second]);
      loaded = wanted;
    }
    const char* texts = chunk.data() + kRowsPerChunk * width * sizeof(KeptCell);
    for (size_t column = 0; column < width; ++column) {
      KeptCell kept{};
      std::memcpy(&kept, &chunk[(row % kRowsPerChunk * width + column) * sizeof kept], sizeof kept);
      out.add(kept.kind == Cell::Kind::kText   ? Cell(Text(texts + kept.number, kept.size, false))
              : kept.kind == Cell::Kind::kReal ? Cell(Real{std::bit_cast<double>(kept.number)})
              : kept.kind == Cell::Kind::kMissing ? Cell()
                                                  : Cell(kept.number));
    }
  };
  return std::move(table_);
}

}  // namespace npuprof::inline exporting
