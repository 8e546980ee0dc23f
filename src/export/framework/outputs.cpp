#include "export/framework/outputs.h"

#include "export/mindspore/outputs.h"
#include "export/mindspore/timeline.h"
#include "export/torch/outputs.h"
#include "export/torch/timeline.h"

namespace npuprof::inline exporting {

std::vector<std::string> framework_summary_names(const Recording& recording) {
  if (!recording.has_framework()) return {};
  return recording.of_torch() != nullptr ? torch::summary_names() : mindspore::summary_names();
}

Table framework_summary(const Recording& recording, std::string_view name) {
  return recording.of_torch() != nullptr ? torch::summary(*recording.of_torch(), name)
                                         : mindspore::summary(*recording.of_mindspore(), name);
}

std::vector<Layer> framework_layers(const Recording& recording) {
  return recording.of_torch() != nullptr ? torch::perfetto_timeline(*recording.of_torch(), {})
                                         : mindspore::json_timeline(*recording.of_mindspore(), {});
}

Published write_framework_files(const Recording& recording, const FrameworkExport& request,
                                OutputSet& outputs, Progress& progress) {
  return recording.of_torch() != nullptr
             ? torch::write(*recording.of_torch(), request, outputs, progress)
             : mindspore::write(*recording.of_mindspore(), request, outputs, progress);
}

}  // namespace npuprof::inline exporting
