#include "base/column.h"

#include <sys/mman.h>

#include <new>

namespace npuprof::inline base {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kOwnMappingFrom = kHugePageBytes / 4;

size_t mapped_size(size_t bytes) { return (bytes + kHugePageBytes - 1) & ~(kHugePageBytes - 1); }

}  // namespace

void* allocate_column(size_t bytes) {
  if (bytes < kOwnMappingFrom) return ::operator new(bytes);
  const size_t size = mapped_size(bytes);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  madvise(data, size, MADV_HUGEPAGE);
  return data;
}

void free_column(void* data, size_t bytes) noexcept {
  if (bytes < kOwnMappingFrom) {
    ::operator delete(data);
  } else {
    munmap(data, mapped_size(bytes));
  }
}

}  // namespace npuprof::inline base
