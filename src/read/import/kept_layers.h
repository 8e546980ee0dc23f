// An export's timeline as it was written: every layer, with the arguments of every event. A trace
// has what answers need of it; this has the rest, for the viewer and for other formats.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/layer.h"
#include "model/trace/trace.h"
#include "read/import/database.h"
#include "read/import/export_files.h"

namespace npuprof::inline read {

// Gathers events in any order. Texts have to come from `word`.
class KeptLayers {
 public:
  struct Event {
    int64_t start_ns, end_ns;
    uint32_t track;
    StringId name, category = StringId::kEmpty;
    uint32_t argument_count = 0;
    size_t first_argument = 0;
  };
  struct Events {
    Layer head;  // Without sources.
    Column<Event> slices, moments, readings;
    Column<ArrowEnd> arrow_ends;
  };

  StringId id(std::string_view text) { return kept_->strings.intern(text); }
  Text word(std::string_view text) { return kept_->strings[id(text)]; }
  std::string_view view(StringId id) const { return kept_->strings.view(id); }
  // The layer with that number, which is made on first use.
  Events& operator[](uint64_t layer) { return kept_->layers[layer]; }
  std::map<uint64_t, Events>& all() { return kept_->layers; }
  void add(Event event, std::span<const Argument> arguments, Column<Event>& events);

  // The layers own their events. With a window, they have only those that overlap it.
  std::vector<Layer> finish(std::optional<Interval> window) &&;

 private:
  struct Kept {
    StringPool strings;
    Column<Argument> arguments;
    std::map<uint64_t, Events> layers;
  };
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
};

// What could be read is kept, also where `fault` is not empty. Processes that do not name their
// device get `device`.
struct TimelineLayers {
  std::vector<Layer> layers;
  Phrase fault;
};
TimelineLayers read_timeline_layers(const ExportFiles::Paths& slices, uint32_t device,
                                    std::optional<Interval> window);

// Adds the layers that a trace lacks: sampled counters, system calls and the tasks of collectives.
// The host's are added only with `with_host`. Throws an InputError with the cause.
void add_database_layers(const Database& database, const Trace& trace, bool with_host,
                         std::vector<Layer>& layers);

}  // namespace npuprof::inline read
