#include "export/file_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/take.h"
#include "export/catalogue.h"

namespace npuprof::inline exporting {
namespace {

constexpr size_t kStampDigits = 14;

// These have no time stamp, and no key of the catalogue names them. A rank may follow the stem.
constexpr auto kUnstampedResults =
    std::to_array<std::string_view>({"analyse.done",
                                     "analysis.db",
                                     "ascend_mindspore_profiler.db",
                                     "ascend_pytorch_profiler.db",
                                     "communication.json",
                                     "communication_analyzer.db",
                                     "communication_matrix.json",
                                     "data_preprocess.csv",
                                     "dataset.csv",
                                     "kernel_details.csv",
                                     "minddata_pipeline_raw.csv",
                                     "minddata_pipeline_summary.csv",
                                     "minddata_pipeline_summary.json",
                                     "operator_details.csv",
                                     "stacks_cpu.log",
                                     "stacks_npu.log",
                                     "step_trace_time.csv",
                                     "trace_view.json",
                                     "trace_view.json.gz",
                                     "trace_view.pftrace"});

bool is_unstamped_result(std::string_view name) {
  return std::ranges::any_of(kUnstampedResults, [name](std::string_view known) {
    const size_t dot = known.find('.');
    std::string_view rest = name;
    if (!take_prefix(rest, known.substr(0, dot))) return false;
    const bool has_rank = known.starts_with("ascend_") || known.starts_with("minddata_");
    if (has_rank && take_prefix(rest, "_")) take_digits(rest);
    return rest == known.substr(dot);
  });
}

}  // namespace

std::string FileKind::name(std::string_view stamp, std::optional<size_t> slice) const {
  if (!has_stamp) return stem + extension;
  return fmt::format("{}{}_{}{}", stem, slice ? fmt::format("_slice_{}", *slice) : "", stamp,
                     extension);
}

bool FileKind::matches(std::string_view name) const {
  if (!take_prefix(name, stem)) return false;
  if (!has_stamp) return name == extension;
  if (take_prefix(name, "_slice_") && take_digits(name).empty()) return false;
  return take_prefix(name, "_") && take_digits(name).size() == kStampDigits && name == extension;
}

bool has_result_name(const std::filesystem::path& file) {
  const std::string name = file.filename();
  if (is_unstamped_result(name)) return true;
  const std::string extension = name.substr(std::min(name.find('.'), name.size()));
  if (extension != ".csv" && extension != ".json" && extension != ".json.gz" &&
      extension != ".db" && extension != ".pftrace") {
    return false;
  }
  const bool has_stamp = file.parent_path().filename() != kFrameworkOutputFolder;
  const auto has_stem = [&](std::string_view stem) {
    return FileKind{{}, std::string(stem), extension, has_stamp}.matches(name);
  };
  return has_stem(kWholeTimelineKey) || std::ranges::any_of(catalogue(), [&](const auto& entry) {
           const std::string own(entry.own_timeline_stem);
           return has_stem(entry.key) ||
                  (!own.empty() && (has_stem(own) || has_stem(own + "_timeline")));
         });
}

}  // namespace npuprof::inline exporting
