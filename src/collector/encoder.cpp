#include "collector/encoder.h"

#include <npuprof/msprof.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "collector/clock.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

constexpr size_t kMaxOpenRanges = 1 << 20;
constexpr size_t kLongestStem = 100;

template <class Head>
Head head_of(std::string_view bytes) {
  return load<Head>(reinterpret_cast<const std::byte*>(bytes.data()));
}

// The vendor's exporter decodes each segment alone, so none ends within a character.
std::string_view first_segment(std::string_view message) {
  constexpr size_t kShortest = MarkInfo::kBytesPerSegment - 3;
  size_t size = MarkInfo::kBytesPerSegment;
  while (size < message.size() && size > kShortest && (message[size] & 0xC0) == 0x80) --size;
  return message.substr(0, size);
}

// The lines of `perf trace` and `ltrace`, which the vendor runs for these two sources.
std::string system_call_line(uint32_t thread, const CallEntry& call) {
  return concat(Decimal{call.begin_ns, 6}, " ( ", Decimal{call.end_ns - call.begin_ns, 6},
                " ms): job/", thread, ' ', call.name, "(arguments: ...) = ?\n");
}

std::string thread_call_line(uint32_t thread, const CallEntry& call) {
  return concat("[pid ", thread, "] ", Decimal{call.begin_ns / 1000, 6}, " job->", call.name,
                "(...) = ? <", Decimal{call.end_ns - call.begin_ns, 9}, ">\n");
}

// Exporters put the first line at the start of recording, and show neither of these calls.
CallEntry anchor(const char* name, int64_t start_ns) {
  return {name, static_cast<uint64_t>(start_ns), static_cast<uint64_t>(start_ns)};
}
std::string system_call_heading(Beginning beginning) {
  return system_call_line(getpid(), anchor("getpid", beginning.recording_ns));
}
std::string thread_call_heading(Beginning beginning) {
  return thread_call_line(getpid(), anchor("pthread_once", beginning.recording_ns));
}

}  // namespace

AdditionalRecord<MarkInfo> mark_record(const MarkInfo& info) {
  return {kHostMagic, kMarkLevel, 0, info.thread, sizeof info, info.end_ticks, {info}};
}

Encoder::Encoder(Streams& streams)
    : streams_(streams),
      marks_(streams.on_host("aging.additional.msproftx")),
      system_calls_(streams.on_host("host_syscall.data", Retention::kAging, system_call_heading)),
      thread_calls_(
          streams.on_host("host_pthreadcall.data", Retention::kAging, thread_call_heading)),
      calls_{&streams.on_host("unaging.api_event.data", Retention::kKept),
             &streams.on_host("aging.api_event.data")},
      mark_(mark_record({.api = MarkInfo::kMstx, .process = static_cast<uint32_t>(getpid())})) {}

Stream& Encoder::stream_of(EntryHeader header, std::string_view record) {
  const auto level = head_of<uint16_t>(record.substr(offsetof(ApiRecord, level)));
  const auto type = head_of<uint32_t>(record.substr(offsetof(ApiRecord, type)));
  Stream*& known = by_type_[{header.kind, header.is_aging, level, type}];
  if (known != nullptr) return *known;
  std::string name = names().type_name(level, type).substr(0, kLongestStem);
  std::replace(name.begin(), name.end(), '/', '_');
  const char* form = header.kind == Entry::kCompact      ? "compact."
                     : header.kind == Entry::kAdditional ? "additional."
                                                         : "variable.";
  Stream& stream = streams_.on_host(
      concat(header.is_aging ? "aging." : "unaging.", form, name.empty() ? "invalid" : name),
      header.is_aging ? Retention::kAging : Retention::kKept);
  if (!name.empty()) known = &stream;
  return stream;
}

Stream& Encoder::stream_of(const TaggedEntry& head) {
  const std::string_view tag(head.tag.data(), strnlen(head.tag.data(), head.tag.size()));
  std::string name = concat(kReporterNames.at(head.module), '.', tag);
  std::replace(name.begin(), name.end(), '/', '_');
  const bool is_of_device = head.module == MSPROF_MODULE_DATA_PREPROCESS && head.device >= 0 &&
                            head.device < MSPROF_MAX_DEV_NUM;
  if (!is_of_device) return streams_.on_host(name);
  return streams_.open({concat("device_", head.device, "/data/", name, '.', head.device)});
}

void Encoder::take(uint32_t thread, EntryHeader header, std::string_view bytes) {
  switch (header.kind) {
    case Entry::kApi:
      return calls_[header.is_aging ? 1 : 0]->add(bytes);
    case Entry::kCompact:
    case Entry::kAdditional:
    case Entry::kVariable:
      return stream_of(header, bytes).add(bytes);
    case Entry::kTagged:
      return stream_of(head_of<TaggedEntry>(bytes)).add(bytes.substr(sizeof(TaggedEntry)));
    case Entry::kMark: {
      const auto mark = head_of<MarkEntry>(bytes);
      return add_mark(marks_, MarkKind::kMark, thread, mark, mark.ticks, bytes.substr(sizeof mark));
    }
    case Entry::kRangeStart:
      return start_range(thread, bytes);
    case Entry::kRangeEnd:
      if (const auto end = head_of<RangeEndEntry>(bytes); !end_range(end))
        early_ends_.push_back(end);
      return;
    case Entry::kCall:
      return add_call(thread, head_of<CallEntry>(bytes));
  }
}

void Encoder::start_range(uint32_t thread, std::string_view bytes) {
  if (open_.size() >= kMaxOpenRanges) {
    ++events_without_room;
    return;
  }
  const auto start = head_of<MarkEntry>(bytes);
  open_.try_emplace(start.id, OpenRange{start, thread, std::string(bytes.substr(sizeof start))});
}

bool Encoder::end_range(const RangeEndEntry& end) {
  const auto found = open_.find(end.id);
  if (found == open_.end()) return false;
  const OpenRange& range = found->second;
  add_mark(marks_, MarkKind::kRange, range.thread, range.start, end.ticks, range.message);
  open_.erase(found);
  return true;
}

void Encoder::add_mark(Stream& stream, MarkKind kind, uint32_t thread, const MarkEntry& start,
                       uint64_t end_ticks, std::string_view message) {
  MarkInfo& info = mark_.payload;
  mark_.thread = info.thread = thread;
  mark_.ticks = info.end_ticks = std::max(start.ticks, end_ticks);
  info.kind = static_cast<uint32_t>(kind);
  info.start_ticks = start.ticks;
  info.id = start.id;
  info.domain = start.domain;
  info.segment = 0;
  do {
    const size_t size = first_segment(message).copy(info.message.letters.data(), message.size());
    stream.bytes += bytes_of(mark_);
    std::fill_n(info.message.letters.begin(), size, '\0');
    message.remove_prefix(size);
    ++info.segment;
  } while (!message.empty());
  ++stream.events;
}

void Encoder::add_call(uint32_t thread, const CallEntry& call) {
  if (call.is_of_threads) return thread_calls_.add(thread_call_line(thread, call));
  system_calls_.add(system_call_line(thread, call));
}

void Encoder::end_round() {
  // An end that finds no start now is of a range from before the recording, or a second end.
  for (const RangeEndEntry& end : earlier_ends_) end_range(end);
  std::erase_if(early_ends_, [&](const RangeEndEntry& end) { return end_range(end); });
  earlier_ends_ = std::exchange(early_ends_, {});
}

void Encoder::add_new_names() {
  for (const auto dictionary : {Names::kHashes, Names::kTypes, Names::kFormats}) {
    const std::string lines = names().lines_from(dictionary, dictionary_bytes_[dictionary]);
    if (lines.empty()) continue;
    dictionary_bytes_[dictionary] += lines.size();
    streams_.on_host(concat("unaging.additional.", Names::kStems[dictionary]), Retention::kKept)
        .add(lines);
  }
}

Stream Encoder::open_ranges() {
  Stream stream{marks_.path};
  const uint64_t end_ticks = ticks();
  for (const auto& [id, range] : open_) {
    add_mark(stream, MarkKind::kRange, range.thread, range.start, end_ticks, range.message);
  }
  return stream;
}

}  // namespace npuprof::collector
