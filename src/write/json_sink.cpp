#include "write/json_sink.h"

#include <fmt/core.h>

#include "write/print.h"

namespace npuprof::inline write {
namespace {

constexpr size_t kRoomForEvent = 256;  // For all but names and arguments.

class JsonSink final : public EventSink {
 public:
  JsonSink(const Layer& layer, Stencils& stencils, Buffer& buffer)
      : pid_(fmt::format(R"(,"pid":{},"tid":)", layer.pid)),
        quotes_durations_(layer.quotes_durations),
        is_spelled_oddly_(layer.quotes_tracks || !layer.quotes_times),
        layer_(layer),
        stencils_(stencils),
        buffer_(buffer) {}

  void slice(const Slice& slice) override {
    char* out = print(begin_event(slice, 0), R"(,"dur":)");
    if (quotes_durations_) {
      out = print(print_thousandths(print(out, "\""), slice.duration_ns), "\"");
      if (slice.category.view().empty()) out = print(out, R"(,"cat":"")");
    } else {
      out = print_thousandths(out, slice.duration_ns);
    }
    end_event(print(out, R"(,"ph":"X")"), slice);
    print_flows(slice);
  }

  void alike_slice(const Slice& one, const Likeness& likeness) override {
    const auto own = one.arguments.subspan(likeness.shared_arguments);
    if (quotes_durations_ || is_spelled_oddly_ || 2 + own.size() > Stencil::kMaxPieces) {
      return slice(one);
    }
    Stencil& stencil = stencils_.of(likeness);
    if (stencil.size() == 0) cut_stencil(one, likeness.shared_arguments, stencil);
    size_t room = kRoomForEvent + stencil.size();
    for (const Argument& argument : own) room += room_for(argument.value.text_size());
    char* out = times_.print(stencil.print(buffer_.make_room(room), 0), one.start_ns);
    out = stencil.print(print_thousandths(print(out, R"(","dur":)"), one.duration_ns), 1);
    for (size_t index = 0; index < own.size(); ++index) {
      out = stencil.print(print_json_cell(out, own[index].value), 2 + index);
    }
    buffer_.advance_to(out);
    print_flows(one);
  }

  void bare_arrow_starts(const Slice& slice) override {
    for (const uint64_t id : slice.flows.outgoing) {
      char* out = begin_flow(slice.track, slice.start_ns, id, slice.flows.is_of_mark);
      if (slice.flows.binds_start) out = print(out, R"(,"bp":"e")");
      buffer_.advance_to(print(out, R"(,"ph":"s"})"));
    }
  }

  void counter(Text name, Text unit, int64_t time_ns, Cell value) override {
    char* out =
        buffer_.make_room(kRoomForEvent + room_for(name.view().size() + unit.view().size()));
    out = print_place(print_json_string(print(out, ",\n{\"name\":"), name), 0, time_ns);
    out = print_json_string(print(out, R"(,"ph":"C","args":{)"), unit);
    buffer_.advance_to(print(print_json_cell(print(out, ":"), value), "}}"));
  }

  void counters(uint32_t track, Text name, int64_t time_ns,
                std::span<const Argument> values) override {
    const Slice event{track, name, time_ns, 0, values};
    end_event(print(begin_event(event, 0), R"(,"ph":"C")"), event);
  }

  void flow_start(uint32_t track, int64_t time_ns, uint64_t id) override {
    buffer_.advance_to(print(begin_flow(track, time_ns, id), R"(,"ph":"s"})"));
  }

  void arrow_point(const Slice& point, char phase, Text id) override {
    char* out = print_json_string(print(begin_event(point, id.view().size()), R"(,"id":)"), id);
    end_event(print(out, phase == 's' ? R"(,"ph":"s")" : R"(,"ph":"t")"), point);
  }

  void instant(const Slice& moment) override {
    end_event(print(begin_event(moment, 0), R"(,"ph":"i")"), moment);
  }

  void arrow_end(const ArrowEnd& end) override {
    char* out = print(begin_event({end.track, end.name, end.time_ns, 0, {}, {}, end.category}, 0),
                      R"(,"bp":"e","id":)");
    const bool is_quoted = end.spelling != ArrowEnd::kNumber;
    if (is_quoted) *out++ = '"';
    out = end.spelling == ArrowEnd::kQuotedTime ? print_thousandths(out, end.id)
                                                : print_integer(out, end.id);
    if (is_quoted) *out++ = '"';
    buffer_.advance_to(print(out, end.is_start ? R"(,"ph":"s"})" : R"(,"ph":"f"})"));
  }

 private:
  // Its gaps are for the times, and then for each argument that is not shared.
  void cut_stencil(const Slice& slice, size_t shared_arguments, Stencil& stencil) {
    char* const begin = make_room_for(slice, Stencil::kBlock);
    char* out = print_unsigned(print(print_name(begin, slice), pid_), slice.track);
    out = print(out, R"(,"ts":")");
    stencil.end_piece(static_cast<size_t>(out - begin));
    out = print(out, R"(,"ph":"X","args":{)");
    for (size_t index = 0; index < slice.arguments.size(); ++index) {
      if (index > 0) *out++ = ',';
      out = print(print_json_string(out, slice.arguments[index].name), ":");
      if (index < shared_arguments) {
        out = print_json_cell(out, slice.arguments[index].value);
      } else {
        stencil.end_piece(static_cast<size_t>(out - begin));
      }
    }
    stencil.end_piece(static_cast<size_t>(print(out, "}}") - begin));
    stencils_.keep(begin, stencil);
  }

  [[gnu::always_inline]] void print_flows(const Slice& slice) {
    if (!slice.flows.outgoing.empty()) bare_arrow_starts(slice);
    if (slice.flows.incoming == 0) return;
    char* out =
        begin_flow(slice.track, slice.start_ns, slice.flows.incoming, slice.flows.is_of_mark);
    buffer_.advance_to(print(out, R"(,"ph":"f","bp":"e"})"));
  }

  char* make_room_for(const Slice& slice, size_t text_bytes) {
    text_bytes += slice.name.view().size() + slice.category.view().size();
    for (const Argument& argument : slice.arguments) {
      text_bytes += argument.name.view().size() + argument.value.text_size();
    }
    return buffer_.make_room(kRoomForEvent + room_for(text_bytes) +
                             slice.arguments.size() * kRoomForNumber);
  }

  static char* print_name(char* out, const Slice& slice) {
    out = print_json_string(print(out, ",\n{\"name\":"), slice.name);
    if (slice.category.view().empty()) return out;
    return print_json_string(print(out, R"(,"cat":)"), slice.category);
  }

  char* begin_event(const Slice& slice, size_t text_bytes) {
    return print_place(print_name(make_room_for(slice, text_bytes), slice), slice.track,
                       slice.start_ns);
  }

  void end_event(char* out, const Slice& slice) {
    out = print(out, R"(,"args":{)");
    for (const Argument& argument : slice.arguments) {
      out = print(print_json_string(out, argument.name), ":");
      out = print(print_json_cell(out, argument.value), ",");
    }
    if (!slice.arguments.empty()) --out;
    buffer_.advance_to(print(out, "}}"));
  }

  char* print_place(char* out, uint32_t track, int64_t time_ns) {
    if (is_spelled_oddly_) return print_odd_place(out, track, time_ns);
    out = print_unsigned(print(out, pid_), track);
    return print(times_.print(print(out, R"(,"ts":")"), time_ns), "\"");
  }

  char* print_odd_place(char* out, uint32_t track, int64_t time_ns) const {
    const std::string_view track_quote = layer_.quotes_tracks ? "\"" : "";
    const std::string_view time_quote = layer_.quotes_times ? "\"" : "";
    out = print(print_unsigned(print(print(out, pid_), track_quote), track), track_quote);
    return print(print_thousandths(print(print(out, R"(,"ts":)"), time_quote), time_ns),
                 time_quote);
  }

  char* begin_flow(uint32_t track, int64_t time_ns, uint64_t id, bool is_of_mark = false) {
    constexpr size_t kLongestId = 20;
    char* out = print(buffer_.make_room(kRoomForEvent), ",\n{\"name\":\"");
    char* const digits = is_of_mark ? print(out, "MsTx_") : print(out, "HostToDevice");
    out = print_unsigned(digits, id);
    const ptrdiff_t length = out - digits;
    out = is_of_mark ? print(out, R"(","cat":"MsTx","id":")")
                     : print(out, R"(","cat":"HostToDevice","id":")");
    std::memcpy(out, digits, kLongestId);
    return print_place(print(out + length, "\""), track, time_ns);
  }

  std::string pid_;
  TimePrinter times_;
  bool quotes_durations_, is_spelled_oddly_;
  const Layer& layer_;
  Stencils& stencils_;
  Buffer& buffer_;
};

}  // namespace

void print_json_events(const Layer& layer, const EventSource& source, size_t begin, size_t end,
                       Stencils& stencils, Buffer& buffer) {
  JsonSink sink(layer, stencils, buffer);
  source.emit(begin, end, sink);
}

}  // namespace npuprof::inline write
