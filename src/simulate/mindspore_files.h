// The files of one rank's FRAMEWORK folder, as MindSpore encodes them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "layout/mindspore_records.h"
#include "simulate/machine.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

class MindSporeFiles {
 public:
  // A runtime range. The module and event are names from the format's lists.
  struct Activity {
    std::string_view module, event, name;
    uint64_t flow = mindspore::RangeRecord::kNoFlow;
  };

  MindSporeFiles(const Machine& machine, std::filesystem::path folder);

  void set_step(uint32_t step) { step_ = step; }
  void activity(uint32_t thread, Span span, const Activity& activity);
  void stage(Span span, std::string_view name);
  void in_own_words(uint32_t thread, Span span, const Activity& activity,
                    std::string_view custom_info = "");
  void python_frame(Span span, std::string_view name);
  void shapes(std::string_view name, std::string_view shapes, std::string_view types);
  void cpu_operator(uint32_t thread, Span span, const std::string& name);

  // A pool that hands a released block to the next request of its size.
  uint64_t allocate(int64_t ns, uint64_t bytes, std::string_view owner);
  void release(int64_t ns, uint64_t address);

  void finish();

 private:
  mindspore::RangeRecord range(uint32_t thread, Span span) const;
  void report_memory(int64_t ns, uint64_t address, uint64_t bytes, std::string_view owner);
  void append(const std::string& file, std::string_view bytes);
  void append_record(std::string_view file, uint16_t type, std::string_view record);

  const Machine& machine_;
  std::filesystem::path folder_;
  uint32_t step_ = 0;
  std::map<std::string, std::string> pending_;        // By file.
  std::map<std::string, std::string> cpu_operators_;  // The runs of each.
  std::string python_frames_;                         // The tracer keeps them until it stops.
  absl::flat_hash_map<uint64_t, uint64_t> block_bytes_;
  std::multimap<uint64_t, uint64_t> free_blocks_;  // Addresses, by size.
  uint64_t used_bytes_ = 0, peak_bytes_ = 0, carved_bytes_ = 0;
};

}  // namespace npuprof::simulate
