// Writes one rank's records, as the collector would. Times are true nanoseconds (see Machine).
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "layout/device_records.h"
#include "layout/host_records.h"
#include "simulate/machine.h"
#include "simulate/slice_writer.h"

namespace npuprof::simulate {

// A type of call, task or record, as the capture's dictionary has it.
struct RecordType {
  uint16_t level;
  uint32_t number;
  std::string_view name;
};

struct Span {
  int64_t start_ns, end_ns;
};

// Padding and unused fields are zero too, so that a seed decides every byte.
template <class Record>
Record zeroed() {
  Record record;
  std::memset(static_cast<void*>(&record), 0, sizeof record);
  return record;
}

template <class Record>
std::string_view bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

class Recorder {
 public:
  Recorder(const Machine& machine, const std::filesystem::path& folder);

  const Machine& machine() const { return machine_; }
  const Job& job() const { return machine_.job(); }
  const Chip& chip() const { return machine_.chip(); }
  // While a model loads, records go to files that the collector never drops for space.
  void keep_records(bool keeps) { keeps_records_ = keeps; }

  // While it is paused, the host's calls and their records are dropped.
  void pause(bool is_paused) { is_paused_ = is_paused; }

  uint64_t hash(std::string_view text);
  // An API of the ACL level, numbered within its family as it is first used.
  RecordType acl_api(uint32_t family, std::string_view name);

  void call(const RecordType& type, Span span, uint64_t item = 0);
  // One of the two events that bracket a call at the model level.
  void event(const RecordType& type, int64_t ns, uint32_t model, uint32_t request);
  // The type's name is the file's.
  template <class Payload>
  void compact(const RecordType& type, int64_t ns, const Payload& payload) {
    info("compact.", type, ns, bytes_of(payload), 64);
  }
  template <class Payload>
  void additional(const RecordType& type, int64_t ns, const Payload& payload) {
    info("additional.", type, ns, bytes_of(payload), 256);
  }
  void variable(const RecordType& type, int64_t ns, std::string_view payload);
  uint32_t number_of(const RecordType& type);

  // HWTS numbers the records of each file, so that a loss shows.
  uint32_t next_number(std::string_view stem) { return record_numbers_[std::string(stem)]++; }
  // The 950 numbers the tasks of all streams in one series, and those of the AI CPU in another.
  uint32_t assign_wide_id(TaskIds ids) { return wide_ids_[join_id(ids)] = next_wide_id_++; }
  void assign_driven_id(TaskIds ids) { wide_ids_[join_id(ids)] = next_driven_id_++; }
  uint32_t wide_id(TaskIds ids) const { return wide_ids_.at(join_id(ids)); }
  // A task's id for a field of 32 bits, and both ids for two fields of 16.
  uint32_t task_field(TaskIds ids) const { return chip().has_wide_ids() ? wide_id(ids) : ids.task; }
  TaskIds id_fields(TaskIds ids) const {
    return chip().has_wide_ids() ? split_id(wide_id(ids)) : ids;
  }
  SchedulerRecord scheduler_record(SchedulerRecord::Tag tag, int64_t ns) const;
  template <class Record>
  void on_device(std::string_view stem, const Record& record) {
    device_source(stem).append(bytes_of(record));
  }
  SliceWriter& host_source(std::string_view stem);
  SliceWriter& host_samples(std::string_view stem);  // Their files have no lifetime.
  SliceWriter& device_source(std::string_view stem);

  void finish(int64_t end_ns);

 private:
  void info(std::string_view form, const RecordType& type, int64_t ns, std::string_view payload,
            size_t record_bytes);
  SliceWriter& kept_source(std::string_view stem);

  Machine machine_;
  std::filesystem::path capture_, host_data_, device_data_;
  bool keeps_records_ = false, is_paused_ = false;
  absl::flat_hash_map<std::string, SliceWriter> sources_;
  absl::flat_hash_map<std::string, uint64_t> hashes_;
  absl::flat_hash_map<std::string, uint32_t> acl_numbers_, record_numbers_;
  absl::flat_hash_set<std::pair<uint16_t, uint32_t>> named_types_;
  absl::flat_hash_map<uint32_t, uint32_t> wide_ids_;
  uint32_t next_wide_id_ = 0, next_driven_id_ = 1U << 31;
};

}  // namespace npuprof::simulate
