#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>

namespace npuprof::inline write {

// Bytes on their way to a file. A writer asks once for room enough, then writes through a bare
// pointer with no further checks.
class Buffer {
 public:
  char* make_room(size_t bytes) {
    if (capacity_ - size_ < bytes) grow(size_ + bytes);
    return data_.get() + size_;
  }
  void advance_to(const char* end) { size_ = static_cast<size_t>(end - data_.get()); }
  void clear() { size_ = 0; }
  char* data() { return data_.get(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {data_.get(), size_}; }

 private:
  void grow(size_t needed) {
    // Most chunks fit, and pages that stay untouched cost nothing.
    capacity_ = std::max({needed, capacity_ * 2, size_t{1} << 19});
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);  // NOLINT(*-c-arrays)
    std::copy_n(data_.get(), size_, larger.get());
    data_ = std::move(larger);
  }

  std::unique_ptr<char[]> data_;  // NOLINT(*-c-arrays): a vector would zero it.
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace npuprof::inline write
