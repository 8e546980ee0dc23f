// What the answers' documents and JSON have in common.
#pragma once

#include <algorithm>
#include <span>
#include "base/amounts.h"
#include "model/trace/trace.h"
#include "write/json_text.h"
#include "write/page/document.h"

namespace npuprof::inline app {

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

inline Grid split_grid(const std::string& first_heading) {
  return {{first_heading, ">Time", ">Computing", ">Exposed communication", ">Idle"}};
}

// The bar's length is the split's total time as a share of `longest_ns`.
inline GridRow split_row(std::string label, const TimeSplit& split, int64_t longest_ns) {
  GridRow row{{std::move(label), show_time(split.total_ns())}};
  for (const int64_t ns : {split.computing_ns, split.exposed_ns, split.idle_ns}) {
    row.cells.push_back(fmt::format("{} {:>7}", show_time(ns),
                                    '(' + show_share(share_of(ns, split.total_ns())) + ')'));
    row.bar.push_back(share_of(ns, longest_ns));
  }
  return row;
}

inline StackChart split_chart() { return {{"Computing", "Exposed communication", "Idle"}}; }

inline void add_stack(std::string label, const TimeSplit& split, StackChart& chart) {
  chart.labels.push_back(std::move(label));
  chart.stacks_ns.push_back({static_cast<double>(split.computing_ns),
                             static_cast<double>(split.exposed_ns),
                             static_cast<double>(split.idle_ns)});
}

inline JsonMembers with_split(JsonMembers members, const TimeSplit& split) {
  members.insert(members.end(), {{"computing_us", json_microseconds(split.computing_ns)},
                                 {"exposed_communication_us", json_microseconds(split.exposed_ns)},
                                 {"idle_us", json_microseconds(split.idle_ns)},
                                 {"communication_us", json_microseconds(split.communication_ns)}});
  return members;
}

inline JsonMembers with_span(JsonMembers members, Interval span) {
  members.insert(members.end(), {{"start_ns", json_integer(span.start_ns)},
                                 {"duration_us", json_microseconds(span.end_ns - span.start_ns)}});
  return members;
}

// A name from a capture, cut so that a document stays small. An empty one is null.
inline std::string json_name(std::string_view name) {
  return name.empty() ? "null" : json_string(fmt::format("{:.300}", name));
}

}  // namespace npuprof::inline app
