#include "cli/export_options.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof {
namespace {

std::string normalised(const std::string& typed) {
  return absl::AsciiStrToLower(std::string(trim(typed)));
}

void choose_formats(const std::vector<std::string>& formats, FrameworkExport& chosen) {
  chosen.summaries = chosen.timeline = chosen.database = false;
  for (const std::string& typed : formats) {
    const std::string format = normalised(typed);
    bool* wanted = format == "csv"        ? &chosen.summaries
                   : format == "json"     ? &chosen.timeline
                   : format == "db"       ? &chosen.database
                   : format == "perfetto" ? &chosen.perfetto
                   : format == "stacks"   ? &chosen.stacks
                                          : nullptr;
    if (wanted == nullptr) {
      throw UsageError(
          fmt::format("--format: \"{}\" is not csv, json, db, perfetto or stacks", typed));
    }
    *wanted = true;
  }
}

bool is_framework_key(std::string_view key) {
  return std::any_of(std::begin(kFrameworkKeys), std::end(kFrameworkKeys),
                     [&](const FrameworkKey& each) { return each.key == key; });
}

bool writes_something(const ExportOptions& options) {
  return std::any_of(options.entries.begin(), options.entries.end(), [&](const auto& entry) {
    return (options.summaries && entry.summary != nullptr) ||
           ((options.timeline || options.perfetto) && entry.layers != nullptr) ||
           (options.timeline && entry.document.write != nullptr) ||
           (options.database && entry.database_table != nullptr);
  });
}

}  // namespace

ChosenExports choose_exports(const ExportArguments& arguments) {
  FrameworkExport framework{.pretty = arguments.pretty};
  choose_formats(arguments.formats, framework);
  std::vector<std::string> catalogue_keys;
  for (const std::string& typed : arguments.only) {
    framework.only.insert(normalised(typed));
    if (!is_framework_key(normalised(typed))) catalogue_keys.push_back(typed);
  }
  const bool names_framework_key = catalogue_keys.size() < arguments.only.size();
  ExportOptions capture{.entries = select_entries(catalogue_keys),
                        .summaries = framework.summaries,
                        .timeline = framework.timeline,
                        .database = framework.database,
                        .perfetto = framework.perfetto,
                        .summary_format = arguments.summary_format == "json" ? SummaryFormat::kJson
                                                                             : SummaryFormat::kCsv,
                        .insists_on_voltage = framework.only.contains("voltage")};
  if (names_framework_key && catalogue_keys.empty()) capture.entries.clear();
  if (!names_framework_key && !framework.stacks && !writes_something(capture)) {
    throw UsageError(
        "--only and --format together leave nothing to write; `npuprof tables` lists each key's "
        "formats");
  }
  return {std::move(capture), std::move(framework)};
}

}  // namespace npuprof
