#include "app/cli/export_options.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

std::string normalised(const std::string& typed) {
  return absl::AsciiStrToLower(std::string(trim(typed)));
}

std::set<std::string> choose_formats(const std::vector<std::string>& formats) {
  constexpr std::array<std::string_view, 7> kKnown = {
      "csv", "json", "db", "perfetto", "stacks", "analysis", "analysis-db"};
  std::set<std::string> chosen;
  for (const std::string& typed : formats) {
    if (std::find(kKnown.begin(), kKnown.end(), normalised(typed)) == kKnown.end()) {
      throw UsageError(fmt::format("--format: \"{}\" is not a format; choose from {}", typed,
                                   fmt::join(kKnown, ", ")));
    }
    chosen.insert(normalised(typed));
  }
  return chosen;
}

bool is_framework_key(std::string_view key) {
  return std::any_of(std::begin(kFrameworkKeys), std::end(kFrameworkKeys),
                     [&](const FrameworkKey& each) { return each.key == key; });
}

bool writes_something(const ExportOptions& options) {
  return std::any_of(options.entries.begin(), options.entries.end(), [&](const auto& entry) {
    return (options.summaries && entry.summary != nullptr) ||
           (options.timeline && entry.layers != nullptr) ||
           (options.perfetto && entry.has_perfetto()) ||
           ((options.timeline || options.analysis || options.analysis_database) &&
            entry.document.write != nullptr) ||
           (options.database && entry.database_table != nullptr);
  });
}

}  // namespace

ChosenExports choose_exports(const ExportArguments& arguments) {
  const std::set<std::string> formats = choose_formats(arguments.formats);
  FrameworkExport framework{.summaries = formats.contains("csv"),
                            .timeline = formats.contains("json"),
                            .database = formats.contains("db"),
                            .perfetto = formats.contains("perfetto"),
                            .stacks = formats.contains("stacks"),
                            .pretty = arguments.pretty,
                            .gzip = arguments.gzip};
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
                        .analysis = formats.contains("analysis"),
                        .analysis_database = formats.contains("analysis-db"),
                        .gzip = arguments.gzip,
                        .summary_format = arguments.summary_format == "json" ? SummaryFormat::kJson
                                                                             : SummaryFormat::kCsv,
                        .insists_on_voltage = framework.only.contains("voltage")};
  capture.names = framework.names = choose_column_names(arguments.names);
  if (names_framework_key && catalogue_keys.empty()) capture.entries.clear();
  if (!names_framework_key && !framework.stacks && !writes_something(capture)) {
    throw UsageError(
        "--only and --format together leave nothing to write; `npuprof tables` lists each key's "
        "formats");
  }
  return {std::move(capture), std::move(framework)};
}

}  // namespace npuprof::inline app
