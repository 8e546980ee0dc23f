// What the two readers of trace events make of a text, so that tests can compare them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "read/import/trace_events.h"

namespace npuprof {

using EventTexts = std::vector<std::string>;  // The last may be a fault.

inline std::string event_text(const TraceEvent& event) {
  std::string text =
      fmt::format("{}|{}|{}|{}", event.phase, event.name, event.time, event.duration);
  for (const auto& [key, value] : std::span(event.arguments).first(event.argument_count))
    text += fmt::format("|{}={}", key, value);
  return text;
}

class TextBatch final : public EventBatch {
 public:
  explicit TextBatch(EventTexts& all) : all_(all) {}
  void add(const TraceEvent& event) override { own_.push_back(event_text(event)); }
  void hand_over() override { all_.insert(all_.end(), own_.begin(), own_.end()); }

 private:
  EventTexts& all_;
  EventTexts own_;
};

// Each read gives at most `read_bytes`, and a chunk is never more than one read.
inline EventTexts read_event_texts(std::string_view text, size_t read_bytes, bool in_chunks) {
  const ByteSource source = [&](std::span<std::byte> buffer) {
    const size_t count = std::min({text.size(), buffer.size(), read_bytes});
    std::copy_n(std::as_bytes(std::span(text)).begin(), count, buffer.begin());
    text.remove_prefix(count);
    return count;
  };
  EventTexts texts;
  try {
    in_chunks ? read_trace_events(source, [&] { return std::make_unique<TextBatch>(texts); })
              : visit_trace_events(
                    source, [&](const TraceEvent& event) { texts.push_back(event_text(event)); });
  } catch (const InputError& error) {
    texts.emplace_back(error.what());
  }
  return texts;
}

}  // namespace npuprof
