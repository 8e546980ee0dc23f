#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "app/cli/archives.h"
#include "app/cli/captures.h"
#include "app/cli/commands.h"
#include "app/cli/convert.h"
#include "app/cli/export_layout.h"
#include "app/cli/export_options.h"
#include "app/cli/published.h"
#include "app/cli/selection_options.h"
#include "app/cli/terminal.h"
#include "app/cli/workers.h"
#include "base/error.h"
#include "base/strings.h"
#include "export/framework/outputs.h"
#include "read/input/input.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

// Indexed like the folders. Each is empty without -o.
std::vector<fs::path> choose_outputs(const ExportArguments& arguments, const Discovery& found) {
  if (!arguments.workers.part.empty()) return {arguments.workers.part_output};
  std::vector<fs::path> paths;
  for (const Found& folder : found.folders) paths.push_back(folder.path);
  return output_folders(paths, arguments.path, arguments.output);
}

// Before any long work.
void require_writable(const Discovery& found) {
  for (const Found& folder : found.folders) {
    if (access(folder.path.c_str(), W_OK) == 0) continue;
    const std::string cause = describe_errno(errno);
    throw Error(fmt::format("{}: cannot be written: {}; choose another folder with -o DIR",
                            folder.path.native(), cause));
  }
}

// Keys that were asked for by name, but that only msprof's files have.
void keep_keys_beyond(const Recording& recording, const FrameworkExport& request,
                      ExportOptions& options) {
  const std::vector<std::string> names = framework_summary_names(recording);
  std::erase_if(options.entries, [&](const CatalogueEntry& entry) {
    return request.only.empty() || entry.document.write != nullptr ||
           std::find(names.begin(), names.end(), entry.key) != names.end();
  });
}

Published write_recording(const Recording& recording, const ExportArguments& arguments,
                          ChosenExports chosen, const fs::path& output, Progress& progress) {
  const bool has_framework = recording.has_framework();
  if (has_framework && !arguments.with_msprof_files) {
    keep_keys_beyond(recording, chosen.of_framework, chosen.of_capture);
  }
  OutputSet outputs(policy_of(arguments));
  const ExportLayout layout(recording, arguments, output);
  if (has_framework) chosen.of_framework.folder = layout.add_framework_folder(outputs);
  const bool has_msprof_files = !chosen.of_capture.entries.empty();
  if (recording.profile() != nullptr && (has_msprof_files || !layout.is_in_place())) {
    const ExportFolders folders = layout.add_capture_folders(outputs);
    // msprof-analyze wants it beside the database, and a copy has no raw data to add it from later.
    chosen.of_capture.analysis_database |= chosen.of_capture.database && arguments.only.empty() &&
                                           !layout.is_in_place() && layout.is_the_vendors();
    if (has_msprof_files) {
      plan_export(*recording.profile(), chosen.of_capture, folders, outputs, progress);
    }
  }
  return has_framework ? write_framework_files(recording, chosen.of_framework, outputs, progress)
                       : outputs.publish();
}

void tell_findings(const OpenInput& input) {
  for (const Finding& finding : input.health().findings)
    tell_finding(input.path_of(finding), finding);
}

void tell_published(const Published& published, const fs::path& recording) {
  for (const fs::path& file : published.written) fmt::print("{}\n", printable(file.native()));
  tell_what_went(published);
  if (published.written.empty() && published.skipped.empty()) {
    tell("note", recording.string() +
                     ": has none of the data asked for; `npuprof check` says how to record it");
  }
}

// A key also changes with the options that shape the files.
ExitStatus list_parts(const ExportArguments& arguments, const Discovery& found) {
  const SelectionArguments& selection = arguments.selection;
  const std::string options = fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {}{}{}", fmt::join(arguments.formats, ","),
      fmt::join(arguments.only, ","), arguments.summary_format, arguments.captures_only,
      arguments.pretty, arguments.with_msprof_files, selection.steps.value_or(""),
      selection.time.value_or(""), selection.model.value_or(0), selection.iteration.value_or(0),
      selection.iteration_count, arguments.gzip ? " gzip" : "",
      choose_column_names(arguments.names) == ColumnNames::kCann8 ? " cann8" : "");
  const std::vector<bool> is_chosen = choose_ranks(selection, found);
  const std::vector<fs::path> outputs = choose_outputs(arguments, found);
  for (size_t index = 0; index < found.folders.size(); ++index) {
    if (!is_chosen[index]) continue;
    const Found& folder = found.folders[index];
    print_part(fmt::format("{} {}", fingerprint_of({folder.path, folder}).hash, options),
               folder.path, outputs[index]);
  }
  tell_unreadable(found.unreadable);
  return found.unreadable.empty() ? ExitStatus::kDone : ExitStatus::kLostData;
}

ExitStatus export_folder(const ExportArguments& arguments, const ChosenExports& chosen) {
  // Frameworks know neither models nor the capture's clock.
  const bool captures_only = arguments.captures_only || chosen.of_capture.analysis ||
                             chosen.of_capture.analysis_database || arguments.selection.time ||
                             arguments.selection.iteration;
  const fs::path& part = arguments.workers.part;
  Discovery found;
  try {
    found = find_captures(part.empty() ? arguments.path : part,
                          captures_only ? Search::kCaptures : Search::kCapturesAndFrameworks);
  } catch (const InputError&) {
    // msprof's own options, and the stand-in, need raw data.
    if (arguments.captures_only || arguments.keeps_earlier || arguments.selection.iteration ||
        !arguments.workers.scheduler.empty() || arguments.workers.lists_parts) {
      throw;
    }
    return convert_exports(arguments, chosen);
  }
  if (!part.empty()) found.folders.resize(1);
  const LoadOptions options = parse_selection(arguments.selection, found.folders);
  if (arguments.output.empty()) require_writable(found);
  if (arguments.workers.lists_parts) return list_parts(arguments, found);
  const std::vector<fs::path> outputs = choose_outputs(arguments, found);
  const auto write = [&](size_t index, const OpenInput& input, Progress& progress) {
    const Recording& recording = *input.recording();
    return [path = recording.found().path,
            published = write_recording(recording, arguments, chosen, outputs[index], progress)] {
      tell_published(published, path);
    };
  };
  return visit_captures(
      found,
      {.loaded = [](size_t /*index*/, const OpenInput& input) { tell_findings(input); },
       .failed = [](size_t /*index*/, const std::string& error) { tell("error", error); },
       .write = write,
       .is_wanted = part.empty() ? choose_ranks(arguments.selection, found) : std::vector<bool>(),
       .options = options});
}

}  // namespace

ExitStatus run_export(const ExportArguments& arguments) {
  const ChosenExports chosen = choose_exports(arguments);
  const std::string stem = archive_stem(arguments.path);
  if (stem.empty()) return export_folder(arguments, chosen);
  GivenArchives archives;
  ExportArguments unpacked = arguments;
  unpacked.path = archives.open(arguments.path);
  if (unpacked.output.empty()) unpacked.output = arguments.path.parent_path() / (stem + "_export");
  return archives.final_status(export_folder(unpacked, chosen));
}

}  // namespace npuprof::inline app
