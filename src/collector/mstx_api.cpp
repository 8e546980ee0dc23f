#include <unordered_map>

#include "collector/clock.h"
#include "collector/domains.h"
#include "collector/failure.h"
#include "collector/mark_ids.h"
#include "collector/names.h"
#include "collector/runtime.h"
#include "collector/state.h"
#include "collector/text.h"
#include "layout/mark_records.h"

namespace npuprof::collector {
namespace {

// The streams of the ranges under way, under the mutex of names(). Only these cost a lock.
std::unordered_map<uint64_t, void*>& streams_of_ranges() {
  static auto& instance = *new std::unordered_map<uint64_t, void*>;
  return instance;
}

// Without a runtime the host's part is still recorded.
[[gnu::noinline]] uint64_t begin_on_stream(Entry kind, uint64_t id, void* stream) noexcept {
  if (kind == Entry::kRangeStart) id |= kOnStream;
  if (!mark_stream(id, kMarkTag, stream) || kind != Entry::kRangeStart) return id;
  guarded(kMsprofCodes, [&] {
    const std::lock_guard lock(names().mutex());
    streams_of_ranges()[id] = stream;
  });
  return id;
}

[[gnu::noinline]] void end_on_stream(uint64_t id) noexcept {
  std::unique_lock lock(names().mutex());
  const auto entry = streams_of_ranges().extract(id);
  lock.unlock();
  if (!entry.empty() && read_state(npuprofMarkState) == kOn)
    mark_stream(id, kMarkTag, entry.mapped());
}

[[gnu::always_inline]] inline uint64_t begin(Entry kind, const Domain* domain, const char* message,
                                             void* stream) {
  if (!is_on(npuprofMarkState) || domain == nullptr || message == nullptr ||
      !domain->is_recorded.load(std::memory_order_acquire)) {
    return 0;
  }
  ThreadBuffer& buffer = own_buffer();
  uint64_t id = next_mark_id(buffer);
  if (stream != nullptr) id = begin_on_stream(kind, id, stream);
  const std::string_view text = message;
  return put(buffer, kind, true, MarkEntry{id, ticks(), domain->hash}, text) ? id : 0;
}

// mstx's own header keeps a table of functions for each of its modules, and has a tool fill them.
using Function = void (*)();
using GetTable = int (*)(int module, Function*** table, unsigned* size);

template <class... Functions>
bool fill_table(GetTable get_table, int module, Functions... functions) {
  Function** table = nullptr;
  unsigned size = 0;
  if (get_table(module, &table, &size) != 0 || table == nullptr) return false;
  unsigned index = 0;
  for (const Function function : {reinterpret_cast<Function>(functions)...}) {
    if (++index < size && table[index] != nullptr) *table[index] = function;
  }
  return true;
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

void mstxMarkA(const char* message, aclrtStream stream) {
  begin(Entry::kMark, &default_domain, message, stream);
}

mstxRangeId mstxRangeStartA(const char* message, aclrtStream stream) {
  return begin(Entry::kRangeStart, &default_domain, message, stream);
}

void mstxRangeEnd(mstxRangeId id) {
  if ((id & kOnStream) != 0) end_on_stream(id);
  if (id == 0 || read_state(npuprofMarkState) != kOn) return;
  put(own_buffer(), Entry::kRangeEnd, true, RangeEndEntry{id, ticks()});
}

mstxDomainHandle_t mstxDomainCreateA(const char* name) {
  Domain* domain = nullptr;
  guarded(kMsprofCodes, [&] {
    if (name == nullptr || *name == '\0')
      throw npuprof::UsageError("mstxDomainCreateA: needs a name");
    require_length("the domain's name", name, kLongestDomainName);
    domain = create_domain(name);
  });
  return domain;
}

void mstxDomainDestroy(mstxDomainHandle_t domain) {
  if (domain != nullptr) destroy_domain(*domain);
}

void mstxDomainMarkA(mstxDomainHandle_t domain, const char* message, aclrtStream stream) {
  begin(Entry::kMark, domain, message, stream);
}

mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char* message,
                                  aclrtStream stream) {
  return begin(Entry::kRangeStart, domain, message, stream);
}

void mstxDomainRangeEnd(mstxDomainHandle_t /*domain*/, mstxRangeId id) { mstxRangeEnd(id); }

void mstxGetToolId(uint64_t* id) {
  constexpr uint64_t kMsprofTool = 0x1000;
  if (id != nullptr) *id = kMsprofTool;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitInjectionMstx(GetTable get_table) {
  constexpr int kCore = 1, kDomains = 2;
  const bool is_filled =
      get_table != nullptr &&
      fill_table(get_table, kCore, mstxMarkA, mstxRangeStartA, mstxRangeEnd, mstxGetToolId) &&
      fill_table(get_table, kDomains, mstxDomainCreateA, mstxDomainDestroy, mstxDomainMarkA,
                 mstxDomainRangeStartA, mstxDomainRangeEnd);
  return is_filled ? 0 : 1;
}
