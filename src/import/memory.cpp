#include <algorithm>
#include <map>

#include "base/strings.h"
#include "import/readers.h"

namespace npuprof {
namespace {

constexpr size_t kMostNames = 10;

// A column of sizes, whose heading ends in the unit.
class Sizes {
 public:
  Sizes(const Rows& rows, const std::string& heading) : rows_(rows) {
    for (const char* unit : {"(B)", "(KB)", "(MB)"}) {
      column_ = rows.find({heading + unit});
      if (column_ != Rows::kNoColumn) break;
      bytes_per_unit_ *= 1024;
    }
  }
  std::optional<double> bytes() const {
    const std::optional<double> size = rows_.number(column_);
    if (!size) rows_.note_unreadable(column_);
    return size && *size >= 0 ? std::optional(*size * bytes_per_unit_) : std::nullopt;
  }

 private:
  const Rows& rows_;
  size_t column_ = Rows::kNoColumn;
  double bytes_per_unit_ = 1;
};

std::vector<NamedBytes> largest(const std::map<std::string, double>& bytes_by_name) {
  std::vector<NamedBytes> all;
  for (const auto& [name, bytes] : bytes_by_name) {
    if (bytes > 0) all.push_back({valid_utf8(name), bytes});
  }
  std::ranges::stable_sort(all, std::greater(), &NamedBytes::bytes);
  all.resize(std::min(all.size(), kMostNames));
  return all;
}

class MemoryReader {
 public:
  MemoryReader(const TableFinder& find, const Trace& trace) : find_(find), trace_(trace) {}

  MemoryUse read() && {
    find_("memory_record", [&](Rows& rows) { read_totals(rows, "Component", "Total Reserved"); });
    if (use_.of_process.empty()) {
      find_("npu_mem", [&](Rows& rows) { read_totals(rows, "event", "memory"); });
    }
    for (Column<Reading>* series : {&use_.allocated, &use_.reserved, &use_.of_process}) {
      std::ranges::stable_sort(*series, {}, &Reading::time_ns);
      std::erase_if(*series, [&](const Reading& each) {
        return trace_.window && !trace_.window->contains(each.time_ns);
      });
    }
    const Column<Reading>& series = use_.allocated.empty() ? use_.of_process : use_.allocated;
    if (series.empty()) return {};
    use_.peak = std::ranges::max(series, {}, &Reading::value);
    find_("operator_memory", [&](Rows& rows) { read_holders(rows); });
    find_("npu_module_mem", [&](Rows& rows) { read_modules(rows); });
    return std::move(use_);
  }

 private:
  bool is_of_device(const Rows& rows, size_t column) const {
    return as_id(rows.number(column)).value_or(trace_.device) == trace_.device;
  }

  // Where the framework and the graph engine both allocate, a component such as "PTA+GE" has the
  // sum.
  void read_totals(Rows& rows, std::string_view owner_heading,
                   const std::string& reserved_heading) {
    const size_t owner = rows.require({owner_heading});
    const size_t time = rows.require({"Timestamp(us)"});
    const size_t device = rows.find({"Device_id"});
    const Sizes allocated(rows, "Total Allocated");
    const Sizes reserved(rows, reserved_heading);
    bool has_sums = false;
    while (rows.next()) {
      const auto time_ns = rows.moment(time);
      const auto reserved_bytes = reserved.bytes(), allocated_bytes = allocated.bytes();
      if (!time_ns || !reserved_bytes || !is_of_device(rows, device)) continue;
      const std::string_view name = rows.text(owner);
      if (name == "APP") use_.of_process.push_back({*time_ns, *reserved_bytes});
      const bool is_sum = name.find('+') != std::string_view::npos;
      if (is_sum && !std::exchange(has_sums, true)) use_.allocated = use_.reserved = {};
      if (name == "APP" || name == "WORKSPACE" || is_sum != has_sums || !allocated_bytes) continue;
      use_.allocated.push_back({*time_ns, *allocated_bytes});
      use_.reserved.push_back({*time_ns, *reserved_bytes});
    }
  }

  void read_holders(Rows& rows) {
    const size_t name = rows.require({"Name"});
    const size_t from = rows.require({"Allocation Time(us)"});
    const size_t until = rows.find({"Release Time(us)"});
    const size_t duration = rows.find({"Duration(us)"});
    const size_t device = rows.find({"Device_id"});
    const Sizes size(rows, "Size");
    // The tables round one moment differently.
    const int64_t peak_ns = use_.peak->time_ns + 300;
    std::map<std::string, double> held;
    while (rows.next()) {
      const auto from_ns = rows.moment(from);
      if (!from_ns || *from_ns > peak_ns || !is_of_device(rows, device)) continue;
      const auto held_ns = rows.nanoseconds(duration);
      const int64_t until_ns =
          rows.moment(until).value_or(held_ns ? *from_ns + *held_ns : INT64_MAX);
      if (until_ns > peak_ns) held[std::string(rows.text(name))] += size.bytes().value_or(0);
    }
    use_.holders = largest(held);
  }

  void read_modules(Rows& rows) {
    const size_t name = rows.require({"Component"});
    const size_t time = rows.require({"Timestamp(us)"});
    const size_t device = rows.find({"Device_id"});
    const Sizes size(rows, "Total Reserved");
    std::map<std::string, int64_t> distances;
    std::map<std::string, double> nearest;
    while (rows.next()) {
      const auto time_ns = rows.moment(time);
      if (!time_ns || size.bytes().value_or(0) == 0 || !is_of_device(rows, device)) continue;
      const int64_t distance_ns = std::abs(*time_ns - use_.peak->time_ns);
      const auto entry = distances.try_emplace(std::string(rows.text(name)), distance_ns).first;
      if (distance_ns > entry->second) continue;
      entry->second = distance_ns;
      nearest[entry->first] = *size.bytes();
    }
    use_.modules = largest(nearest);
  }

  const TableFinder& find_;
  const Trace& trace_;
  MemoryUse use_;
};

}  // namespace

MemoryUse read_memory(const TableFinder& find, const Trace& trace) {
  return MemoryReader(find, trace).read();
}

}  // namespace npuprof
