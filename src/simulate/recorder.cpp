#include "simulate/recorder.h"

#include <fmt/core.h>

#include <utility>

namespace npuprof::simulate {
namespace {

using Header = CompactRecord<char>;

// FNV-1a. Any hash would do, since the dictionary goes with the capture.
uint64_t hash_of(std::string_view text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  return hash;
}

}  // namespace

Recorder::Recorder(const Machine& machine, const std::filesystem::path& folder)
    : machine_(machine),
      capture_(folder / machine.capture_name()),
      host_data_(capture_ / "host" / "data"),
      device_data_(capture_ / fmt::format("device_{}", machine.device()) / "data") {
  std::filesystem::create_directories(host_data_);
  std::filesystem::create_directories(device_data_);
}

SliceWriter& Recorder::host_source(std::string_view stem) {
  const std::string name = fmt::format("{}aging.{}", keeps_records_ ? "un" : "", stem);
  const auto found = sources_.find(name);
  return found != sources_.end() ? found->second
                                 : sources_.try_emplace(name, host_data_ / name).first->second;
}

SliceWriter& Recorder::host_samples(std::string_view stem) {
  const std::string name(stem);
  const auto found = sources_.find(name);
  return found != sources_.end() ? found->second
                                 : sources_.try_emplace(name, host_data_ / name).first->second;
}

SliceWriter& Recorder::kept_source(std::string_view stem) {
  const bool kept = std::exchange(keeps_records_, true);
  SliceWriter& source = host_source(stem);
  keeps_records_ = kept;
  return source;
}

SliceWriter& Recorder::device_source(std::string_view stem) {
  const std::string name = fmt::format("{}.{}", stem, machine_.device());
  const auto found = sources_.find(name);
  return found != sources_.end() ? found->second
                                 : sources_.try_emplace(name, device_data_ / name).first->second;
}

uint64_t Recorder::hash(std::string_view text) {
  const auto [entry, is_new] = hashes_.try_emplace(std::string(text));
  if (is_new) {
    entry->second = hash_of(text);
    kept_source("additional.hash_dic").append(fmt::format("{}:{}\n", entry->second, text));
  }
  return entry->second;
}

uint32_t Recorder::number_of(const RecordType& type) {
  if (named_types_.emplace(type.level, type.number).second) {
    kept_source("additional.type_info_dic")
        .append(fmt::format("{}_{}:{}\n", type.level, type.number, type.name));
  }
  return type.number;
}

RecordType Recorder::acl_api(uint32_t family, std::string_view name) {
  const auto next = static_cast<uint32_t>(acl_numbers_.size() + 1);
  return {kAclLevel, acl_numbers_.try_emplace(std::string(name), family << 16 | next).first->second,
          name};
}

void Recorder::call(const RecordType& type, Span span, uint64_t item) {
  if (is_paused_) return;
  const ApiRecord record{kHostMagic,
                         type.level,
                         number_of(type),
                         machine_.launch_thread(),
                         0,
                         machine_.host_ticks(span.start_ns),
                         machine_.host_ticks(span.end_ns),
                         item};
  host_source("api_event.data").append(bytes_of(record));
}

void Recorder::event(const RecordType& type, int64_t ns, uint32_t model, uint32_t request) {
  const ApiRecord record{kHostMagic,
                         type.level,
                         number_of(type),
                         machine_.launch_thread(),
                         request,
                         machine_.host_ticks(ns),
                         ApiRecord::kEventMark,
                         model};
  host_source("api_event.data").append(bytes_of(record));
}

void Recorder::variable(const RecordType& type, int64_t ns, std::string_view payload) {
  const bool kept = std::exchange(keeps_records_, true);
  info("variable.", type, ns, payload, kInfoHeaderBytes + payload.size());
  keeps_records_ = kept;
}

void Recorder::info(std::string_view form, const RecordType& type, int64_t ns,
                    std::string_view payload, size_t record_bytes) {
  if (is_paused_) return;
  auto header = zeroed<Header>();
  header.magic = kHostMagic;
  header.level = type.level;
  header.type = number_of(type);
  header.thread = machine_.launch_thread();
  header.payload_bytes = static_cast<uint32_t>(payload.size());
  header.ticks = machine_.host_ticks(ns);
  std::string record(bytes_of(header).substr(0, kInfoHeaderBytes));
  record.append(payload).resize(record_bytes);
  host_source(fmt::format("{}{}", form, type.name)).append(record);
}

SchedulerRecord Recorder::scheduler_record(SchedulerRecord::Tag tag, int64_t ns) const {
  auto record = zeroed<SchedulerRecord>();
  record.mode = 1;
  record.tag = tag;
  record.bytes = sizeof record;
  record.ticks = machine_.device_ticks(ns);
  return record;
}

void Recorder::finish(int64_t end_ns) {
  for (auto& [name, source] : sources_) source.finish();
  machine_.write_metadata(capture_, end_ns);
}

}  // namespace npuprof::simulate
