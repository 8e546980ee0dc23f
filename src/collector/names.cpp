#include "collector/names.h"

#include <algorithm>

#include "base/vendor_hash.h"
#include "collector/text.h"
#include "layout/mark_records.h"

namespace npuprof::collector {
namespace {

struct TypeName {
  uint16_t level;
  uint32_t type;
  std::string_view name;
};

// Modules report these without registering them.
constexpr auto kStandingTypes = std::to_array<TypeName>({
    {kNodeLevel, 0, "node_basic_info"},
    {kNodeLevel, 1, "tensor_info"},
    {kNodeLevel, 2, "fusion_op_info"},
    {kNodeLevel, 4, "context_id_info"},
    {kNodeLevel, 5, "launch"},
    {kNodeLevel, 6, "task_memory_info"},
    {kNodeLevel, 9, "node_attr_info"},
    {kNodeLevel, 11, "static_op_mem"},
    {kModelLevel, 0, "graph_id_map"},
    {kModelLevel, 7, "logic_stream_info"},
    {kModelLevel, 8, "model_exeom"},
    {kCommunicationLevel, 0x10001, "master"},
    {kCommunicationLevel, 0x10002, "slave"},
    {kMarkLevel, 0, "msproftx"},
});

}  // namespace

Names::Names() {
  for (const TypeName& each : kStandingTypes) name_type(each.level, each.type, each.name);
}

void Names::add_line(Dictionary dictionary, const std::string& key, std::string_view value) {
  std::string line = concat(key, ':', value);
  std::replace(line.begin(), line.end(), '\n', ' ');
  lines_[dictionary] += line + '\n';
}

uint64_t Names::hash(std::string_view text) {
  uint64_t hash = vendor_hash(text);
  const std::lock_guard lock(mutex_);
  // Of two texts with one hash, the later takes the next free number.
  for (;; ++hash) {
    const auto [entry, is_new] = texts_.try_emplace(hash, text);
    if (is_new) add_line(kHashes, concat(hash), text);
    if (entry->second == text) return hash;
  }
}

const char* Names::text_of(uint64_t hash) {
  const std::lock_guard lock(mutex_);
  const auto found = texts_.find(hash);
  return found == texts_.end() ? nullptr : found->second.c_str();
}

void Names::name_type(uint16_t level, uint32_t type, std::string_view name) {
  const std::lock_guard lock(mutex_);
  std::string& known = types_[{level, type}];
  if (known == name) return;
  known = name;
  add_line(kTypes, concat(level, '_', type), name);
}

std::string Names::type_name(uint16_t level, uint32_t type) {
  const std::lock_guard lock(mutex_);
  const auto found = types_.find({level, type});
  return found == types_.end() ? "" : found->second;
}

void Names::describe_format(uint16_t level, uint32_t type, std::string_view format) {
  const std::lock_guard lock(mutex_);
  add_line(kFormats, concat(level, '_', type), format);
}

std::string Names::lines_from(Dictionary dictionary, size_t offset) {
  const std::lock_guard lock(mutex_);
  return lines_[dictionary].substr(offset);
}

Names& names() {
  // Never destroyed: other threads may report while the process ends.
  static Names& instance = *new Names;
  return instance;
}

}  // namespace npuprof::collector
