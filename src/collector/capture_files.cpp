#include "collector/capture_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "collector/files.h"
#include "collector/text.h"
#include "layout/metadata_text.h"

namespace npuprof::collector {
namespace {

constexpr uint64_t kUsualSliceBytes = 2 << 20;
constexpr uint64_t kLeastSlicesWithinLimit = 16;
// The journal has its room from the start, so it can tell of a full disk.
constexpr size_t kJournalBytes = 4096;
constexpr mode_t kFolderMode = 0750;

std::string padded_number(uint64_t number, size_t digits) {
  std::string text = concat(number);
  return text.insert(0, digits - std::min(digits, text.size()), '0');
}

// PROF_000001_20260716110804431_00158189NPUPROF
std::string create_capture(const std::string& parent) {
  static std::atomic<uint32_t> count;
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  while (!error) {
    const int64_t wall_ms = read_clock(CLOCK_REALTIME) / 1'000'000;
    const time_t seconds = wall_ms / 1000;
    tm parts{};
    gmtime_r(&seconds, &parts);
    std::array<char, 32> date{};
    (void)std::strftime(date.data(), date.size(), "%Y%m%d%H%M%S", &parts);
    std::string path =
        concat(parent, "/PROF_", padded_number(++count, 6), '_', date.data(),
               padded_number(wall_ms % 1000, 3), '_', padded_number(getpid(), 8), "NPUPROF");
    if (mkdir(path.c_str(), kFolderMode) == 0) return path;
    if (errno != EEXIST) error.assign(errno, std::generic_category());
  }
  throw Error(concat("output: ", parent, " cannot be written: ", error.message()));
}

}  // namespace

CaptureFiles::CaptureFiles(const std::string& parent, const Folder& host, int64_t data_begin_ns,
                           uint64_t limit_bytes, Journal& journal)
    : path_(create_capture(parent)),
      beginning_{host.start.monotonic_ns, data_begin_ns},
      limit_bytes_(limit_bytes == 0 ? UINT64_MAX : limit_bytes),
      slice_bytes_(std::min(kUsualSliceBytes, limit_bytes_ / kLeastSlicesWithinLimit)),
      journal_(journal) {
  if (!write_start(host)) {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    throw Error(concat("output: ", parent, " cannot be written: ", last_failure_));
  }
  write_journal();
}

bool CaptureFiles::write(const std::string& name, uint64_t offset, std::string_view bytes) {
  const int code = write_at(concat(path_, '/', name), offset, bytes);
  if (code != 0) last_failure_ = describe_errno(code);
  return code == 0;
}

bool CaptureFiles::write_finished(const std::string& name, std::string_view text) {
  return write(name, 0, text) && write(name + ".done", 0, receipt_text(text.size()));
}

bool CaptureFiles::write_start(const Folder& folder) {
  // A failure shows in the writes that follow.
  mkdir(concat(path_, '/', folder.name).c_str(), kFolderMode);
  mkdir(concat(path_, '/', folder.name, "/data").c_str(), kFolderMode);
  for (const auto& [name, text] : folder.files) {
    if (!write_finished(concat(folder.name, '/', name), text)) return false;
  }
  return write_finished(concat(folder.name, "/start_info", folder.suffix),
                        moment_text(folder.start.wall_ns / 1000, folder.start.monotonic_ns, true));
}

void CaptureFiles::begin_folder(const Folder& folder) {
  if (write_start(folder)) return;
  journal_.loss(concat("could not write ", folder.name, ": ", last_failure_),
                "its metadata is lost");
}

// Exporters report a missing end themselves.
void CaptureFiles::end_folder(const Folder& folder) {
  const Moment end = folder.end ? *folder.end : end_of(folder);
  write_finished(concat(folder.name, "/end_info", folder.suffix),
                 moment_text(end.wall_ns / 1000, end.monotonic_ns, false));
}

bool CaptureFiles::append(const Stream& stream) {
  Slice& slice = slices_[stream.path];
  const std::string name = concat(stream.path, ".slice_", slice.number);
  const auto add = [&](std::string_view bytes) {
    if (!write(name, slice.bytes, bytes)) return false;
    slice.bytes += bytes.size();
    total_bytes_ += bytes.size();
    return true;
  };
  if (slice.bytes == 0 && stream.heading != nullptr && !add(stream.heading(beginning_)))
    return false;
  if (!add(stream.bytes)) return false;
  if (stream.retention == Retention::kAging && slice.bytes >= slice_bytes_) {
    std::string finished = finish_slice(stream.path, slice);
    if (limit_bytes_ != UINT64_MAX) droppable_.emplace_back(std::move(finished), slice.bytes);
    slice = {slice.number + 1};
  }
  while (total_bytes_ > limit_bytes_ && droppable_.size() > 1) drop_oldest();
  return true;
}

// A slice is readable without its receipt.
std::string CaptureFiles::finish_slice(const std::string& stem, const Slice& slice) {
  std::string name = concat(stem, ".slice_", slice.number);
  write(name + ".done", 0, receipt_text(slice.bytes));
  return name;
}

void CaptureFiles::drop_oldest() {
  const auto& [name, bytes] = droppable_.front();
  unlink(concat(path_, '/', name, ".done").c_str());
  unlink(concat(path_, '/', name).c_str());
  total_bytes_ -= bytes;
  droppable_.pop_front();
  journal_.note(concat("reached the storage limit of ", limit_bytes_ >> 20, "MB"),
                "the oldest slices were dropped");
}

void CaptureFiles::write_journal() {
  std::string text = journal_.text();
  text.resize(std::max(text.size(), kJournalBytes), '\n');
  if (text != journal_text_ && write(concat("host/", kCollectorLog), 0, text)) {
    journal_text_ = std::move(text);
  }
}

void CaptureFiles::finish() {
  for (const auto& [stem, slice] : slices_) {
    if (slice.bytes > 0) finish_slice(stem, slice);
  }
  write_journal();
}

}  // namespace npuprof::collector
