#include "export/timeline/clip.h"

#include "export/timeline/forwarding_sink.h"
#include "model/flows.h"

namespace npuprof::inline exporting {
namespace {

class ClippingSink final : public ForwardingSink {
 public:
  ClippingSink(EventSink& next, Interval window) : ForwardingSink(next), window_(window) {}

  void slice(const Slice& slice) override {
    if (!shows(slice.start_ns, slice.duration_ns)) return bare_arrow_starts(slice);
    Slice shown = slice;
    if (!shows(slice.start_ns, 0)) shown.flows.incoming = 0;
    ForwardingSink::slice(shown);
  }
  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    if (shows(time_ns, 0)) ForwardingSink::counter(name, unit, time_ns, value);
  }
  void counters(uint32_t track, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    if (shows(time_ns, 0)) ForwardingSink::counters(track, name, time_ns, values);
  }
  void instant(const Slice& moment) override {
    if (shows(moment.start_ns, 0)) ForwardingSink::instant(moment);
  }

 private:
  bool shows(int64_t start_ns, int64_t duration_ns) const {
    return is_shown_in(window_, start_ns, duration_ns);
  }

  Interval window_;
};

}  // namespace

void clip(Layer& layer, Interval window) { filter_events<ClippingSink>(layer, window); }

}  // namespace npuprof::inline exporting
