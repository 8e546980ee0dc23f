#include "export/framework/files.h"

#include <utility>

#include "export/export.h"
#include "export/framework/cann_timeline.h"
#include "write/perfetto.h"
#include "write/summary.h"
#include "write/trace_json.h"

namespace npuprof::inline exporting {

FileKind FrameworkFiles::kind_of(const std::string& name, bool has_all_keys) const {
  return {request_.folder, name, "", false,
          has_all_keys ? ListedFile::kAllKeys : ListedFile::kSomeKeys};
}

void FrameworkFiles::add_summary(Table table) {
  table = with_column_names(std::move(table), request_.names);
  const std::string name = table.name + ".csv";
  if (table.rows == 0) return add_file(name, nullptr);
  progress_.expect(table.rows);
  add_file(name, [&progress = progress_, table = std::move(table)](OutputFile& file) {
    write_csv(table, 0, table.rows, file, progress);
  });
}

void FrameworkFiles::add_timeline(std::vector<Layer> layers) {
  const WriteLayers plain = request_.pretty ? write_indented_trace_json : write_trace_json;
  outputs_.add_either_form(
      kind_of("trace_view.json", wants_whole_timeline(request_)), request_.gzip,
      timeline_job(std::move(layers), request_.gzip ? write_gzipped_trace_json : plain, progress_));
}

void FrameworkFiles::add_perfetto(std::vector<Layer> layers) {
  outputs_.add(kind_of("trace_view.pftrace", wants_whole_timeline(request_)),
               timeline_job(std::move(layers), write_perfetto, progress_));
}

void FrameworkFiles::add_database(const std::string& name, std::vector<Table> tables) {
  for (Table& table : tables) table = with_column_names(std::move(table), request_.names);
  outputs_.add_database(kind_of(name, request_.only.empty()), std::move(tables), progress_);
}

void FrameworkFiles::add_file(const std::string& name, OutputSet::Write write) {
  outputs_.add(kind_of(name), std::move(write));
}

}  // namespace npuprof::inline exporting
