// Reads the files of FRAMEWORK/, a piece at a time, and reports their damage.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/split.h"
#include "layout/tlv.h"
#include "model/health.h"

namespace npuprof::mindspore {

// One record of a binary file. It lasts for the call that it is handed to.
class Record {
 public:
  // False unless one or more fields fill all that follows the fixed part.
  bool parse(std::string_view bytes, size_t fixed_bytes);

  template <class Fixed>
  Fixed fixed() const {
    return load<Fixed>(reinterpret_cast<const std::byte*>(bytes_));
  }
  // Empty if it has no such field.
  std::string_view text(uint8_t field) const {
    return (present_ >> field & 1U) != 0 ? fields_[field] : std::string_view();
  }

 private:
  const char* bytes_ = nullptr;
  uint32_t present_ = 0;
  std::array<std::string_view, 32> fields_;
};

struct RecordFile {
  std::string_view name, holds;
  uint16_t type;
  size_t fixed_bytes;
};

// A file that is absent has nothing to visit. A visitor returns false for what makes no sense.
class DataFolder {
 public:
  explicit DataFolder(const std::filesystem::path& framework_folder);

  static std::string path_of(std::string_view file);  // As findings name it.
  bool has(std::string_view file) const;
  uint64_t size_of(std::string_view file) const;

  // After bytes that are no record, it goes on with the next sound one.
  void read_records(const RecordFile& file, const std::function<bool(const Record&)>& visit);
  // Without the space around them, and without the empty ones.
  void read_lines(std::string_view file, std::string_view holds,
                  const std::function<bool(std::string_view)>& visit);
  // `parse` may throw an InputError.
  void read_whole(std::string_view file, std::string_view holds,
                  const std::function<void(std::string_view)>& parse);

  Health health;

 private:
  // `read` counts records in the summary, and returns what was wrong, if anything.
  void read_file(std::string_view file, std::string_view holds,
                 const std::function<Phrase(SourceSummary&)>& read);

  std::filesystem::path path_;
};

}  // namespace npuprof::mindspore
