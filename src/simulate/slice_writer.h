#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace npuprof::simulate {

// Throws an Error that names the file.
void append_to_file(const std::filesystem::path& path, std::string_view bytes);
// Collectors put a small receipt beside each file that they have finished.
void write_receipt(const std::filesystem::path& path, uint64_t bytes);

// One source, cut into slices as the collector does. It keeps no file open, since a job of
// hundreds of ranks writes thousands of sources at once.
class SliceWriter {
 public:
  explicit SliceWriter(std::filesystem::path stem) : stem_(std::move(stem)) {}

  void append(std::string_view bytes);
  void finish();

 private:
  void flush();
  std::filesystem::path slice_path() const;

  std::filesystem::path stem_;
  std::string pending_;
  uint64_t slice_ = 0, slice_bytes_ = 0;
};

}  // namespace npuprof::simulate
