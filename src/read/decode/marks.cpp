#include "read/decode/marks.h"

#include <tuple>

#include "base/sort.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

void decode_marks(SourceReader& reader, HostData& host) {
  using Record = AdditionalRecord<MarkInfo>;
  RawMarks& marks = host.marks;
  marks.segments.reserve(reader.most_records<Record>());
  reader.for_each<Record>([&](const Record& record) {
    const MarkInfo& info = record.payload;
    if (info.api > MarkInfo::kMstx || info.kind > static_cast<uint32_t>(MarkKind::kStreamMark) ||
        info.end_ticks < info.start_ticks || !reader.is_plausible(info.start_ticks) ||
        !reader.is_plausible(info.end_ticks)) {
      return false;
    }
    const bool is_stamp = info.api == MarkInfo::kStamp;
    const std::string_view text = info.message.view();
    marks.segments.push_back({.start_ticks = info.start_ticks,
                              .end_ticks = info.end_ticks,
                              .id = is_stamp ? 0 : info.id,
                              .domain = info.domain,
                              .payload = info.payload,
                              .text_begin = marks.texts.size(),
                              .process = info.process,
                              .thread = info.thread,
                              .category = info.category,
                              .payload_type = info.payload_type,
                              .message_type = info.message_type,
                              .segment = is_stamp ? uint16_t{0} : info.segment,
                              .text_bytes = static_cast<uint8_t>(text.size()),
                              .kind = static_cast<MarkKind>(info.kind),
                              .is_stamp = is_stamp});
    marks.texts.insert(marks.texts.end(), text.begin(), text.end());
    return true;
  });
  sort_nearly_sorted(marks.segments, [](const RawMark& a, const RawMark& b) {
    return std::tie(a.start_ticks, b.end_ticks, a.is_stamp, a.id, a.segment) <
           std::tie(b.start_ticks, a.end_ticks, b.is_stamp, b.id, b.segment);
  });
}

}  // namespace npuprof::inline read
