#include "read/mindspore/data_folder.h"

#include <fmt/format.h>

#include <span>
#include <vector>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/capture/byte_source.h"
#include "read/capture/framework_folder.h"
#include "read/framework/record_reader.h"

namespace npuprof::mindspore {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFields = 16;
constexpr size_t kLongestLineBytes = size_t{64} << 20;  // One holds all runs of a CPU operator.
constexpr size_t kPieceBytes = size_t{256} << 10;

void for_each_line(const ByteSource& source, const std::function<void(std::string_view)>& visit) {
  std::string text;  // An unfinished line, and then the next piece.
  for (bool has_ended = false; !has_ended;) {
    const size_t kept = text.size();
    if (kept > kLongestLineBytes) throw InputError(say("has a line of over 64 MiB"));
    text.resize(kept + kPieceBytes);
    const size_t count = source(std::as_writable_bytes(std::span(text).subspan(kept)));
    text.resize(kept + count);
    has_ended = count < kPieceBytes;
    if (!has_ended && text.find('\n', kept) == std::string::npos) continue;
    const size_t whole = has_ended ? text.size() : text.rfind('\n') + 1;
    for (std::string_view lines(text.data(), whole); !lines.empty();)
      visit(take_until(lines, '\n'));
    text.erase(0, whole);
  }
}

}  // namespace

bool Record::parse(std::string_view bytes, size_t fixed_bytes) {
  if (bytes.size() <= fixed_bytes) return false;
  bytes_ = bytes.data();
  present_ = 0;
  bytes.remove_prefix(fixed_bytes);
  for (size_t count = 0; count < kMaxFields && !bytes.empty(); ++count) {
    const auto field = take_tlv(bytes);
    if (!field) return false;
    if (field->type >= fields_.size()) continue;
    // A copy of the whole view would stall on the stores of its two halves.
    fields_[field->type] = {field->value.data(), field->value.size()};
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
                           const std::function<Phrase(SourceSummary&)>& read) {
  if (!has(file)) return;
  SourceSummary source{std::string(kFrameworkDataFolder), std::string(file), holds, 1,
                       size_of(file)};
  Phrase damage;
  try {
    damage = read(source);
  } catch (const InputError& error) {
    damage = error.message();
  }
  source.is_damaged = !damage.empty();
  if (source.is_damaged) {
    health.add_loss(path_of(file), damage,
                    source.records == 0 ? say("the {} are lost", say(holds))
                                        : say("some {} are lost", say(holds)));
  }
  health.sources.push_back(std::move(source));
}

void DataFolder::read_records(const RecordFile& file,
                              const std::function<bool(const Record&)>& visit) {
  read_file(file.name, file.holds, [&](SourceSummary& source) {
    Record record;
    uint64_t rejected = 0;
    const auto take = [&](std::string_view bytes) {
      if (!record.parse(bytes, file.fixed_bytes)) return false;
      ++(visit(record) ? source.records : rejected);
      return true;
    };
    RecordCounts reading;
    read_tlv_records(open_file(path_ / file.name), file.type, take, reading);
    Phrase faults;
    if (reading.lost_bytes > 0)
      faults = say("{} outside any whole record", how_many(reading.lost_bytes, "{} bytes"));
    if (rejected > 0)
      faults.append(say("{} with impossible values", how_many(rejected, "{} records")),
                    say(" and "));
    return faults.empty() ? faults : say("has {}", faults);
  });
}

void DataFolder::read_lines(std::string_view file, std::string_view holds,
                            const std::function<bool(std::string_view)>& visit) {
  read_file(file, holds, [&](SourceSummary& source) {
    uint64_t rejected = 0;
    for_each_line(open_file(path_ / file), [&](std::string_view line) {
      line = trim(without_byte_order_mark(line));
      if (!line.empty()) ++(visit(line) ? source.records : rejected);
    });
    return rejected == 0 ? Phrase()
                         : say("has {} that cannot be read", how_many(rejected, "{} lines"));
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
