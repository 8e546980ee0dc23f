#pragma once

#include "decode/cutters.h"

namespace npuprof {

// For the host's "variable" files, where each record's header gives the size of its payload.
class SizedCutter final : public Cutter {
 public:
  // Returns false for a payload that is impossible.
  using Handler = std::function<bool(std::span<const std::byte> payload)>;

  explicit SizedCutter(Handler handle) : handle_(std::move(handle)) {}

  void feed(std::span<const std::byte> block, bool starts_slice) override;
  void interrupt(std::optional<Gap> gap) override;
  void finish() override;

 private:
  Handler handle_;
  std::vector<std::byte> pending_;
  bool is_skipping_ = false;
};

}  // namespace npuprof
