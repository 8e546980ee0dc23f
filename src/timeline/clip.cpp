#include "timeline/clip.h"

#include <utility>

namespace npuprof {
namespace {

class ClippingSink final : public EventSink {
 public:
  ClippingSink(Stretch window, EventSink& sink) : window_(window), sink_(sink) {}

  void slice(const Slice& slice) override {
    if (!shows(slice.start_ns, slice.duration_ns)) return sink_.bare_arrow_starts(slice);
    Slice shown = slice;
    if (!shows(slice.start_ns, 0)) shown.flows.incoming = 0;
    sink_.slice(shown);
  }
  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    if (shows(time_ns, 0)) sink_.counter(name, unit, time_ns, value);
  }
  void counters(uint32_t track, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    if (shows(time_ns, 0)) sink_.counters(track, name, time_ns, values);
  }
  void flow_start(uint32_t track, int64_t time_ns, uint64_t id) override {
    sink_.flow_start(track, time_ns, id);
  }

 private:
  bool shows(int64_t start_ns, int64_t duration_ns) const {
    return start_ns < window_.end_ns &&
           (start_ns >= window_.start_ns || start_ns + duration_ns > window_.start_ns);
  }

  Stretch window_;
  EventSink& sink_;
};

}  // namespace

void clip(Layer& layer, Stretch window) {
  for (EventSource& source : layer.sources) {
    source.emit = [window, emit = std::move(source.emit)](size_t begin, size_t end,
                                                          EventSink& sink) {
      ClippingSink clipping(window, sink);
      emit(begin, end, clipping);
    };
  }
}

}  // namespace npuprof
