#include <utility>

#include "base/distinct.h"
#include "base/recent.h"
#include "base/sort.h"
#include "read/decode/host_data.h"
#include "read/decode/in_parts.h"

namespace npuprof::inline read {

namespace {

struct CallNotes {
  Distinct<CallSignature> signatures;
  // Some calls are two records, an event at each end. This has the starts that wait for their end.
  absl::flat_hash_map<CallSignature, uint64_t> open_events;
};

template <class Calls>
CallNotes decode_calls(SourceReader& reader, Calls& calls) {
  CallNotes notes;
  Recent<CallSignature, Row> recent;
  reader.for_each<ApiRecord>([&](const ApiRecord& record) {
    // A call that was under way when recording began has no start.
    if (record.begin_ticks == 0) return true;
    if (!reader.is_plausible(record.begin_ticks)) return false;
    CallSignature signature{record.item, record.type, record.thread, record.request, record.level};
    uint64_t begin = record.begin_ticks;
    uint64_t end = record.end_ticks;
    if (end == ApiRecord::kEventMark) {
      const auto [event, is_first] = notes.open_events.try_emplace(signature, begin);
      if (is_first) return true;
      end = std::exchange(begin, event->second);
      notes.open_events.erase(event);
    }
    if (end < begin || !reader.is_plausible(end)) return false;
    // Fusions name their model by the call that loaded it, whenever that was.
    if (!reader.wants(begin, end) && record.level != kModelLevel) return true;
    // Below the model level the field is unused, and may hold anything.
    if (record.level != kModelLevel) signature.request = 0;
    const Row row = recent.get(signature, signature.item + (uint64_t{signature.type} << 8),
                               [&] { return notes.signatures.add(signature); });
    calls.push_back({begin, end, row});
    return true;
  });
  return notes;
}

}  // namespace

void decode_api_calls(SourceReader& reader, HostData& host) {
  auto parts = decode_in_parts<ApiRecord>(
      reader, host.calls, [](SourceReader& part, auto& calls) { return decode_calls(part, calls); },
      [](const CallNotes& notes) { return notes.open_events.empty(); });
  host.signatures = number_across_parts(parts, &CallNotes::signatures, &RawCall::signature);
  sort_nearly_sorted(host.calls, [&](const RawCall& a, const RawCall& b) {
    if (a.begin_ticks != b.begin_ticks) return a.begin_ticks < b.begin_ticks;
    const uint16_t a_level = host.signatures[a.signature].level;
    const uint16_t b_level = host.signatures[b.signature].level;
    return a_level != b_level ? a_level > b_level : a.end_ticks > b.end_ticks;
  });
}

}  // namespace npuprof::inline read
