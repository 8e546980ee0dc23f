#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace npuprof::inline write {

// A file that appears whole or not at all. While it is written it has no name, so not even a kill
// leaves anything behind. On file systems that cannot do that, such as NFS, it has a hidden one.
// Failures throw an Error that names the file.
class OutputFile {
 public:
  static constexpr std::string_view kHiddenPrefix = ".npuprof-partial-";

  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Whether another export is still at work on that file. Each holds a lock on its own.
  static bool is_in_use(const std::filesystem::path& path);

  void append(std::string_view bytes);
  void write_at(uint64_t offset, std::string_view bytes);
  // Does all that can fail for lack of space, so that a set of files can then be published as one.
  void finish();
  void publish();

  const std::filesystem::path& path() const { return path_; }
  // Where it can be read between finish() and publish().
  const std::filesystem::path& finished_path() const { return hidden_path_; }
  uint64_t size() const { return written_ + held_.size(); }

 private:
  [[noreturn]] void fail() const;
  void write_held_and(std::string_view more);
  void write_fully(uint64_t offset, std::string_view first, std::string_view second = {});

  std::filesystem::path path_, hidden_path_;
  Descriptor file_;
  bool has_hidden_name_ = false;
  uint64_t written_ = 0, reserved_ = 0;
  std::string held_;  // What follows the written bytes.
};

}  // namespace npuprof::inline write
