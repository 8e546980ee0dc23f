// Works out a device's memory use, and who held most at its peak. Raw data and exports feed it
// alike: first the totals, then `find_peak`, and then the blocks and modules.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline read {

class MemoryTally {
 public:
  explicit MemoryTally(const Trace& trace);

  void add_totals(int64_t time_ns, double allocated_bytes, double reserved_bytes);
  void drop_totals() { use_.allocated = use_.reserved = {}; }
  void add_process_sample(int64_t time_ns, double bytes);
  bool has_process_samples() const { return !use_.of_process.empty(); }

  // False if there is no sample, and so nothing more to add.
  bool find_peak();
  // `until_ns` is absent for a block that was never released.
  void add_block(std::string_view holder, int64_t from_ns, std::optional<int64_t> until_ns,
                 double bytes);
  void add_module_sample(std::string_view module, int64_t time_ns, double bytes);

  MemoryUse finish() &&;

 private:
  std::optional<Interval> window_;
  // From the second step to the last. The first builds up state, and the last releases after the
  // end.
  Interval steady_{};
  MemoryUse use_;
  int64_t peak_ns_ = 0;
  std::map<std::string, double> held_, unreleased_, of_modules_;
  std::map<std::string, int64_t, std::less<>> distances_ns_;  // Of each module's nearest sample.
};

}  // namespace npuprof::inline read
