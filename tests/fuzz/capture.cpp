// Any files, as a capture: it is refused with an InputError, or exports as valid JSON and SQLite.
//
// The input is a line "==> host/info.json <==", that file's bytes, a line feed, and so on.
#include <simdjson.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "base/error.h"
#include "export/export.h"
#include "model/selection.h"
#include "read/link/load.h"
#include "tests/support/library_database.h"
#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

// Keeps every file inside the capture.
bool is_capture_file(std::string_view path) {
  for (const std::string_view folder : {"host/", "device_0/", "device_1/"}) {
    if (!path.starts_with(folder)) continue;
    path.remove_prefix(folder.size());
    if (path.starts_with("data/")) path.remove_prefix(5);
    return path.size() < 100 && path.find_first_not_of(kNameLetters) == std::string_view::npos;
  }
  return false;
}

void unpack(std::string_view input, const fs::path& capture) {
  constexpr std::string_view kBeforeName = "==> ";
  constexpr std::string_view kAfterName = " <==\n";
  const auto take_until = [&](std::string_view mark) {
    const std::string_view part = input.substr(0, input.find(mark));
    input.remove_prefix(std::min(input.size(), part.size() + mark.size()));
    return part;
  };
  take_until(kBeforeName);
  while (!input.empty()) {
    const std::string_view name = take_until(kAfterName);
    const std::string_view bytes = take_until("\n==> ");
    if (!is_capture_file(name)) continue;
    std::error_code ignored;
    fs::create_directories((capture / name).parent_path(), ignored);
    std::ofstream(capture / name, std::ios::binary) << bytes;
  }
}

// The input's size says whether all is wanted, a step, or an interval of time.
std::optional<Profile> try_to_load(const fs::path& capture, size_t size) {
  try {
    Progress progress;
    if (size % 3 == 0) return load_profile(capture, progress);
    const auto from_ns = static_cast<int64_t>(size % 7) * 500'000'000;
    const Selection selection = size % 3 == 1 ? Selection(IterationRange{1, 1, std::nullopt})
                                              : TimeRange{from_ns, from_ns + 500'000'000};
    Profile profile = load_profile_around(capture, std::bind_front(window_of, selection), progress);
    narrow(profile, selection);
    return profile;
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const NoStepMarks&) {
    return std::nullopt;
  }
}

// A counter that repeats each millisecond makes much output from little input, as it is meant to.
bool has_long_counters(const Device& device) {
  int64_t end_ns = device.session.end_ns.value_or(device.clock_sync_ns);
  for (const auto* levels : {&device.core_mhz, &device.core_millivolts, &device.bus_millivolts}) {
    for (const LevelChange& level : *levels) end_ns = std::max(end_ns, level.time_ns);
  }
  return end_ns > device.clock_sync_ns + 10'000'000'000;
}

bool is_valid(const fs::path& file) {
  if (file.extension() == ".db") return LibraryDatabase(file).is_sound();
  if (file.extension() != ".json") return true;
  simdjson::dom::parser parser;
  return parser.load(file).error() == simdjson::SUCCESS;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // One thread makes coverage repeatable.
  static const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 1);
  const TemporaryFolder capture;
  unpack({reinterpret_cast<const char*>(data), size}, capture.path());
  std::optional<Profile> profile = try_to_load(capture.path(), size);
  if (!profile) return 0;
  if (std::any_of(profile->devices.begin(), profile->devices.end(), has_long_counters)) {
    profile->dialect.timeline.fills_counters_every_ms = false;
  }
  const ExportOptions options{
      .perfetto = true,
      .summary_format = size % 2 == 0 ? SummaryFormat::kCsv : SummaryFormat::kJson,
      .insists_on_voltage = true};
  Progress progress;
  const ExportFolders folders = folders_inside(capture.path());
  OutputSet outputs(WhenInTheWay::kRemove);
  outputs.add_destination({{folders.database, folders.files, folders.documents}});
  plan_export(*profile, options, folders, outputs, progress);
  for (const fs::path& file : outputs.publish().written) {
    if (!is_valid(file)) throw std::logic_error(file.string() + " is not valid");
  }
  return 0;
}

}  // namespace npuprof
