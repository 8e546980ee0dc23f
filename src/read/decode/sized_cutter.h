#pragma once

#include "read/decode/cutters.h"

namespace npuprof::inline read {

// For files where each record's header gives its size.
class SizedCutter final : public Cutter {
 public:
  struct Framing {
    size_t header_bytes;
    size_t (*measure)(const std::byte* header);  // The whole record, or 0 if that is no header.
  };
  // Takes a whole record, and returns false for one that is impossible.
  using Handler = std::function<bool(std::span<const std::byte> record)>;

  SizedCutter(Framing framing, Handler handle) : framing_(framing), handle_(std::move(handle)) {}

  void feed(std::span<const std::byte> block, bool starts_slice) override;
  void interrupt(std::optional<Gap> gap) override;
  void finish() override;

 private:
  Framing framing_;
  Handler handle_;
  std::vector<std::byte> pending_;
  bool is_skipping_ = false;
};

}  // namespace npuprof::inline read
