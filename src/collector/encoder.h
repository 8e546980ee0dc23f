// Turns the buffers' entries into a capture's records, on the writer's thread.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>

#include "collector/buffers.h"
#include "collector/names.h"
#include "collector/streams.h"
#include "layout/mark_records.h"

namespace npuprof::collector {

// By MsprofReporterModuleId.
inline constexpr auto kReporterNames = std::to_array<std::string_view>(
    {"DATA_PREPROCESS", "HCCL", "AclModule", "Framework", "runtime", "Msprof"});

AdditionalRecord<MarkInfo> mark_record(const MarkInfo& info);

class Encoder {
 public:
  explicit Encoder(Streams& streams);

  void take(uint32_t thread, EntryHeader header, std::string_view bytes);
  // After each pass over the buffers.
  void end_round();
  void add_new_names();
  // The ranges under way, as if they ended now.
  Stream open_ranges();
  size_t open_range_count() const { return open_.size(); }

 private:
  struct OpenRange {
    MarkEntry start;
    uint32_t thread;
    std::string message;
  };

  Stream& stream_of(EntryHeader header, std::string_view record);
  Stream& stream_of(const TaggedEntry& head);
  void start_range(uint32_t thread, std::string_view bytes);
  bool end_range(const RangeEndEntry& end);
  void add_mark(Stream& stream, MarkKind kind, uint32_t thread, const MarkEntry& start,
                uint64_t end_ticks, std::string_view message);
  void add_call(uint32_t thread, const CallEntry& call);

  Streams& streams_;
  Stream &marks_, &system_calls_, &thread_calls_;
  std::array<Stream*, 2> calls_;     // By is_aging.
  AdditionalRecord<MarkInfo> mark_;  // Used again for each: clearing one costs more than the rest.
  std::map<std::tuple<Entry, bool, uint16_t, uint32_t>, Stream*> by_type_;
  std::unordered_map<uint64_t, OpenRange> open_;
  // A range that another thread ends may be read end first, and its start only in the next round.
  std::vector<RangeEndEntry> early_ends_, earlier_ends_;
  std::array<size_t, Names::kDictionaries> dictionary_bytes_{};
};

}  // namespace npuprof::collector
