#include "export/export.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "export/communication_database.h"
#include "export/communication_documents.h"
#include "export/output_set.h"
#include "tables/database.h"
#include "timeline/clip.h"
#include "timeline/table_layer.h"
#include "write/database.h"
#include "write/perfetto.h"
#include "write/summary.h"
#include "write/trace_json.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

// What one catalogue entry has for this profile, in the forms that were asked for.
struct Content {
  Table summary, database_table;
  std::vector<Layer> layers, own_layers, perfetto_layers;
};

using WriteLayers = void (*)(std::span<const Layer>, OutputFile&, Progress&);

class ExportRun {
 public:
  ExportRun(const Profile& profile, const ExportOptions& options, const ExportFolders& folders,
            Progress& progress)
      : profile_(profile),
        options_(options),
        folders_(folders),
        progress_(progress),
        contents_(options.entries.size()) {}

  std::vector<fs::path> run() {
    tbb::parallel_for(size_t{0}, contents_.size(),
                      [&](size_t index) { contents_[index] = prepare(options_.entries[index]); });
    // Files appear in this order. A framework takes the first CSV as the sign that all is there.
    if (options_.timeline) plan_own_timelines();
    if (options_.timeline && options_.gzip) {
      plan_timeline(&Content::layers, ".json.gz", write_gzipped_trace_json);
    } else if (options_.timeline) {
      plan_timeline(&Content::layers, ".json", write_trace_json);
    }
    if (options_.perfetto) plan_timeline(&Content::perfetto_layers, ".pftrace", write_perfetto);
    if (options_.timeline || options_.analysis) plan_documents();
    if (options_.analysis_database) plan_analysis_database();
    if (options_.database) plan_database();
    for (Content& content : contents_) {
      if (!content.summary.name.empty()) plan_summary(std::move(content.summary));
    }
    tbb::parallel_for_each(jobs_.begin(), jobs_.end(),
                           [](std::function<void()>& job) { std::exchange(job, nullptr)(); });
    return outputs_.publish();
  }

 private:
  Content prepare(const CatalogueEntry& entry) const {
    Content content;
    if (options_.summaries && entry.summary != nullptr) {
      content.summary =
          (entry.summary_file != nullptr ? entry.summary_file : entry.summary)(profile_);
    }
    if (options_.database && entry.database_table != nullptr) {
      content.database_table = entry.database_table(profile_);
    }
    if (entry.layers == nullptr) {
      if (options_.perfetto && entry.has_perfetto()) {
        content.perfetto_layers = table_layers(profile_, entry.summary(profile_));
      }
      return content;
    }
    TimelineDialect dialect = profile_.dialect.timeline;
    dialect.is_asked_for = entry.is_asked_for;
    dialect.shows_voltage |= options_.insists_on_voltage;
    if (options_.timeline) content.layers = main_layers(entry, dialect);
    TimelineDialect plain = kOwnTimeline;
    plain.chosen = dialect.chosen;
    if (options_.perfetto) content.perfetto_layers = main_layers(entry, plain);
    if (options_.timeline && !entry.own_timeline_stem.empty()) {
      dialect.steps_stand_alone = dialect.chosen.has_value();
      dialect.chosen.reset();
      content.own_layers = entry.layers(profile_, dialect);
    }
    return content;
  }

  std::vector<Layer> main_layers(const CatalogueEntry& entry,
                                 const TimelineDialect& dialect) const {
    std::vector<Layer> layers = entry.layers(profile_, dialect);
    if (dialect.chosen && !entry.follows_chosen_iterations) {
      for (Layer& layer : layers) clip(layer, dialect.chosen->window);
    }
    return layers;
  }

  template <class Form>
  bool any_entry_has(Form CatalogueEntry::*form) const {
    return std::any_of(options_.entries.begin(), options_.entries.end(),
                       [&](const CatalogueEntry& entry) { return entry.*form != nullptr; });
  }

  void plan_timeline(std::vector<Layer> Content::*form, const std::string& extension,
                     WriteLayers write) {
    std::vector<Layer> layers;
    for (Content& content : contents_) {
      for (Layer& layer : content.*form) add_or_merge(std::move(layer), layers);
    }
    if (layers.empty() && !any_entry_has(&CatalogueEntry::layers)) return;
    if (form == &Content::layers) outputs_.replace_both_forms({folders_.files, "msprof", ".json"});
    plan_layers({folders_.files, "msprof", extension}, std::move(layers), write);
  }

  void plan_own_timelines() {
    for (size_t index = 0; index < contents_.size(); ++index) {
      const std::string stem(options_.entries[index].own_timeline_stem);
      if (stem.empty()) continue;
      // A JSON summary takes the plain name.
      const bool gives_way = options_.summaries && options_.summary_format == SummaryFormat::kJson;
      const FileKind longer{folders_.files, stem + "_timeline", ".json"};
      outputs_.replace(longer);
      plan_layers(gives_way ? longer : FileKind{folders_.files, stem, ".json"},
                  std::move(contents_[index].own_layers), write_trace_json);
    }
  }

  void plan_layers(const FileKind& kind, std::vector<Layer> layers, WriteLayers write) {
    outputs_.replace(kind);
    if (layers.empty()) return;
    for (const Layer& layer : layers) {
      for (const EventSource& source : layer.sources) progress_.expect(source.items);
    }
    std::stable_sort(layers.begin(), layers.end(),
                     [](const Layer& a, const Layer& b) { return a.sort_index < b.sort_index; });
    jobs_.emplace_back([this, write, layers = std::move(layers), &file = outputs_.add(kind)] {
      write(layers, file, progress_);
    });
  }

  void plan_documents() {
    for (const CatalogueEntry& entry : options_.entries) {
      const DocumentForm& form = entry.document;
      if (form.write == nullptr) continue;
      const FileKind kind{folders_.documents, std::string(form.stem), ".json", false};
      outputs_.replace(kind);
      if (!form.has_content(profile_)) continue;
      jobs_.emplace_back([this, &form, &file = outputs_.add(kind)] { form.write(profile_, file); });
    }
  }

  void plan_analysis_database() {
    const FileKind kind{folders_.documents, "communication_analyzer", ".db", false};
    outputs_.replace(kind);
    if (!has_transit_details(profile_)) return;
    jobs_.emplace_back([this, &file = outputs_.add(kind)] {
      write_communication_database(profile_, file, progress_);
    });
  }

  void plan_database() {
    if (!any_entry_has(&CatalogueEntry::database_table)) return;
    const FileKind kind{folders_.database, "msprof", ".db"};
    outputs_.replace(kind);
    std::vector<Table> tables = reference_tables(profile_);
    for (Content& content : contents_) {
      if (content.database_table.rows > 0) tables.push_back(std::move(content.database_table));
    }
    for (const Table& table : tables) progress_.expect(table.rows);
    jobs_.emplace_back([this, tables = std::move(tables), &file = outputs_.add(kind)] {
      write_database(tables, file, progress_);
    });
  }

  void plan_summary(Table table) {
    const bool is_json = options_.summary_format == SummaryFormat::kJson;
    const FileKind kind{folders_.files, table.name, is_json ? ".json" : ".csv"};
    outputs_.replace(kind);
    if (table.rows == 0) return;
    progress_.expect(table.rows);
    if (is_json) {
      // The vendor's JSON summaries are each of one device, and do not name it.
      if (profile_.devices.size() <= 1 && !table.columns.front().is_key) {
        table = without_first_column(std::move(table));
      }
      jobs_.emplace_back([this, table = std::move(table), &file = outputs_.add(kind)] {
        write_json_rows(table, file, progress_);
      });
      return;
    }
    const size_t limit = options_.rows_per_csv;
    for (size_t begin = 0; begin < table.rows; begin += limit) {
      const auto slice = table.rows > limit ? std::optional(begin / limit) : std::nullopt;
      jobs_.emplace_back([this, table, begin, limit, &file = outputs_.add(kind, slice)] {
        write_csv(table, begin, std::min(table.rows, begin + limit), file, progress_);
      });
    }
  }

  const Profile& profile_;
  const ExportOptions& options_;
  const ExportFolders& folders_;
  Progress& progress_;
  std::vector<Content> contents_;  // As the options' entries.
  OutputSet outputs_;
  std::vector<std::function<void()>> jobs_;  // One for each file.
};

}  // namespace

void add_or_merge(Layer layer, std::vector<Layer>& layers) {
  const auto same = std::find_if(layers.begin(), layers.end(), [&](const Layer& other) {
    return other.pid == layer.pid && other.name == layer.name;
  });
  if (same == layers.end()) {
    layers.push_back(std::move(layer));
    return;
  }
  for (Track& track : layer.tracks) {
    const bool is_new = std::none_of(same->tracks.begin(), same->tracks.end(),
                                     [&](const Track& other) { return other.id == track.id; });
    if (is_new) same->tracks.push_back(std::move(track));
  }
  same->sources.insert(same->sources.end(), layer.sources.begin(), layer.sources.end());
}

ExportFolders folders_inside(const fs::path& capture) {
  return {capture / "mindstudio_profiler_output", capture, capture / "analyze"};
}

std::vector<fs::path> export_profile(const Profile& profile, const ExportOptions& options,
                                     const ExportFolders& folders, Progress& progress) {
  return ExportRun(profile, options, folders, progress).run();
}

}  // namespace npuprof
