#include "simulate/marks.h"

#include "layout/mark_records.h"

namespace npuprof::simulate {
namespace {

constexpr RecordType kMarkInfo{kMarkLevel, 0, "msproftx"};
constexpr int64_t kCallMarginNs = 100;

MarkInfo describe(const Rank& rank, MarkInfo::Api api, MarkKind kind, Span span) {
  const Machine& machine = rank.recorder.machine();
  return {.api = api,
          .process = machine.pid(),
          .thread = machine.launch_thread(),
          .kind = static_cast<uint32_t>(kind),
          .start_ticks = machine.host_ticks(span.start_ns),
          .end_ticks = machine.host_ticks(span.end_ns)};
}

void report(Rank& rank, MarkKind kind, uint64_t id, Span span, std::string_view domain,
            std::string_view message) {
  if (rank.framework) {
    rank.framework->note_mark({span.start_ns - kCallMarginNs, span.end_ns + kCallMarginNs},
                              kind == MarkKind::kRange);
  }
  MarkInfo info = describe(rank, MarkInfo::kMstx, kind, span);
  info.id = id;
  info.domain = rank.recorder.hash(domain);
  for (size_t at = 0; at < message.size(); at += MarkInfo::kBytesPerSegment, ++info.segment) {
    info.message = decltype(info.message)::of(message.substr(at, MarkInfo::kBytesPerSegment));
    rank.recorder.additional(kMarkInfo, span.end_ns, info);
  }
}

// The captures name no CANN version, so ranges have the tag of marks.
void pass_on_device(Rank& rank, uint64_t id) {
  rank.mark(Rank::kComputeStream, kMarkTag, id, kNoModel);
}

}  // namespace

OpenRange start_range(Rank& rank) {
  const OpenRange range{rank.next_mark_id++, rank.spend(800)};
  pass_on_device(rank, range.id);
  return range;
}

void end_range(Rank& rank, const OpenRange& range, std::string_view domain,
               std::string_view message) {
  pass_on_device(rank, range.id);
  report(rank, MarkKind::kRange, range.id, {range.start_ns, rank.spend(800)}, domain, message);
}

void set_mark(Rank& rank, std::string_view domain, std::string_view message) {
  const uint64_t id = rank.next_mark_id++;
  const int64_t ns = rank.spend(800);
  pass_on_device(rank, id);
  report(rank, MarkKind::kMark, id, {ns, ns}, domain, message);
}

void push_and_pop(Rank& rank, Span span, std::string_view message) {
  MarkInfo info = describe(rank, MarkInfo::kStamp, MarkKind::kPushAndPop, span);
  info.message = decltype(info.message)::of(message.substr(0, MarkInfo::kBytesPerSegment));
  rank.recorder.additional(kMarkInfo, span.end_ns, info);
}

}  // namespace npuprof::simulate
