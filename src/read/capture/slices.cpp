#include "read/capture/slices.h"

#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "base/strings.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSliceMark = ".slice_";
constexpr std::string_view kDoneSuffix = ".done";
constexpr std::string_view kUnagingPrefix = "unaging.";

// Host files start with their lifetime, and device files end with the device's number.
std::string stem_of(std::string_view series) {
  if (series.starts_with("aging.") || series.starts_with(kUnagingPrefix)) {
    return std::string(series.substr(series.find('.') + 1));
  }
  return std::string(series.substr(0, series.find('.', series.find('.') + 1)));
}

}  // namespace

std::optional<uint64_t> read_recorded_size(const fs::path& done_file) {
  try {
    const std::string text = read_small_file(done_file);
    for (std::string_view lines = without_byte_order_mark(text); !lines.empty();) {
      const std::string_view line = take_until(lines, '\n');
      if (line.starts_with("filesize:")) return parse_number<uint64_t>(line.substr(9));
    }
  } catch (const InputError&) {
    // The size only helps to find damage; the slice may well be whole.
  }
  return std::nullopt;
}

SourceFiles list_slices(const fs::path& capture, const std::string& folder) {
  // Descending, so that "unaging" comes before "aging".
  std::map<std::string, std::map<uint64_t, SliceFile>, std::greater<>> found;
  std::error_code error;
  for (fs::directory_iterator entry(capture / folder / "data", error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    std::string name = path.filename();
    const bool is_done_file = name.ends_with(kDoneSuffix);
    if (is_done_file) name.resize(name.size() - kDoneSuffix.size());
    const size_t mark = name.rfind(kSliceMark);
    // Hidden files are not the collector's: macOS leaves "._" twins in archives.
    if (mark == std::string::npos || name.starts_with('.')) continue;
    const auto number = parse_number<uint32_t>(name.substr(mark + kSliceMark.size()));
    if (!number) continue;
    SliceFile& slice = found[name.substr(0, mark)][*number];
    slice.number = *number;
    if (is_done_file) {
      slice.recorded_bytes = read_recorded_size(path);
    } else {
      std::error_code size_error;  // Opening the slice will report it.
      const uintmax_t bytes = fs::file_size(path, size_error);
      slice.bytes = size_error ? 0 : bytes;
      slice.open = [path] { return open_file(path); };
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw InputError(say("cannot be listed: {}", error.message()));
  }
  SourceFiles sources;
  for (auto& [name, slices] : found) {
    SliceSeries& series = sources[stem_of(name)].emplace_back();
    series.path = fs::path(folder) / "data" / name;
    series.is_unaging = name.starts_with(kUnagingPrefix);
    for (auto& [number, slice] : slices) series.slices.push_back(std::move(slice));
  }
  return sources;
}

}  // namespace npuprof::inline read
