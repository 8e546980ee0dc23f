#include "read/mindspore/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "read/capture/json_fields.h"

namespace npuprof::mindspore {
namespace {

using Element = simdjson::dom::element;

constexpr size_t kMaxOperations = 10'000;
constexpr int64_t kLargestCount = INT32_MAX;

std::optional<Element> field(Element object, std::string_view pointer) {
  Element value;
  if (object.at_pointer(pointer).get(value) != simdjson::SUCCESS || value.is_null()) return {};
  return value;
}

int64_t integer(std::optional<Element> element, std::string_view name, int64_t least = 0) {
  int64_t value = 0;
  if (!element || element->get(value) != simdjson::SUCCESS || value < least ||
      value > kLargestCount) {
    throw InputError(say("has a missing or impossible \"{}\"", name));
  }
  return value;
}

std::vector<int64_t> integers(std::optional<Element> list, std::string_view name) {
  std::vector<int64_t> values;
  if (!list) return values;
  simdjson::dom::array array;
  if (list->get(array) != simdjson::SUCCESS) {
    throw InputError(say("has a \"{}\" that is not a list", name));
  }
  for (const Element each : array) values.push_back(integer(each, name));
  return values;
}

// The entries of "op_info" in the order of their ids. Id -1 stands for the rest of the process.
std::vector<Element> operations_by_id(const JsonFields& fields) {
  simdjson::dom::array list;
  if (fields.root()["op_info"].get(list) != simdjson::SUCCESS) {
    throw InputError(say("has no list \"op_info\""));
  }
  std::vector<std::pair<int64_t, Element>> found;
  for (const Element each : list) {
    const int64_t id = integer(field(each, "/op_id"), "op_id", -1);
    if (id >= 0) found.emplace_back(id, each);
  }
  if (found.empty() || found.size() > kMaxOperations) {
    throw InputError(say("must have 1 to {} operations", kMaxOperations));
  }
  std::sort(found.begin(), found.end(), [](auto& a, auto& b) { return a.first < b.first; });
  std::vector<Element> ordered;
  for (const auto& [id, element] : found) {
    if (static_cast<size_t>(id) != ordered.size()) {
      throw InputError(say("does not number its operations 0, 1, 2 and so on"));
    }
    ordered.push_back(element);
  }
  return ordered;
}

PipelineOperation parse_operation(Element element) {
  PipelineOperation operation;
  std::string_view type;
  if (element["op_type"].get(type) != simdjson::SUCCESS)
    throw InputError(say("lacks an \"op_type\""));
  operation.type = type;
  operation.workers = integer(field(element, "/num_workers"), "num_workers");
  if (const auto length = field(element, "/metrics/output_queue/length")) {
    operation.queue_length = integer(length, "length", 1);
    operation.queue_sizes = integers(field(element, "/metrics/output_queue/size"), "size");
  }
  for (const int64_t child : integers(field(element, "/children"), "children")) {
    operation.children.push_back(static_cast<uint32_t>(child));
  }
  return operation;
}

void find_parents(std::vector<PipelineOperation>& operations) {
  constexpr const char* kCause = to_say("has operations that do not form a tree under operation 0");
  std::vector<uint32_t> reached = {0};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const uint32_t child : operations[reached[next]].children) {
      if (child == 0 || child >= operations.size() || operations[child].parent) {
        throw InputError(say(kCause));
      }
      operations[child].parent = reached[next];
      reached.push_back(child);
    }
  }
  if (reached.size() != operations.size()) throw InputError(say(kCause));
}

}  // namespace

Pipeline parse_pipeline(std::string_view json) {
  const JsonFields fields(json);
  Pipeline pipeline{integer(field(fields.root(), "/sampling_interval"), "sampling_interval")};
  for (const Element each : operations_by_id(fields)) {
    pipeline.operations.push_back(parse_operation(each));
  }
  find_parents(pipeline.operations);
  return pipeline;
}

std::vector<double> parse_cpu_use(std::string_view json) {
  const JsonFields fields(json);
  std::vector<double> averages;
  for (const Element each : operations_by_id(fields)) {
    const auto system = integers(field(each, "/metrics/sys_utilization"), "sys_utilization");
    const auto user = integers(field(each, "/metrics/user_utilization"), "user_utilization");
    const size_t count = std::min(system.size(), user.size());
    double sum = 0;
    for (size_t at = 0; at < count; ++at) sum += static_cast<double>(system[at] + user[at]);
    averages.push_back(count == 0 ? 0 : sum / static_cast<double>(count));
  }
  return averages;
}

// A line is: 0, a phase, the batch, its milliseconds and the time; or 1, the queue's length, the
// batch, the queue's size and the time.
bool BatchTrace::add_line(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  std::array<int64_t, 5> numbers{};
  if (words.size() < numbers.size()) return false;
  for (size_t at = 0; at < numbers.size(); ++at) {
    const auto number = parse_number<int64_t>(words[at]);
    if (!number || *number < 0) return false;
    numbers[at] = *number;
  }
  const auto [kind, phase, batch, value, time_ms] = numbers;
  const auto add = [](Total& total, int64_t ms) {
    total.ms += static_cast<double>(ms);
    ++total.count;
  };
  if (batch < 2) {  // The first one includes the pipeline's start.
    previous_ms_ = time_ms;
  } else if (kind == 0) {
    if (phase > kBatch) return false;
    add(totals_[static_cast<size_t>(phase)], value);
  } else if (kind == 1 && !is_of_device_queue_) {
    add(totals_[kBatch], time_ms - previous_ms_);
    previous_ms_ = time_ms;
  }
  return true;
}

std::optional<double> BatchTrace::average_ms(Phase phase) const {
  const Total& total = totals_[phase];
  if (total.count == 0) return std::nullopt;
  return total.ms / static_cast<double>(total.count);
}

}  // namespace npuprof::mindspore
