#include "read/import/text_chunks.h"

#include <absl/cleanup/cleanup.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace npuprof::inline read {
namespace {

// A chunk stays in a core's cache from reading to parsing. Its size never depends on the number of
// threads, so neither does any result.
constexpr size_t kChunkBytes = size_t{1} << 19;
constexpr int kMaxChunksAtOnce = 64;

struct Chunk {
  PaddedText text;
  ChunkParser::Guess guess;
};

}  // namespace

char* PaddedText::make_room(size_t more) {
  if (start_ + size_ + more + kPadding > capacity_) {
    const std::string_view text = view();
    const size_t needed = size_ + more + kPadding;
    decltype(room_) earlier;
    if (needed > capacity_) {
      capacity_ = needed + size_;
      earlier = std::exchange(room_, std::make_unique_for_overwrite<char[]>(
                                         capacity_));  // NOLINT(modernize-avoid-c-arrays)
    }
    std::memmove(room_.get(), text.data(), size_ + kPadding);
    start_ = 0;
  }
  return room_.get() + start_ + size_;
}

void PaddedText::keep_first(size_t count) {
  size_ = count;
  std::memset(make_room(0), 0, kPadding);
}

void PaddedText::append(std::string_view more) {
  std::ranges::copy(more, make_room(more.size()));
  keep_first(size_ + more.size());
}

bool PaddedText::read_from(const ByteSource& source, size_t most) {
  size_t count = 0;
  // A source that fails may have written over the padding.
  const absl::Cleanup pad = [&] { keep_first(size_ + count); };
  count = source(std::as_writable_bytes(std::span(make_room(most), most)));
  return count > 0;
}

void read_in_chunks(const ByteSource& source, PaddedText pending, ChunkParser& parser) {
  // Chunks leave the pipeline in order, so each of these is free again when its turn comes.
  std::vector<Chunk> ring(
      static_cast<size_t>(std::min(2 * tbb::this_task_arena::max_concurrency(), kMaxChunksAtOnce)));
  size_t started = 0;
  std::string carried;
  std::exception_ptr fault;
  const auto cut = [&](tbb::flow_control& control) {
    Chunk* chunk = &ring[started++ % ring.size()];
    chunk->text.keep_first(0);
    chunk->text.append(carried);
    bool has_more = false;
    try {
      has_more = chunk->text.read_from(source, kChunkBytes);
    } catch (const InputError&) {
      fault = std::current_exception();
    }
    if (!has_more) {
      control.stop();
      return chunk;
    }
    const std::string_view text = chunk->text.view();
    const size_t place = parser.find_cut(text);
    carried = text.substr(place == 0 ? text.size() : place);
    chunk->text.keep_first(text.size() - carried.size());
    return chunk;
  };
  const auto guess = [&](Chunk* chunk) {
    chunk->guess = parser.guess(chunk->text.view());
    return chunk;
  };
  const auto take = [&](Chunk* chunk) {
    std::string_view rest = chunk->text.view();
    if (pending.view().empty() && parser.is_between_records()) {
      chunk->guess.hand_over();
      rest.remove_prefix(chunk->guess.used);
    }
    chunk->guess = {};
    pending.append(rest);
    if (!rest.empty()) pending.drop_first(parser.read_on(pending.view(), false));
  };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(ring.size(), tbb::make_filter<void, Chunk*>(serial_in_order, cut) &
                                          tbb::make_filter<Chunk*, Chunk*>(parallel, guess) &
                                          tbb::make_filter<Chunk*, void>(serial_in_order, take));
  pending.append(carried);
  parser.read_on(pending.view(), !fault);
  if (fault) std::rethrow_exception(fault);
}

}  // namespace npuprof::inline read
