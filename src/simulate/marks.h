// The marks and ranges that a simulated program sets itself. Not for a pass that only runs.
#pragma once

#include <cstdint>
#include <string_view>

#include "simulate/rank.h"

namespace npuprof::simulate {

// An mstx range, on the host and on the compute stream.
struct OpenRange {
  uint64_t id;
  int64_t start_ns;
};
OpenRange start_range(Rank& rank);
void end_range(Rank& rank, const OpenRange& range, std::string_view domain,
               std::string_view message);

// An mstx mark, on the host and on the compute stream.
void set_mark(Rank& rank, std::string_view domain, std::string_view message);

// A range of the older msproftx interface, which is on the host alone.
void push_and_pop(Rank& rank, Span span, std::string_view message);

}  // namespace npuprof::simulate
