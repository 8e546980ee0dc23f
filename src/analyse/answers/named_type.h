// A type of kernel or collective as a user names it in an option: in any letter case, and for a
// kernel also by its own name.
#pragma once

#include <absl/strings/match.h>

#include <string>
#include <vector>

#include "model/trace/trace.h"

namespace npuprof::inline analyse {

class NamedType {
 public:
  NamedType(const Trace& trace, std::string name) : trace_(trace), name_(std::move(name)) {
    has_kind_.reserve(trace.kinds.size());
    for (const KernelKind& kind : trace.kinds)
      has_kind_.push_back(is_named(kind.type) || is_named(kind.name));
  }

  bool has(const Work& kernel) const { return has_kind_[kernel.kind]; }
  bool has(const CollectiveRun& run) const { return is_named(run.type); }

 private:
  bool is_named(StringId id) const {
    const std::string_view text = trace_.strings.view(id);
    return absl::EqualsIgnoreCase({text.data(), text.size()}, name_);
  }

  const Trace& trace_;
  std::string name_;
  std::vector<bool> has_kind_;  // Indexed like Trace::kinds.
};

}  // namespace npuprof::inline analyse
