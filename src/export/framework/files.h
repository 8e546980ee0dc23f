#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "export/framework/request.h"
#include "export/output_set.h"
#include "model/layer.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// Adds a framework's files to a set. Each replaces an earlier file of its name, even where it has
// no content and so is not written.
class FrameworkFiles {
 public:
  FrameworkFiles(const FrameworkExport& request, OutputSet& outputs, Progress& progress)
      : request_(request), outputs_(outputs), progress_(progress) {}

  // TABLE.csv
  void add_summary(Table table);
  // trace_view.json and trace_view.pftrace
  void add_timeline(std::vector<Layer> layers);
  void add_perfetto(std::vector<Layer> layers);
  void add_database(const std::string& name, std::vector<Table> tables);
  // A null `write` means no content.
  void add_file(const std::string& name, OutputSet::Write write);

 private:
  FileKind kind_of(const std::string& name, bool has_all_keys = true) const;

  const FrameworkExport& request_;
  OutputSet& outputs_;
  Progress& progress_;
};

}  // namespace npuprof::inline exporting
