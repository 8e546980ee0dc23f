#include "simulate/mindspore_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout/tlv.h"
#include "simulate/slice_writer.h"

#include "simulate/rounding.h"

namespace npuprof::simulate {
namespace {

using mindspore::MemoryRecord;
using mindspore::RangeRecord;
using mindspore::ShapeRecord;

constexpr size_t kFlushBytes = size_t{1} << 18;
constexpr uint64_t kPoolAddress = 0x12C1'0000'0000;
constexpr uint64_t kPoolGrowthBytes = uint64_t{1} << 30;
constexpr uint64_t kAlignmentBytes = 512;
constexpr uint64_t kMindSporeStream = 0xAAAA'D5E1'2340;

template <class Names>
uint16_t index_of(const Names& names, std::string_view name) {
  return static_cast<uint16_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

struct RangeTexts {
  std::string_view name = {}, full_name = {}, module = {}, event = {}, custom_info = {};
};

std::string encode(const RangeRecord& record, const RangeTexts& texts) {
  std::string bytes(bytes_of(record));
  append_tlv(bytes, RangeRecord::kName, texts.name);
  append_tlv(bytes, RangeRecord::kFullName, texts.full_name);
  if (!texts.custom_info.empty()) append_tlv(bytes, RangeRecord::kCustomInfo, texts.custom_info);
  append_tlv(bytes, RangeRecord::kModule, texts.module);
  append_tlv(bytes, RangeRecord::kEvent, texts.event);
  return bytes;
}

// "Default/network/MatMul-op3" gives "MatMul".
std::string_view brief_name(std::string_view name) {
  const size_t slash = name.rfind('/');
  if (slash == std::string_view::npos) return name;
  return name.substr(slash + 1, name.rfind("-op") - slash - 1);
}

}  // namespace

MindSporeFiles::MindSporeFiles(const Machine& machine, std::filesystem::path folder)
    : machine_(machine), folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  append(fmt::format(mindspore::kPoolFile, machine.rank()),
         "Timestamp(ns),Total Allocated(Byte),Total Reserved(Byte),Total Active(Byte)\n");
}

RangeRecord MindSporeFiles::range(uint32_t thread, Span span) const {
  return {.thread = thread,
          .flow = RangeRecord::kNoFlow,
          .step = step_,
          .start_ticks = machine_.host_ticks(span.start_ns),
          .end_ticks = machine_.host_ticks(span.end_ns),
          .process = static_cast<int32_t>(thread),  // As MindSpore does.
          .level = -1};
}

void MindSporeFiles::activity(uint32_t thread, Span span, const Activity& activity) {
  RangeRecord record = range(thread, span);
  record.flow = activity.flow;
  record.module = index_of(mindspore::kModuleNames, activity.module);
  record.event = index_of(mindspore::kEventNames, activity.event);
  append_record(mindspore::kRangeFile, RangeRecord::kType,
                encode(record, {.name = brief_name(activity.name), .full_name = activity.name}));
}

void MindSporeFiles::stage(Span span, std::string_view name) {
  RangeRecord record = range(machine_.pid(), span);
  record.is_stage = 1;
  record.stage = index_of(mindspore::kStageNames, name);
  append_record(mindspore::kRangeFile, RangeRecord::kType, encode(record, {}));
}

void MindSporeFiles::in_own_words(uint32_t thread, Span span, const Activity& activity,
                                  std::string_view custom_info) {
  RangeRecord record = range(thread, span);
  record.has_own_words = 1;
  append_record(mindspore::kRangeFile, RangeRecord::kType,
                encode(record, {activity.name, "", activity.module, activity.event, custom_info}));
}

void MindSporeFiles::python_frame(Span span, std::string_view name) {
  RangeRecord record = range(machine_.pid(), span);
  record.flow = 0;
  record.step = 0;
  record.process = 0;
  record.is_python_frame = 1;
  append_tlv(python_frames_, RangeRecord::kType, encode(record, {.name = name}));
}

void MindSporeFiles::shapes(std::string_view name, std::string_view shapes,
                            std::string_view types) {
  std::string bytes;
  append_tlv(bytes, ShapeRecord::kName, name);
  append_tlv(bytes, ShapeRecord::kInputShapes, shapes);
  append_tlv(bytes, ShapeRecord::kInputTypes, types);
  append_record(mindspore::kShapeFile, ShapeRecord::kType, bytes);
}

void MindSporeFiles::cpu_operator(uint32_t thread, Span span, const std::string& name) {
  cpu_operators_[name] +=
      fmt::format("{},{:g},{} ", machine_.wall_ns(span.start_ns),
                  static_cast<double>(span.end_ns - span.start_ns) / 1e6, thread);
}

uint64_t MindSporeFiles::allocate(int64_t ns, uint64_t bytes, std::string_view owner) {
  bytes = round_up(bytes, kAlignmentBytes);
  uint64_t address = kPoolAddress + carved_bytes_;
  if (const auto block = free_blocks_.lower_bound(bytes);
      block != free_blocks_.end() && block->first == bytes) {
    address = block->second;
    free_blocks_.erase(block);
  } else {
    carved_bytes_ += bytes;
  }
  block_bytes_[address] = bytes;
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  report_memory(ns, address, bytes, owner);
  return address;
}

void MindSporeFiles::release(int64_t ns, uint64_t address) {
  const uint64_t bytes = block_bytes_.at(address);
  free_blocks_.emplace(bytes, address);
  used_bytes_ -= bytes;
  report_memory(ns, address, MemoryRecord::kRelease, "");
}

void MindSporeFiles::report_memory(int64_t ns, uint64_t address, uint64_t bytes,
                                   std::string_view owner) {
  const uint64_t reserved_bytes = round_up(carved_bytes_, kPoolGrowthBytes);
  std::string record(bytes_of(MemoryRecord{.device = machine_.device(),
                                           .thread = machine_.pid(),
                                           .process = machine_.pid(),
                                           .wall_ns = static_cast<uint64_t>(machine_.wall_ns(ns)),
                                           .address = address,
                                           .bytes = bytes,
                                           .used_bytes = used_bytes_,
                                           .peak_bytes = peak_bytes_,
                                           .reserved_bytes = reserved_bytes,
                                           .stream_pointer = kMindSporeStream}));
  append_tlv(record, MemoryRecord::kOwner, owner);
  append_record(mindspore::kMemoryFile, MemoryRecord::kType, record);
  append(fmt::format(mindspore::kPoolFile, machine_.rank()),
         fmt::format("{0},{1},{2},{1}\n", machine_.wall_ns(ns), used_bytes_, reserved_bytes));
}

void MindSporeFiles::append_record(std::string_view file, uint16_t type, std::string_view record) {
  std::string bytes;
  append_tlv(bytes, type, record);
  append(std::string(file), bytes);
}

void MindSporeFiles::append(const std::string& file, std::string_view bytes) {
  std::string& pending = pending_[file];
  pending += bytes;
  if (pending.size() < kFlushBytes) return;
  append_to_file(folder_ / file, pending);
  pending.clear();
}

void MindSporeFiles::finish() {
  append(std::string(mindspore::kRangeFile), python_frames_);
  for (const auto& [name, runs] : cpu_operators_) {
    append(fmt::format(mindspore::kCpuOperatorFile, machine_.rank()),
           fmt::format("{};HostCpuOps;{}\n", name, runs));
  }
  for (const auto& [file, pending] : pending_) append_to_file(folder_ / file, pending);
}

}  // namespace npuprof::simulate
