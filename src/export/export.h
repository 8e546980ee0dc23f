#pragma once

#include <filesystem>
#include <vector>

#include "base/progress.h"
#include "export/catalogue.h"
#include "export/column_names.h"
#include "export/output_set.h"
#include "model/profile.h"

namespace npuprof::inline exporting {

enum class SummaryFormat : uint8_t { kCsv, kJson };

struct ExportOptions {
  std::vector<CatalogueEntry> entries = select_entries({});
  bool summaries = true, timeline = true, database = true, perfetto = false;
  // What `msprof --analyze` writes. Its JSON files also come with the timeline.
  bool analysis = false, analysis_database = false;
  bool gzip = false;  // The main timeline as .json.gz.
  SummaryFormat summary_format = SummaryFormat::kCsv;
  // The vendor's timeline seldom has voltages, so ours has them only when they are asked for.
  bool insists_on_voltage = false;
  size_t rows_per_csv = 1'000'000;  // What a spreadsheet can open.
  ColumnNames names = ColumnNames::kCurrent;
};

struct ExportFolders {
  std::filesystem::path files, database, documents;
};

// Several entries may put tracks into one layer, as steps do beside the streams.
void add_or_merge(Layer layer, std::vector<Layer>& layers);

using WriteLayers = void (*)(std::span<const Layer>, OutputFile&, Progress&);
// Null without layers.
OutputSet::Write timeline_job(std::vector<Layer> layers, WriteLayers write, Progress& progress);

// The options choose the kind's extension. A table without rows gives no file.
void add_summary(Table table, FileKind kind, const ExportOptions& options, OutputSet& outputs,
                 Progress& progress);

// Where the vendor puts them.
ExportFolders folders_inside(const std::filesystem::path& capture);

// Adds the files to the set, in place of those of an earlier export. A table without rows gives no
// file. The profile, the options and the progress have to last until the set is published.
void plan_export(const Profile& profile, const ExportOptions& options, const ExportFolders& folders,
                 OutputSet& outputs, Progress& progress);

}  // namespace npuprof::inline exporting
