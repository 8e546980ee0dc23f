#include "mindspore/data_folder.h"

#include <fmt/format.h>

#include <cstring>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/strings.h"
#include "capture/byte_source.h"
#include "capture/framework_folder.h"

namespace npuprof::mindspore {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestRecordBytes = size_t{1} << 20;
constexpr size_t kMostFields = 16;
constexpr size_t kLongestLineBytes = size_t{64} << 20;  // One holds all runs of a CPU operator.
constexpr size_t kPieceBytes = size_t{256} << 10;

// The bytes of a file that have been read and not yet used.
class Window {
 public:
  explicit Window(ByteSource source) : source_(std::move(source)) {}

  // False at the end of the file. It asks for as much as is waiting, so that a long item is not
  // copied many times.
  bool extend() {
    if (has_ended_) return false;
    const size_t kept = rest.size();
    if (kept > 0) std::memmove(buffer_.data(), rest.data(), kept);
    const size_t wanted = std::max(kPieceBytes, kept);
    if (buffer_.size() < kept + wanted) buffer_.resize(kept + wanted);
    const size_t count = source_(std::as_writable_bytes(std::span(buffer_).subspan(kept, wanted)));
    has_ended_ = count < wanted;
    rest = {buffer_.data(), kept + count};
    return count > 0;
  }
  bool has(size_t bytes) {
    while (rest.size() < bytes) {
      if (!extend()) return false;
    }
    return true;
  }

  std::string_view rest;

 private:
  ByteSource source_;
  std::vector<char> buffer_;
  bool has_ended_ = false;
};

// The size of the record at the window's start, or 0 if there is none. While `is_lost`, chance
// must not pass for a record, so it also has to have the usual type, and a field.
size_t find_record(Window& window, const RecordFile& file, bool is_lost, Record& record) {
  if (!window.has(kTlvHeaderBytes)) return 0;
  const size_t length = tlv_length(window.rest);
  if (length > kLongestRecordBytes || length == 0 || !window.has(kTlvHeaderBytes + length))
    return 0;
  std::string_view bytes = window.rest;
  const auto item = take_tlv(bytes);
  if (!item || (is_lost && (item->type != file.type || length == file.fixed_bytes))) return 0;
  return record.parse(item->value, file.fixed_bytes) ? kTlvHeaderBytes + length : 0;
}

}  // namespace

bool Record::parse(std::string_view bytes, size_t fixed_bytes) {
  if (bytes.size() < fixed_bytes) return false;
  bytes_ = bytes.data();
  present_ = 0;
  bytes.remove_prefix(fixed_bytes);
  for (size_t count = 0; count < kMostFields && !bytes.empty(); ++count) {
    const auto field = take_tlv(bytes);
    if (!field) return false;
    if (field->type >= fields_.size()) continue;
    fields_[field->type] = field->value;
    present_ |= 1U << field->type;
  }
  return bytes.empty();
}

DataFolder::DataFolder(const fs::path& framework_folder)
    : path_(framework_folder / kFrameworkDataFolder) {}

std::string DataFolder::path_of(std::string_view file) {
  return fmt::format("{}/{}", kFrameworkDataFolder, file);
}

// What cannot be looked at counts as there, so that reading it reports the cause.
bool DataFolder::has(std::string_view file) const {
  std::error_code error;
  return fs::exists(path_ / file, error) || error;
}

uint64_t DataFolder::size_of(std::string_view file) const {
  std::error_code error;
  const uint64_t bytes = fs::file_size(path_ / file, error);
  return error ? 0 : bytes;
}

void DataFolder::read_file(std::string_view file, std::string_view holds,
                           const std::function<std::string(SourceSummary&)>& read) {
  if (!has(file)) return;
  SourceSummary source{std::string(kFrameworkDataFolder), std::string(file), std::string(holds), 1,
                       size_of(file)};
  std::string damage;
  try {
    damage = read(source);
  } catch (const InputError& error) {
    damage = error.what();
  }
  source.is_damaged = !damage.empty();
  if (source.is_damaged) {
    health.add_loss(path_of(file), damage,
                    fmt::format("{} {} are lost", source.records == 0 ? "the" : "some", holds));
  }
  health.sources.push_back(std::move(source));
}

void DataFolder::read_records(const RecordFile& file,
                              const std::function<bool(const Record&)>& visit) {
  read_file(file.name, file.holds, [&](SourceSummary& source) {
    Window window(open_file(path_ / file.name));
    Record record;
    uint64_t skipped_bytes = 0;
    uint64_t rejected = 0;
    for (bool is_lost = false; window.has(1);) {
      const size_t bytes = find_record(window, file, is_lost, record);
      is_lost = bytes == 0;
      if (is_lost) {
        ++skipped_bytes;
      } else {
        ++(visit(record) ? source.records : rejected);
      }
      window.rest.remove_prefix(std::max<size_t>(bytes, 1));
    }
    std::vector<std::string> causes;
    if (skipped_bytes > 0)
      causes.push_back(counted(skipped_bytes, "byte") + " outside any whole record");
    if (rejected > 0) causes.push_back(counted(rejected, "record") + " with impossible values");
    return causes.empty() ? "" : fmt::format("has {}", fmt::join(causes, " and "));
  });
}

void DataFolder::read_lines(std::string_view file, std::string_view holds,
                            const std::function<bool(std::string_view)>& visit) {
  read_file(file, holds, [&](SourceSummary& source) -> std::string {
    Window window(open_file(path_ / file));
    uint64_t rejected = 0;
    window.extend();
    window.rest = without_byte_order_mark(window.rest);
    while (window.has(1)) {
      if (window.rest.find('\n') == std::string_view::npos) {
        if (window.rest.size() > kLongestLineBytes) return "has a line of over 64 MiB";
        if (window.extend()) continue;
      }
      const std::string_view line = trim(take_until(window.rest, '\n'));
      if (!line.empty()) ++(visit(line) ? source.records : rejected);
    }
    return rejected == 0 ? ""
                         : fmt::format("has {} that cannot be read", counted(rejected, "line"));
  });
}

void DataFolder::read_whole(std::string_view file, std::string_view holds,
                            const std::function<void(std::string_view)>& parse) {
  read_file(file, holds, [&](SourceSummary& source) {
    parse(read_small_file(path_ / file));
    source.records = 1;
    return std::string();
  });
}

}  // namespace npuprof::mindspore
