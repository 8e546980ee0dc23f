#include "input/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "capture/capture.h"
#include "capture/folders.h"
#include "import/database.h"
#include "input/export_match.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 32;

// Intact raw data wins over what was exported into it.
Input raw_data_or_its_export(Found found) {
  ExportFiles files = find_export_files(found.path);
  if (!files.has_events() && found.framework && !found.framework->capture.empty()) {
    files = find_export_files(found.framework->capture);
  }
  if (files.has_events() && outlives_raw_data(files, found)) {
    return {found.path, std::nullopt, std::move(files)};
  }
  return {found.path, found};
}

// An export that -o put near its own raw data is the same recording, so only one of the two stays.
void drop_repeated_recordings(std::map<fs::path, Input>& inputs) {
  const auto is_listed_export = [](const auto& entry) {
    return entry.second.exported.origin.has_value();
  };
  if (std::ranges::none_of(inputs, is_listed_export)) return;
  std::multimap<uint32_t, const Found*> raw_by_identity;
  for (const auto& [path, input] : inputs) {
    if (input.raw)
      raw_by_identity.emplace(capture_identity(sign_raw_data(*input.raw)), &*input.raw);
  }
  std::set<fs::path> repeated;
  for (const auto& [path, input] : inputs) {
    if (!input.exported.origin) continue;
    const Signature& made_from = input.exported.origin->signature;
    const auto [first, last] = raw_by_identity.equal_range(capture_identity(made_from));
    for (auto each = first; each != last; ++each) {
      const Found& raw = *each->second;
      if (compare_signatures(made_from, sign_raw_data(raw)).kind == SignatureMatch::kOther)
        continue;
      repeated.insert(outlives_raw_data(input.exported, raw) ? raw.path : path);
    }
  }
  for (const fs::path& path : repeated) inputs.erase(path);
}

class ExportSearch {
 public:
  explicit ExportSearch(std::map<fs::path, Input>& inputs)
      : inputs_(inputs), has_raw_data_(!inputs.empty()) {}

  void search(const fs::path& folder, int depth) {
    std::error_code error;
    if (inputs_.contains(folder) || !seen_.insert(fs::canonical(folder, error)).second) return;
    // Loose files beside captures are most likely exports of those same captures.
    const bool is_of_its_own =
        !has_raw_data_ || std::ranges::any_of(sorted_entries(folder), is_folder_of_results);
    if (ExportFiles files = find_export_files(folder); is_of_its_own && files.is_usable()) {
      const ExportFiles::Paths separate = find_separate_exports(folder);
      for (const fs::path& file : separate) {
        inputs_[file] = {file, std::nullopt, as_export_file(file).value_or(ExportFiles())};
      }
      if (separate.empty()) inputs_[folder] = {folder, std::nullopt, std::move(files)};
      return;
    }
    for (const fs::path& entry : sorted_entries(folder)) {
      if (depth < kDeepestSearch && is_folder(entry) && entry.filename() != "__MACOSX")
        search(entry, depth + 1);
    }
  }

 private:
  std::map<fs::path, Input>& inputs_;
  bool has_raw_data_;
  std::set<fs::path> seen_;
};

}  // namespace

Inputs find_inputs(const fs::path& path) {
  const fs::path root = path.has_filename() ? path : path.parent_path();
  std::error_code error;
  if (fs::is_regular_file(root, error)) {
    std::optional<ExportFiles> files = as_export_file(root);
    if (!files)
      throw InputError(root.string() + ": is not a .db, .json or .csv file, nor a folder");
    return {{{root, std::nullopt, std::move(*files)}}};
  }
  Discovery raw;
  std::optional<InputError> lack_of_captures;
  try {
    raw = find_captures(root);
  } catch (const InputError& cause) {
    lack_of_captures = cause;
  }
  std::map<fs::path, Input> inputs;
  for (const Found& found : raw.folders) inputs[found.path] = raw_data_or_its_export(found);
  ExportSearch(inputs).search(root, 0);
  drop_repeated_recordings(inputs);
  if (inputs.empty()) {
    throw InputError(fmt::format(
        "{}{}", lack_of_captures->what(),
        is_folder(root) ? "; nor is there an export (give a renamed one as a file)" : ""));
  }
  Inputs found{.unreadable = std::move(raw.unreadable)};
  for (auto& entry : inputs) found.all.push_back(std::move(entry.second));
  return found;
}

std::optional<uint32_t> rank_of(const Found& found) {
  if (found.framework && (found.framework->rank || found.framework->capture.empty())) {
    return found.framework->rank;
  }
  Health ignored;
  return open_capture(found.framework ? found.framework->capture : found.path, ignored).rank;
}

std::optional<uint32_t> rank_in_metadata(const Input& input) {
  const fs::path folder = is_folder(input.path) ? input.path : input.path.parent_path();
  const auto rank = framework_rank(is_folder_of_results(folder) ? folder / ".." : folder);
  return rank || !input.exported.origin ? rank : input.exported.origin->rank;
}

std::optional<uint32_t> rank_of(const Input& input) {
  if (input.raw) return rank_of(*input.raw);
  if (const auto rank = rank_in_metadata(input)) return rank;
  if (input.exported.database.empty()) return std::nullopt;
  const Database database(input.exported.database);
  if (!database.has("RANK_DEVICE_MAP")) return std::nullopt;
  Query query(database, "SELECT iif(rankId < 0, deviceId, rankId) FROM RANK_DEVICE_MAP");
  return query.next() ? as_id(query.number(0)) : std::nullopt;
}

Fingerprint fingerprint_of(const Input& input) {
  std::vector<std::string> lines;
  Fingerprint print;
  const auto add = [&](const fs::path& file) {
    std::error_code error;
    const uintmax_t bytes = fs::file_size(file, error);
    if (error) return;
    print.bytes += bytes;
    lines.push_back(fmt::format("{} {} {}\n", fs::absolute(file).lexically_normal().native(), bytes,
                                fs::last_write_time(file, error).time_since_epoch().count()));
  };
  std::error_code error;
  add(input.path);
  // What an export in place adds to raw data changes nothing.
  for (fs::recursive_directory_iterator entry(input.path, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (input.raw && (is_folder_of_results(path) || path.extension() == ".db" ||
                      path.filename() == kManifestName)) {
      entry.disable_recursion_pending();
    } else {
      add(path);
    }
  }
  std::ranges::sort(lines);
  for (const std::string& line : lines)
    print.hash = print.hash * 31 + std::hash<std::string>()(line);
  return print;
}

}  // namespace npuprof
