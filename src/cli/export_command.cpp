#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "cli/captures.h"
#include "cli/commands.h"
#include "cli/selection_options.h"
#include "cli/terminal.h"
#include "export/export.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

std::string normalised(const std::string& typed) {
  return absl::AsciiStrToLower(std::string(trim(typed)));
}

ExportOptions choose_options(const ExportArguments& arguments) {
  ExportOptions options{.entries = select_entries(arguments.only),
                        .summaries = false,
                        .timeline = false,
                        .database = false};
  for (const std::string& typed : arguments.formats) {
    const std::string format = normalised(typed);
    bool* wanted = format == "csv"        ? &options.summaries
                   : format == "json"     ? &options.timeline
                   : format == "db"       ? &options.database
                   : format == "perfetto" ? &options.perfetto
                                          : nullptr;
    if (wanted == nullptr) {
      throw UsageError(fmt::format("--format: \"{}\" is not csv, json, db or perfetto", typed));
    }
    *wanted = true;
  }
  if (arguments.summary_format == "json") options.summary_format = SummaryFormat::kJson;
  options.insists_on_voltage =
      std::any_of(arguments.only.begin(), arguments.only.end(),
                  [](const auto& key) { return normalised(key) == "voltage"; });
  const bool writes_something =
      std::any_of(options.entries.begin(), options.entries.end(), [&](const CatalogueEntry& entry) {
        return (options.summaries && entry.summary != nullptr) ||
               ((options.timeline || options.perfetto) && entry.layers != nullptr) ||
               (options.timeline && entry.document.write != nullptr) ||
               (options.database && entry.database_table != nullptr);
      });
  if (!writes_something) {
    throw UsageError(
        "--only and --format together leave nothing to write; `npuprof tables` lists each key's "
        "formats");
  }
  return options;
}

ExportFolders choose_folders(const ExportArguments& arguments, const Discovery& found,
                             size_t index) {
  const fs::path& capture = found.captures[index];
  if (arguments.output.empty()) return folders_inside(capture);
  if (found.captures.size() == 1) return {arguments.output, arguments.output, arguments.output};
  const bool shares_name =
      std::count_if(found.captures.begin(), found.captures.end(), [&](const fs::path& other) {
        return other.filename() == capture.filename();
      }) > 1;
  const fs::path folder =
      arguments.output /
      (shares_name ? capture.lexically_relative(arguments.path) : capture.filename());
  return {folder, folder, folder};
}

// Before any long work.
void require_writable_captures(const Discovery& found) {
  for (const fs::path& capture : found.captures) {
    if (access(capture.c_str(), W_OK) == 0) continue;
    const std::string cause = describe_errno(errno);
    throw Error(fmt::format("{}: cannot be written: {}; choose another folder with -o DIR",
                            capture.native(), cause));
  }
}

void tell_findings(const fs::path& capture, const Health& health) {
  for (const Finding& finding : health.findings) {
    tell(finding.is_loss ? "damage" : "note",
         fmt::format("{}: {}; {}", (capture / finding.path).native(), finding.cause,
                     finding.effect));
  }
}

}  // namespace

ExitStatus run_export(const ExportArguments& arguments) {
  const ExportOptions options = choose_options(arguments);
  const std::optional<Selection> selection = parse_selection(arguments.selection);
  const Discovery found = find_captures(arguments.path);
  if (arguments.output.empty()) require_writable_captures(found);
  const auto write = [&](size_t index, Profile& profile) {
    tell_findings(found.captures[index], profile.health);
    try {
      if (selection) narrow(profile, *selection);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", found.captures[index].native(), error.what()));
    }
    const std::vector<fs::path> paths = [&] {
      ProgressBar bar(stage_label("Writing", index, found));
      return export_profile(profile, options, choose_folders(arguments, found, index),
                            bar.progress());
    }();
    for (const fs::path& path : paths) fmt::print("{}\n", printable(path.native()));
    if (paths.empty()) {
      tell("note", found.captures[index].string() +
                       ": has none of the data asked for; `npuprof check` says how to record it");
    }
  };
  return visit_captures(
      found, {write, [](size_t /*index*/, const std::string& error) { tell("error", error); },
              choose_ranks(arguments.selection, found),
              arguments.selection.iteration ? Extent::kIterations : Extent::kWhole});
}

}  // namespace npuprof
