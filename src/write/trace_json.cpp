#include "write/trace_json.h"

#include <fmt/core.h>

#include "write/background_appender.h"
#include "write/buffer.h"
#include "write/chunks.h"
#include "write/gzip.h"
#include "write/indent.h"
#include "write/json_sink.h"
#include "write/print.h"

namespace npuprof::inline write {
namespace {

constexpr size_t kItemsPerChunk = 1024;

std::string describe_layers(std::span<const Layer> layers) {
  std::string text;
  for (const Layer& layer : layers) {
    const auto add = [&](std::string_view what, auto track, std::string_view key, auto value) {
      text += text.empty() ? "\n" : ",\n";
      text += fmt::format(R"({{"name":"{}","pid":{},"tid":{},"ph":"M","args":{{"{}":{}}}}})", what,
                          layer.pid, track, key, value);
    };
    if (layer.shows_name) add("process_name", 0, "name", json_string(layer.name));
    if (!layer.label.empty()) add("process_labels", 0, "labels", json_string(layer.label));
    if (!layer.label.empty() || layer.sort_index != 0) {
      add("process_sort_index", 0, "sort_index", layer.sort_index);
    }
    for (const Track& track : layer.tracks) {
      const std::string id = std::to_string(track.id);
      add("thread_name", layer.quotes_tracks ? json_string(id) : id, "name",
          json_string(track.name));
      if (!layer.tracks_have_order) continue;
      add("thread_sort_index", track.id, "sort_index", track.order.value_or(track.id));
    }
  }
  return text;
}

constexpr std::string_view kEnd = "\n]\n";

struct EventChunk {
  Buffer text;
  Stencils stencils;
  GzipPart packed;
};

// `finish(chunk)` runs on all threads, and `append(chunk)` in order.
template <class Finish, class Append>
void write_events(std::span<const Layer> layers, Progress& progress, Finish finish, Append append) {
  for (const Layer& layer : layers) {
    for (const EventSource& source : layer.sources) {
      const size_t per_chunk = items_per_chunk(
          0, source.items, kItemsPerChunk, [&, sample = EventChunk()](size_t item) mutable {
            sample.text.clear();
            print_json_events(layer, source, item, item + 1, sample.stencils, sample.text);
            return sample.text.size();
          });
      write_in_chunks<EventChunk>(
          0, source.items, per_chunk, progress,
          [&](size_t begin, size_t end, EventChunk& chunk) {
            chunk.text.clear();
            print_json_events(layer, source, begin, end, chunk.stencils, chunk.text);
            finish(chunk);
          },
          append);
    }
  }
}

template <class Append>
void write_events(std::span<const Layer> layers, Progress& progress, Append append) {
  write_events(
      layers, progress, [](EventChunk& /*chunk*/) {},
      [&](EventChunk& chunk) { append(chunk.text); });
}

bool is_long(std::span<const Layer> layers) {
  size_t items = 0;
  for (const Layer& layer : layers) {
    for (const EventSource& source : layer.sources) items += source.items;
  }
  return items > 64 * kItemsPerChunk;
}

}  // namespace

void write_trace_json(std::span<const Layer> layers, OutputFile& file, Progress& progress) {
  file.append("[" + describe_layers(layers));
  if (is_long(layers) && tbb::this_task_arena::max_concurrency() > 1) {
    BackgroundAppender appender(file);
    write_events(layers, progress, [&](Buffer& events) { appender.append(events); });
    appender.finish();
  } else {
    write_events(layers, progress, [&](const Buffer& events) { file.append(events.view()); });
  }
  file.append(kEnd);
}

void write_gzipped_trace_json(std::span<const Layer> layers, OutputFile& file, Progress& progress) {
  GzipStream stream(file);
  stream.append("[" + describe_layers(layers));
  write_events(
      layers, progress, [](EventChunk& chunk) { chunk.packed.compress(chunk.text.view()); },
      [&](const EventChunk& chunk) { stream.append(chunk.packed); });
  stream.append(kEnd);
  stream.finish();
}

void write_indented_trace_json(std::span<const Layer> layers, OutputFile& file,
                               Progress& progress) {
  JsonIndenter indenter;
  file.append(indenter.add("[" + describe_layers(layers)));
  write_events(layers, progress,
               [&](const Buffer& events) { file.append(indenter.add(events.view())); });
  file.append(indenter.add(kEnd));
}

}  // namespace npuprof::inline write
