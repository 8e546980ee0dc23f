#pragma once

#include <utility>

#include "model/layer.h"

namespace npuprof::inline exporting {

// Passes every event on. A filter overrides those that it looks at.
class ForwardingSink : public EventSink {
 public:
  explicit ForwardingSink(EventSink& next) : next_(next) {}

  void slice(const Slice& slice) override { next_.slice(slice); }
  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    next_.counter(name, unit, time_ns, value);
  }
  void counters(uint32_t track, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    next_.counters(track, name, time_ns, values);
  }
  void flow_start(uint32_t track, int64_t time_ns, uint64_t id) override {
    next_.flow_start(track, time_ns, id);
  }
  void bare_arrow_starts(const Slice& slice) override { next_.bare_arrow_starts(slice); }
  void arrow_point(const Slice& point, char phase, Text id) override {
    next_.arrow_point(point, phase, id);
  }
  void instant(const Slice& moment) override { next_.instant(moment); }
  void arrow_end(const ArrowEnd& end) override { next_.arrow_end(end); }

 private:
  EventSink& next_;
};

// Sends the layer's events through a `Filter(next, setting)`.
template <class Filter, class Setting>
void filter_events(Layer& layer, Setting setting) {
  for (EventSource& source : layer.sources) {
    source.emit = [setting, emit = std::move(source.emit)](size_t begin, size_t end,
                                                           EventSink& sink) {
      Filter filter(sink, setting);
      emit(begin, end, filter);
    };
  }
}

}  // namespace npuprof::inline exporting
