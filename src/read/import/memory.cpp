#include <utility>

#include "read/import/readers.h"
#include "read/input/memory_tally.h"

namespace npuprof::inline read {
namespace {

// A column of sizes, whose heading ends in the unit.
class Sizes {
 public:
  Sizes(const Rows& rows, const std::string& heading) : rows_(rows) {
    for (const char* unit : {"(B)", "(KB)", "(MB)"}) {
      column_ = rows.find({heading + unit});
      if (column_ != Rows::kNoColumn) break;
      bytes_per_unit_ *= 1024;
    }
    // In MindSpore's memory_record, which has no streams, a megabyte is 1,000 kilobytes.
    if (rows.find({"Total Active(MB)"}) != Rows::kNoColumn &&
        rows.find({"Stream Ptr"}) == Rows::kNoColumn) {
      bytes_per_unit_ = 1000 * 1024;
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

class MemoryReader {
 public:
  MemoryReader(const TableFinder& find, const Trace& trace)
      : find_(find), trace_(trace), tally_(trace) {}

  MemoryUse read() && {
    find_("memory_record", [&](Rows& rows) { read_totals(rows, "Component", "Total Reserved"); });
    if (!tally_.has_process_samples()) {
      find_("npu_mem", [&](Rows& rows) { read_totals(rows, "event", "memory"); });
    }
    if (!tally_.find_peak()) return {};
    find_("operator_memory", [&](Rows& rows) { read_holders(rows); });
    find_("npu_module_mem", [&](Rows& rows) { read_modules(rows); });
    return std::move(tally_).finish();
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
      if (name == "APP") tally_.add_process_sample(*time_ns, *reserved_bytes);
      const bool is_sum = name.find('+') != std::string_view::npos;
      if (is_sum && !std::exchange(has_sums, true)) tally_.drop_totals();
      if (name == "APP" || name == "WORKSPACE" || is_sum != has_sums || !allocated_bytes) continue;
      tally_.add_totals(*time_ns, *allocated_bytes, *reserved_bytes);
    }
  }

  void read_holders(Rows& rows) {
    const size_t name = rows.require({"Name"});
    const size_t from = rows.require({"Allocation Time(us)"});
    const size_t until = rows.find({"Release Time(us)"});
    const size_t duration = rows.find({"Duration(us)"});
    const size_t device = rows.find({"Device_id"});
    const Sizes size(rows, "Size");
    while (rows.next()) {
      const auto from_ns = rows.moment(from);
      if (!from_ns || !is_of_device(rows, device)) continue;
      const auto held_ns = rows.nanoseconds(duration);
      std::optional<int64_t> until_ns = rows.moment(until);
      if (!until_ns && held_ns) until_ns = *from_ns + *held_ns;
      // The graph engine's table gives no duration to a block that was never released.
      if (held_ns == 0) until_ns.reset();
      tally_.add_block(rows.text(name), *from_ns, until_ns, size.bytes().value_or(0));
    }
  }

  void read_modules(Rows& rows) {
    const size_t name = rows.require({"Component"});
    const size_t time = rows.require({"Timestamp(us)"});
    const size_t device = rows.find({"Device_id"});
    const Sizes size(rows, "Total Reserved");
    while (rows.next()) {
      const auto time_ns = rows.moment(time);
      if (!time_ns || !is_of_device(rows, device)) continue;
      tally_.add_module_sample(rows.text(name), *time_ns, size.bytes().value_or(0));
    }
  }

  const TableFinder& find_;
  const Trace& trace_;
  MemoryTally tally_;
};

}  // namespace

MemoryUse read_memory(const TableFinder& find, const Trace& trace) {
  return MemoryReader(find, trace).read();
}

}  // namespace npuprof::inline read
