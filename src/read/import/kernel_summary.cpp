#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "base/timings.h"
#include "model/profile.h"
#include "model/trace/names.h"
#include "read/import/readers.h"

namespace npuprof::inline read {
namespace {

// MindSpore puts the name of the launching range and a slash before a kernel's own name. A graph's
// kernel may have slashes itself, and is then named after that range.
std::string_view without_launch_range(std::string_view name) {
  const size_t event = std::min(name.find("KernelLaunch::"), name.find("LaunchTask::"));
  const size_t slash = name.rfind('/');
  if (event == std::string_view::npos || slash == std::string_view::npos || slash < event)
    return name;
  const std::string_view both = name.substr(name.find("::", event) + 2);
  const std::string_view half = both.substr(both.size() / 2 + 1);
  return both.starts_with(half) && both[half.size()] == '/' ? half : name.substr(slash + 1);
}

template <class Act>
Phrase fault_of(Act act) {
  try {
    act();
    return {};
  } catch (const InputError& error) {
    return error.message();
  }
}

class KernelReader {
 public:
  KernelReader(Rows& rows, TraceBuilder& builder) : rows_(rows), builder_(builder) {
    for (size_t column = 0; builder.wants(Detail::kContext) && column < rows.headings().size();
         ++column) {
      if (const auto pipe = pipe_of_counter(rows.headings()[column]))
        pipes_.emplace_back(column, *pipe);
    }
  }

  // Returns false if the row has no times.
  bool read_row() {
    const auto start_ns = rows_.moment(start_);
    const auto duration_ns = rows_.nanoseconds(duration_);
    if (!duration_ns) rows_.note_unreadable(duration_);
    if (!start_ns || !duration_ns) return false;
    const auto device = id(device_);
    if (device && !builder_.takes_device(*device)) return true;
    Work work{.start_ns = *start_ns,
              .end_ns = *start_ns + *duration_ns,
              .stream = id(stream_).value_or(0)};
    if (const auto step = id(step_)) {
      builder_.mark_device_step(std::to_string(*step), {work.start_ns, work.end_ns});
    }
    const std::string_view core = rows_.text(core_);
    const std::string_view name = without_launch_range(rows_.text(name_));
    if ((core == "COMMUNICATION" || core == "HCCL") && !serves_a_collective(name)) {
      // MindSpore puts the scope in front.
      builder_.add_collective(work, name.substr(name.rfind('/') + 1));
      return true;
    }
    for (const auto& [column, pipe] : pipes_)
      work.shares.note(pipe, rows_.number(column).value_or(0));
    if (cube_cycles_ != Rows::kNoColumn)
      builder_.note_cube_time(rows_.number(cube_cycles_).value_or(0),
                              rows_.number(cube_time_).value_or(0));
    work.kind = builder_.kind_row({name.empty() ? StringId::kNotAvailable : builder_.word(name),
                                   word(type_), word(core_), tensors(inputs_), tensors(outputs_),
                                   id(blocks_).value_or(0)});
    builder_.add_kernel(work);
    return true;
  }

 private:
  using TensorColumns = std::array<size_t, 3>;

  TensorColumns find_tensors(const std::string& side) const {
    return {rows_.find({side + " Shapes"}), rows_.find({side + " Data Types"}),
            rows_.find({side + " Formats"})};
  }
  std::optional<uint32_t> id(size_t column) const {
    if (column == Rows::kNoColumn) return std::nullopt;
    return as_id(rows_.number(column));
  }
  StringId word(size_t column) {
    const std::string_view text = rows_.text(column);
    return text.empty() || text == "N/A" ? StringId::kNotAvailable : builder_.word(text);
  }
  TensorList tensors(const TensorColumns& columns) {
    return {word(columns[0]), word(columns[1]), word(columns[2])};
  }

  Rows& rows_;
  TraceBuilder& builder_;
  size_t name_ = rows_.require({"Name", "Op Name"});
  size_t start_ = rows_.require({"Start Time(us)", "Task Start Time(us)"});
  size_t duration_ = rows_.require({"Duration(us)", "Task Duration(us)"});
  size_t type_ = rows_.find({"Type", "OP Type"});
  size_t core_ = rows_.find({"Accelerator Core", "Task Type"});
  size_t device_ = rows_.find({"Device_id"});
  size_t stream_ = rows_.find({"Stream ID"});
  size_t blocks_ = rows_.find({"Block Num", "Block Dim"});
  size_t step_ = rows_.find({"Step Id"});
  size_t cube_cycles_ = rows_.find({"aic_total_cycles", "total_cycles"});
  size_t cube_time_ = rows_.find({"aicore_time(us)"});
  TensorColumns inputs_ = find_tensors("Input"), outputs_ = find_tensors("Output");
  std::vector<std::pair<size_t, Pipe>> pipes_;
};

}  // namespace

void read_kernel_steps(Rows& rows, TraceBuilder& builder) {
  const size_t step = rows.find({"Step Id"});
  const size_t start = rows.require({"Start Time(us)", "Task Start Time(us)"});
  const size_t duration = rows.require({"Duration(us)", "Task Duration(us)"});
  while (step != Rows::kNoColumn && rows.next()) {
    const auto number = as_id(rows.number(step));
    const auto start_ns = rows.moment(start);
    if (!number || !start_ns) continue;
    builder.mark_device_step(
        std::to_string(*number),
        {*start_ns - kSameTimeNs, *start_ns + rows.nanoseconds(duration).value_or(0)});
  }
}

void read_iterations(Rows& rows, TraceBuilder& builder) {
  struct Marked {
    uint32_t index;
    Interval span;
  };
  const size_t index = rows.require({"Iteration ID"});
  const size_t end = rows.require({"Iteration End(us)", "Iteration End"});
  const size_t length = rows.require({"Iteration Time(us)"});
  const size_t device = rows.find({"Device_id"});
  const size_t model = rows.find({"Model ID"});
  std::map<uint32_t, std::vector<Marked>> by_model;
  while (rows.next()) {
    const auto number = as_id(rows.number(index));
    const auto end_ns = rows.moment(end);
    const auto length_ns = rows.nanoseconds(length);
    const auto on_device = as_id(rows.number(device));
    if (!number || !end_ns || !length_ns || (on_device && !builder.takes_device(*on_device)))
      continue;
    by_model[as_id(rows.number(model)).value_or(kNoModel)].push_back(
        {*number, {*end_ns - *length_ns, *end_ns}});
  }
  if (by_model.empty()) return;
  // As for raw data, this takes the steps that the program marked, or else the model with the most.
  const auto main = std::ranges::max_element(by_model, {}, [](const auto& entry) {
    return std::pair(entry.first == kNoModel, entry.second.size());
  });
  for (const Marked& each : main->second) {
    builder.mark_device_step(std::to_string(each.index), each.span);
  }
}

void read_kernel_summary(Rows& rows, TraceBuilder& builder) {
  const TimedPass pass("read the kernel summary");
  struct Part {
    TraceBuilder builder;
    uint64_t timeless = 0;
    Phrase fault, unreadable;  // Only the first of the two ends the table.
  };
  TraceBuilder::Start start = builder.start();
  uint64_t timeless = 0;
  Phrase unreadable;
  bool is_first = true;
  rows.read_in_parts([&](Rows& some) -> std::function<void()> {
    const auto part = std::make_shared<Part>(Part{TraceBuilder(start)});
    part->fault = fault_of([&] {
      KernelReader reader(some, part->builder);
      while (some.next()) part->timeless += reader.read_row() ? 0 : 1;
    });
    part->unreadable = fault_of([&] { some.require_readable(); });
    return [&, part] {
      builder.absorb(part->builder);
      // No other part is under way yet.
      if (std::exchange(is_first, false)) start = builder.start();
      if (!part->fault.empty()) throw InputError(part->fault);
      timeless += part->timeless;
      if (unreadable.empty()) unreadable = part->unreadable;
    };
  });
  if (!unreadable.empty()) throw InputError(unreadable);
  if (timeless > 0) {
    throw InputError(
        say("has {} without a readable start or duration", how_many(timeless, "{} rows")));
  }
}

}  // namespace npuprof::inline read
