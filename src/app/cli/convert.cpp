#include "app/cli/convert.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/export_layout.h"
#include "app/cli/inputs.h"
#include "app/cli/published.h"
#include "base/error.h"
#include "base/strings.h"
#include "export/framework/cann_timeline.h"
#include "export/input_forms.h"
#include "export/input_tables.h"
#include "read/capture/folders.h"
#include "write/perfetto.h"
#include "write/trace_json.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

fs::path default_output(const fs::path& path) {
  const fs::path whole = fs::absolute(is_folder(path) ? path / "" : path).lexically_normal();
  if (is_folder(path)) return whole.parent_path().string() + "_export";
  const std::string name = whole.filename();
  return whole.parent_path() / (name.substr(0, name.find('.', 1)) + "_export");
}

// Even --force must not cost the only copy of a recording.
void require_other_folder(const ExportFiles& files, const fs::path& folder) {
  for (const fs::path& file : files.files_with_events()) {
    if (std::error_code ignored;
        fs::equivalent(fs::absolute(file).parent_path(), folder, ignored)) {
      throw UsageError(fmt::format(
          "{}: holds the export that is read; choose another folder with -o DIR", folder.native()));
    }
  }
}

class Converter {
 public:
  Converter(OpenInput& input, const ExportArguments& arguments, const ChosenExports& chosen,
            const fs::path& output)
      : input_(input),
        files_(input.input().exported),
        arguments_(arguments),
        chosen_(chosen),
        is_of_framework_(files_.is_of_framework()),
        folder_(is_of_framework_ ? output / kFrameworkOutputFolder : output) {}

  Published convert(Progress& progress) {
    require_other_folder(files_, folder_);
    const FrameworkExport& request = chosen_.of_framework;
    const bool wants_timeline =
        (request.timeline || request.perfetto) && wants_whole_timeline(request);
    traces_ = input_.traces(
        wants_timeline && input_.layers_need_traces() ? Detail::kTimeline : Detail::kDevice,
        Definitions::kOfVendor);
    if (wants_timeline) add_timelines(progress);
    if (request.summaries) add_summaries(progress);

    Origin origin = origin_of(input_.input().identity, arguments_, input_.health());
    origin.signature = sign_files(files_.files_with_events());
    // What is made from a part is a part too.
    if (origin.window.empty()) origin.window = traces_.front().part;
    const auto doubt = [](auto /*files*/) { return "the existing results may hold more"; };
    outputs_.add_destination({{folder_}, std::move(origin), doubt});
    return outputs_.publish();
  }

  bool has_lost_a_table() const { return has_lost_a_table_; }

 private:
  FileKind kind_of(std::string stem, const char* extension) const {
    return {folder_, std::move(stem), extension, !is_of_framework_};
  }

  void add_timelines(Progress& progress) {
    const FrameworkExport& request = chosen_.of_framework;
    const std::vector<Layer> layers = layers_of(input_, traces_);
    const char* stem = is_of_framework_ ? "trace_view" : "msprof";
    if (request.timeline) {
      outputs_.add_either_form(
          kind_of(stem, ".json"), request.gzip,
          timeline_job(layers, request.gzip ? write_gzipped_trace_json : write_trace_json,
                       progress));
    }
    if (request.perfetto)
      outputs_.add(kind_of(stem, ".pftrace"), timeline_job(layers, write_perfetto, progress));
  }

  void add_summaries(Progress& progress) {
    const FrameworkExport& request = chosen_.of_framework;
    ExportOptions options = chosen_.of_capture;
    // A framework's files are never cut into slices.
    if (is_of_framework_) options.rows_per_csv = SIZE_MAX / 2;
    for (const NamedTable& each : tables_.summaries()) {
      const bool has_kernels = each.name == "kernel_details" || each.name == "op_summary";
      if (!request.wants(each.name) && !(has_kernels && request.wants("op_summary"))) continue;
      // A table is named after its file, and a file of the user's is none of ours to copy.
      const FileKind kind = kind_of(each.name, ".csv");
      if (!has_result_name(folder_ / kind.name("20000101000000", std::nullopt))) continue;
      try {
        add_summary(with_column_names(each.make(), options.names), kind, options, outputs_,
                    progress);
      } catch (const InputError& error) {
        tell("damage", fmt::format("{}; {} is left out", error.what(), each.name));
        has_lost_a_table_ = true;
      }
    }
  }

  OpenInput& input_;
  const ExportFiles& files_;
  const ExportArguments& arguments_;
  const ChosenExports& chosen_;
  bool is_of_framework_;
  fs::path folder_;
  std::vector<Trace> traces_;
  InputTables tables_{input_};
  OutputSet outputs_{policy_of(arguments_)};
  bool has_lost_a_table_ = false;
};

}  // namespace

ExitStatus convert_exports(const ExportArguments& arguments, const ChosenExports& chosen) {
  const ChosenInputs inputs = choose_inputs(arguments.path, arguments.selection);
  const FrameworkExport& request = chosen.of_framework;
  if (!request.summaries && !request.timeline && !request.perfetto) {
    throw UsageError(arguments.path.string() +
                     ": has no raw data; an export can become only csv, json or perfetto");
  }
  std::vector<fs::path> paths;
  for (const Run& run : inputs.runs) {
    for (const Input& input : run.inputs) paths.push_back(input.path);
  }
  const std::vector<fs::path> outputs =
      output_folders(paths, arguments.path,
                     arguments.output.empty() ? default_output(arguments.path) : arguments.output);
  bool has_loss = false;
  Context unused;
  const ExitStatus status = visit_inputs(inputs, unused, [&](const Run& /*run*/, OpenInput& input) {
    const fs::path& output = outputs[std::ranges::find(paths, input.input().path) - paths.begin()];
    ProgressBar bar("Writing");
    Converter converter(input, arguments, chosen, output);
    const Published published = converter.convert(bar.progress());
    has_loss |= converter.has_lost_a_table();
    for (const fs::path& file : published.written) fmt::print("{}\n", printable(file.native()));
    tell_what_went(published);
    if (published.written.empty())
      tell("note", input.input().path.string() + ": has none of the data asked for");
    return true;
  });
  return has_loss ? ExitStatus::kLostData : status;
}

}  // namespace npuprof::inline app
