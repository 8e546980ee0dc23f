// Reads a long text of records on all cores, in bounded memory.
//
// Only a parser that has seen all the text before knows where a record begins. So the text is cut
// where one probably does, and the chunks are parsed side by side on that guess. They are then
// taken in order. A chunk's result counts only if the text before it was used up exactly; otherwise
// that chunk is parsed again, together with what was left over.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "base/byte_vector.h"
#include "read/capture/byte_source.h"

namespace npuprof::inline read {

// Zero bytes follow its text, so a parser may read a whole vector at any place within it.
class PaddedText {
 public:
  std::string_view view() const {
    return {room_ == nullptr ? kEmpty.data() : room_.get() + start_, size_};
  }
  void append(std::string_view more);
  // Returns false at the end of the source.
  bool read_from(const ByteSource& source, size_t most);
  void drop_first(size_t count) {
    start_ += count;
    size_ -= count;
  }
  void keep_first(size_t count);

 private:
  static constexpr size_t kPadding = 16;
  static constexpr std::array<char, kPadding> kEmpty{};

  // Returns the end of the text.
  char* make_room(size_t more);

  std::unique_ptr<char[]> room_;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it.
  size_t capacity_ = 0, start_ = 0, size_ = 0;
};

// Finds the first byte of a PaddedText for which `is_wanted` holds, as it must for a zero. It is
// given a ByteVector at a time.
template <class IsWanted>
const char* find_byte(const char* at, IsWanted is_wanted) {
  for (;; at += sizeof(ByteVector)) {
    const size_t place = first_match(is_wanted(load_bytes(at)));
    if (place < sizeof(ByteVector)) return at + place;
  }
}

class ChunkParser {
 public:
  struct Guess {
    size_t used = 0;
    std::function<void()> hand_over;  // It is called in the order of the text, or not at all.
  };

  ChunkParser() = default;
  ChunkParser(const ChunkParser&) = delete;
  ChunkParser& operator=(const ChunkParser&) = delete;
  virtual ~ChunkParser() = default;

  // The last place at which a record probably begins, or else the text's size.
  virtual size_t find_cut(std::string_view text) const = 0;
  // Parses whole, sound records from the start. It runs on any thread.
  virtual Guess guess(std::string_view text) const = 0;
  // Whether a record would begin with the next byte.
  virtual bool is_between_records() const = 0;
  // Goes on in order, whatever the text holds, and returns how much of it is done with. The last
  // text is used up.
  virtual size_t read_on(std::string_view text, bool is_last) = 0;
};

// `pending` is text that precedes the source's. A fault of the source is thrown after all text
// before it has been read.
void read_in_chunks(const ByteSource& source, PaddedText pending, ChunkParser& parser);

}  // namespace npuprof::inline read
