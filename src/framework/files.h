#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "export/output_set.h"
#include "framework/analyser.h"
#include "model/layer.h"
#include "model/table.h"

namespace npuprof {

// The files of one framework export. They are written side by side, and appear together, in the
// order in which they were added. Each replaces an earlier file of its name, even where it has no
// content and so is not written.
class FrameworkFiles {
 public:
  FrameworkFiles(const FrameworkExport& request, Progress& progress)
      : request_(request), progress_(progress) {}

  // TABLE.csv
  void add_summary(Table table);
  // trace_view.json and trace_view.pftrace
  void add_timeline(std::vector<Layer> layers);
  void add_perfetto(std::vector<Layer> layers);
  void add_database(const std::string& name, std::vector<Table> tables);
  // A null `write` means no content.
  void add_file(const std::string& name, std::function<void(OutputFile&)> write);

  std::vector<std::filesystem::path> publish();

 private:
  using WriteLayers = void (*)(std::span<const Layer>, OutputFile&, Progress&);
  void add_layers(const std::string& name, std::vector<Layer> layers, WriteLayers write);

  const FrameworkExport& request_;
  Progress& progress_;
  OutputSet outputs_;
  std::vector<std::function<void()>> jobs_;
};

}  // namespace npuprof
