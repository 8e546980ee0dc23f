#include "export/export.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "base/timings.h"
#include "export/communication_database.h"
#include "export/communication_documents.h"
#include "export/tables/database.h"
#include "export/timeline/clip.h"
#include "export/timeline/table_layer.h"
#include "write/perfetto.h"
#include "write/summary.h"
#include "write/trace_json.h"

namespace npuprof::inline exporting {
namespace {

namespace fs = std::filesystem;

// What one catalogue entry has for this profile, in the forms that were asked for.
struct Content {
  Table summary, database_table;
  std::vector<Layer> layers, own_layers, perfetto_layers;
};

class ExportPlanner {
 public:
  ExportPlanner(const Profile& profile, const ExportOptions& options, const ExportFolders& folders,
                OutputSet& outputs, Progress& progress)
      : profile_(profile),
        options_(options),
        folders_(folders),
        outputs_(outputs),
        progress_(progress),
        contents_(options.entries.size()) {}

  void plan() {
    const TimedPass pass("prepare the tables");
    tbb::parallel_for(size_t{0}, contents_.size(),
                      [&](size_t index) { contents_[index] = prepare(options_.entries[index]); });
    // Files appear in this order. A framework takes the first CSV as the sign that all is there.
    if (options_.timeline) plan_own_timelines();
    if (options_.timeline) plan_timeline();
    if (options_.perfetto) plan_perfetto();
    if (options_.timeline || options_.analysis) plan_documents();
    if (options_.analysis_database) plan_analysis_database();
    if (options_.database) plan_database();
    for (Content& content : contents_) {
      if (!content.summary.name.empty()) plan_summary(std::move(content.summary));
    }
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
    for (Table* table : {&content.summary, &content.database_table}) {
      *table = with_column_names(std::move(*table), options_.names);
    }
    if (entry.layers == nullptr) {
      if (options_.perfetto && entry.has_perfetto()) {
        content.perfetto_layers =
            table_layers(profile_, with_column_names(entry.summary(profile_), options_.names));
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

  // The kind of a file that holds this form of every key, unless some were left out.
  template <class Form>
  FileKind shared_file(const fs::path& folder, const char* extension,
                       Form CatalogueEntry::*form) const {
    const auto has_form = [&](const CatalogueEntry& entry) {
      return entry.*form != nullptr && !entry.is_on_request;
    };
    const bool has_all = std::ranges::count_if(options_.entries, has_form) ==
                         std::ranges::count_if(catalogue(), has_form);
    return {folder, "msprof", extension, true,
            has_all ? ListedFile::kAllKeys : ListedFile::kSomeKeys};
  }

  std::vector<Layer> merged(std::vector<Layer> Content::*form) {
    std::vector<Layer> layers;
    for (Content& content : contents_) {
      for (Layer& layer : content.*form) add_or_merge(std::move(layer), layers);
    }
    return layers;
  }

  OutputSet::Write sorted_timeline(std::vector<Layer> layers, WriteLayers write) const {
    std::stable_sort(layers.begin(), layers.end(),
                     [](const Layer& a, const Layer& b) { return a.sort_index < b.sort_index; });
    return timeline_job(std::move(layers), write, progress_);
  }

  void plan_timeline() {
    if (!any_entry_has(&CatalogueEntry::layers)) return;
    outputs_.add_either_form(
        shared_file(folders_.files, ".json", &CatalogueEntry::layers), options_.gzip,
        sorted_timeline(merged(&Content::layers),
                        options_.gzip ? write_gzipped_trace_json : write_trace_json));
  }

  void plan_perfetto() {
    std::vector<Layer> layers = merged(&Content::perfetto_layers);
    if (layers.empty() && !any_entry_has(&CatalogueEntry::layers)) return;
    outputs_.add(shared_file(folders_.files, ".pftrace", &CatalogueEntry::layers),
                 sorted_timeline(std::move(layers), write_perfetto));
  }

  void plan_own_timelines() {
    for (size_t index = 0; index < contents_.size(); ++index) {
      const std::string stem(options_.entries[index].own_timeline_stem);
      if (stem.empty()) continue;
      // A JSON summary takes the plain name.
      const bool gives_way = options_.summaries && options_.summary_format == SummaryFormat::kJson;
      const FileKind longer{folders_.files, stem + "_timeline", ".json"};
      outputs_.replace(longer);
      outputs_.add(gives_way ? longer : FileKind{folders_.files, stem, ".json"},
                   sorted_timeline(std::move(contents_[index].own_layers), write_trace_json));
    }
  }

  void plan_documents() {
    for (const CatalogueEntry& entry : options_.entries) {
      const DocumentForm& form = entry.document;
      if (form.write == nullptr) continue;
      const FileKind kind{folders_.documents, std::string(form.stem), ".json", false};
      outputs_.replace(kind);
      if (!form.has_content(profile_)) continue;
      outputs_.add(kind,
                   [&form, &profile = profile_](OutputFile& file) { form.write(profile, file); });
    }
  }

  void plan_analysis_database() {
    const FileKind kind{folders_.documents, "communication_analyzer", ".db", false};
    outputs_.replace(kind);
    if (!has_transit_details(profile_)) return;
    outputs_.add(kind, [&profile = profile_, &progress = progress_](OutputFile& file) {
      write_communication_database(profile, file, progress);
    });
  }

  void plan_database() {
    if (!any_entry_has(&CatalogueEntry::database_table)) return;
    std::vector<Table> tables = reference_tables(profile_);
    for (Content& content : contents_) {
      if (content.database_table.rows > 0) tables.push_back(std::move(content.database_table));
    }
    outputs_.add_database(shared_file(folders_.database, ".db", &CatalogueEntry::database_table),
                          std::move(tables), progress_);
  }

  void plan_summary(Table table) {
    // The vendor's JSON summaries are each of one device, and do not name it.
    if (options_.summary_format == SummaryFormat::kJson && table.rows > 0 &&
        profile_.devices.size() <= 1 && !table.columns.front().is_key) {
      table = without_first_column(std::move(table));
    }
    const FileKind kind{folders_.files, table.name};
    add_summary(std::move(table), kind, options_, outputs_, progress_);
  }

  const Profile& profile_;
  const ExportOptions& options_;
  const ExportFolders& folders_;
  OutputSet& outputs_;
  Progress& progress_;
  std::vector<Content> contents_;  // Indexed like the options' entries.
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

void add_summary(Table table, FileKind kind, const ExportOptions& options, OutputSet& outputs,
                 Progress& progress) {
  const bool is_json = options.summary_format == SummaryFormat::kJson;
  kind.extension = is_json ? ".json" : ".csv";
  outputs.replace(kind);
  if (table.rows == 0) return;
  progress.expect(table.rows);
  if (is_json) {
    outputs.add(kind, [table = std::move(table), &progress](OutputFile& file) {
      write_json_rows(table, file, progress);
    });
    return;
  }
  const size_t limit = options.rows_per_csv;
  for (size_t begin = 0; begin < table.rows; begin += limit) {
    const auto write = [table, begin, limit, &progress](OutputFile& file) {
      write_csv(table, begin, std::min(table.rows, begin + limit), file, progress);
    };
    outputs.add(kind, write, table.rows > limit ? std::optional(begin / limit) : std::nullopt);
  }
}

ExportFolders folders_inside(const fs::path& capture) {
  return {capture / "mindstudio_profiler_output", capture, capture / "analyze"};
}

OutputSet::Write timeline_job(std::vector<Layer> layers, WriteLayers write, Progress& progress) {
  if (layers.empty()) return nullptr;
  for (const Layer& layer : layers) {
    for (const EventSource& source : layer.sources) progress.expect(source.items);
  }
  return [write, layers = std::move(layers), &progress](OutputFile& file) {
    write(layers, file, progress);
  };
}

void plan_export(const Profile& profile, const ExportOptions& options, const ExportFolders& folders,
                 OutputSet& outputs, Progress& progress) {
  ExportPlanner(profile, options, folders, outputs, progress).plan();
}

}  // namespace npuprof::inline exporting
