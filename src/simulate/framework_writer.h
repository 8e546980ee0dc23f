// Writes what a framework records beside one rank's capture. It is told of the rank's work as the
// host reaches it, and may spend host time of its own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "simulate/recorder.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

class Rank;

class FrameworkWriter {
 public:
  FrameworkWriter() = default;
  FrameworkWriter(const FrameworkWriter&) = delete;
  FrameworkWriter& operator=(const FrameworkWriter&) = delete;
  virtual ~FrameworkWriter() = default;

  // Steps count from 1. One begins before its data is loaded, and ends once the device is idle.
  virtual void begin_step(uint32_t step) = 0;
  virtual void end_step(uint32_t step) = 0;
  // These two bracket each launch; they are not called in a pass that only runs a graph. A kernel's
  // scope tells forward, "gradients/" and "optimizer/" apart.
  virtual void begin_operator(const Kernel& kernel) = 0;
  virtual void begin_operator(const Collective& collective) = 0;
  virtual void end_operator() = 0;
  // The program spent that time in a call that set a mark, or inside a range of its own.
  virtual void note_mark(Span /*call*/, bool /*is_range*/) {}
  // It spent that time copying a batch to the device.
  virtual void note_copy(Span /*call*/) {}
  virtual void note_stall(Span /*stall*/) {}
  virtual void finish(int64_t end_ns) = 0;
};

// `folder` is the *_ascend_pt or *_ascend_ms folder.
std::unique_ptr<FrameworkWriter> make_torch_writer(Rank& rank, const std::filesystem::path& folder);
std::unique_ptr<FrameworkWriter> make_mindspore_writer(Rank& rank,
                                                       const std::filesystem::path& folder);

}  // namespace npuprof::simulate
