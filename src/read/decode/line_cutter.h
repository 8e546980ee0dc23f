#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "read/decode/cutters.h"

namespace npuprof::inline read {

// For text in which each line is a record, or part of one. Blank lines are left out.
class LineCutter final : public Cutter {
 public:
  using Handler = std::function<bool(std::string_view line)>;

  explicit LineCutter(Handler handle, char line_end = '\n')
      : handle_(std::move(handle)), line_end_(line_end) {}

  void feed(std::span<const std::byte> block, bool starts_slice) override;
  void interrupt(std::optional<Gap> gap) override;
  void finish() override;

 private:
  void pass(std::string_view line);

  Handler handle_;
  char line_end_;
  std::string pending_;
  bool follows_gap_ = false;
};

}  // namespace npuprof::inline read
