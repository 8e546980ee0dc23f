// Collectors also hand over calls from before recording began. Exports leave those out, except
// while a model loads, since its kernels run later.
#pragma once

#include <cstdint>
#include <vector>

#include "model/profile.h"

namespace npuprof::inline model {

// A list of call rows. Calls are in time order, so it is a few early rows and then all the rest.
class CallSelection {
 public:
  static CallSelection all(const Calls& calls);
  static CallSelection ending_after(const Calls& calls, int64_t start_ns);
  static CallSelection starting_after(const Calls& calls, int64_t start_ns);

  size_t size() const { return early_.size() + (end_ - first_late_); }
  Row operator[](size_t index) const {
    return index < early_.size() ? early_[index]
                                 : static_cast<Row>(first_late_ + (index - early_.size()));
  }
  bool contains(Row call) const;

 private:
  CallSelection(const Calls& calls, int64_t start_ns, const Column<int64_t>& deciding_time);

  std::vector<Row> early_;
  Row first_late_, end_;
};

}  // namespace npuprof::inline model
