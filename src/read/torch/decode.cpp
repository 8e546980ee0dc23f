#include "read/torch/decode.h"

#include <fmt/core.h>
#include <tbb/parallel_invoke.h>

#include <array>
#include <atomic>
#include <cstddef>

#include "base/distinct.h"
#include "base/error.h"
#include "base/say.h"
#include "base/sort.h"
#include "layout/tlv.h"
#include "layout/torch_records.h"
#include "read/capture/folders.h"
#include "read/framework/record_reader.h"
#include "read/torch/pairing.h"

namespace npuprof::torch {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLargestNumber = int64_t{1} << 60;  // Two of them can be added.
constexpr size_t kMaxFields = 32, kMaxRecordedStackBytes = 16 << 20;

// By type. One that is absent has no address.
using Fields = std::array<std::string_view, OperatorRecord::kFlops + 1>;

// Sound only if the fields fill the record exactly.
template <class Record>
bool parse(std::string_view bytes, Record& record, Fields& fields) {
  if (bytes.size() < sizeof(Record)) return false;
  record = load<Record>(reinterpret_cast<const std::byte*>(bytes.data()));
  bytes.remove_prefix(sizeof(Record));
  for (size_t count = 0; count < kMaxFields; ++count) {
    const std::optional<Tlv> field = take_tlv(bytes);
    if (!field) break;
    if (field->type < fields.size()) fields[field->type] = field->value;
  }
  return bytes.empty();
}

bool is_amount(int64_t value) { return value >= -kLargestNumber && value <= kLargestNumber; }

struct File {
  std::string_view stem, holds, effect;
  fs::path path = {};  // Empty if there is none.
  RecordCounts reading = {};
  Phrase error = {};
};

class Decoder {
 public:
  Decoder(const fs::path& folder, const Settings& settings, Progress& progress)
      : clock_(settings.clock),
        shows_host_memory_(settings.shows_host_memory),
        progress_(progress) {
    for (const fs::path& path : sorted_entries(folder / kFrameworkDataFolder)) {
      for (File& file : files_) {
        if (!file.path.empty() || !path.filename().native().starts_with(file.stem)) continue;
        file.path = path;
        std::error_code error;
        const uint64_t bytes = fs::file_size(path, error);
        progress.expect(error ? 0 : bytes);
      }
    }
  }

  // Only the reader of operators uses the trace's strings until all are done.
  HostTrace decode() {
    tbb::parallel_invoke([&] { read_operators(); }, [&] { read_queue(); }, [&] { read_python(); },
                         [&] { read_memory(); }, [&] { read_collections(); });
    trace_.process = process_;
    tbb::parallel_invoke([&] { sort_nearly_sorted(trace_.operators, kOuterFirst); },
                         [&] {
                           pair_queue_events(std::move(queue_), trace_);
                           replay_python(std::move(python_), trace_);
                         });
    return std::move(trace_);
  }

  void report(const Settings& settings, Health& health) const {
    const std::string folder(kFrameworkDataFolder);
    for (const File& file : files_) {
      if (file.path.empty()) continue;
      const Phrase cause = describe_damage(file);
      health.sources.push_back({folder, std::string(file.stem), file.holds, 1, file.reading.bytes,
                                file.reading.records, !cause.empty()});
      if (!cause.empty()) health.add_loss(folder / file.path.filename(), cause, say(file.effect));
    }
    if (!file(PythonEventRecord::kFile).path.empty() &&
        file(PythonNameRecord::kFile).path.empty()) {
      health.add_loss(fs::path(folder) / PythonNameRecord::kFile, say("is missing"),
                      say(file(PythonNameRecord::kFile).effect));
    }
    const File& operators = file(OperatorRecord::kFile);
    if (operators.reading.bytes > 0 || !operators.error.empty()) return;
    const std::string path = fs::path(folder) / OperatorRecord::kFile;
    constexpr const char* kEffect = to_say("there are no operators, and kernels have no steps");
    if (settings.records_cpu) {
      health.add_loss(path,
                      operators.path.empty() ? say("is missing, though the CPU was profiled")
                                             : say("is empty, though the CPU was profiled"),
                      say(kEffect));
    } else {
      health.add_note(path, say("is absent without ProfilerActivity.CPU among the activities"),
                      say(kEffect));
    }
  }

 private:
  static Phrase describe_damage(const File& file) {
    const RecordCounts& reading = file.reading;
    if (!file.error.empty() || reading.lost_bytes == 0) return file.error;
    if (reading.records == 0)
      return say("has no sound record: it is damaged, or from a release before 6.0.0");
    return say("is damaged or cut short: {} of its {} bytes are not sound records",
               reading.lost_bytes, reading.bytes);
  }

  size_t index_of(std::string_view stem) const {
    return static_cast<size_t>(std::find_if(files_.begin(), files_.end(),
                                            [&](const File& each) { return each.stem == stem; }) -
                               files_.begin());
  }
  const File& file(std::string_view stem) const { return files_.at(index_of(stem)); }

  template <class Record>
  void read(const TakeRecord& take) {
    File& file = files_.at(index_of(Record::kFile));
    if (file.path.empty()) return;
    try {
      const ByteSource counted = [this,
                                  source = open_file(file.path)](std::span<std::byte> buffer) {
        const size_t count = source(buffer);
        progress_.advance(count);
        return count;
      };
      if constexpr (requires { Record::kType; }) {
        read_tlv_records(counted, Record::kType, take, file.reading);
      } else {
        read_bare_records(counted, sizeof(Record), take, file.reading);
      }
    } catch (const InputError& error) {
      file.error = error.message();
    }
  }

  // A folder is of one process. Should records disagree, the result must not depend on timing.
  bool has_sound_ids(uint64_t process, uint64_t thread) {
    if (process > UINT32_MAX || thread > UINT32_MAX) return false;
    for (uint32_t known = process_; (known == 0 || process < known) && process != 0;) {
      if (process_.compare_exchange_weak(known, static_cast<uint32_t>(process))) break;
    }
    return true;
  }

  StringId intern_list(std::string_view list, StringPool& pool) {
    if (list.data() == nullptr) return kAbsent;
    scratch_.clear();
    for (size_t end = 0; (end = list.find(';')) != std::string_view::npos;
         list.remove_prefix(end + 1)) {
      scratch_.append(list.substr(0, end)).append(";\r\n");
    }
    return pool.intern(scratch_.append(list));
  }

  // Stacks are long and recur in every step, so each is found again by its recorded form.
  StringId intern_stack(std::string_view stack) {
    if (stack.data() == nullptr) return kAbsent;
    const auto row = static_cast<size_t>(recorded_stacks_.intern(stack));
    if (row >= stacks_.size()) stacks_.resize(row + 1, kAbsent);
    if (stacks_[row] == kAbsent) stacks_[row] = intern_list(stack, trace_.long_texts);
    const StringId id = stacks_[row];
    if (recorded_stacks_.text_bytes() > kMaxRecordedStackBytes) {
      recorded_stacks_ = {};
      stacks_.clear();
    }
    return id;
  }

  OperatorKind kind_of(const Fields& fields) {
    const auto as_it_is = [&](std::string_view text) {
      return text.data() == nullptr ? kAbsent : trace_.long_texts.intern(text);
    };
    return {trace_.words.intern(fields[OperatorRecord::kName]),
            intern_list(fields[OperatorRecord::kShapes], trace_.words),
            intern_list(fields[OperatorRecord::kDataTypes], trace_.words),
            intern_stack(fields[OperatorRecord::kStack]),
            as_it_is(fields[OperatorRecord::kModules]),
            as_it_is(fields[OperatorRecord::kFlops])};
  }

  void read_operators() {
    Distinct<OperatorKind> kinds;
    read<OperatorRecord>([&](std::string_view bytes) {
      OperatorRecord record{};
      Fields fields;
      if (!parse(bytes, record, fields) || fields[OperatorRecord::kName].data() == nullptr)
        return false;
      const auto start_ns = clock_.to_ns(record.start_ticks);
      const auto end_ns = clock_.to_ns(record.end_ticks);
      if (!start_ns || !end_ns || *end_ns < *start_ns || record.forward_thread > UINT32_MAX ||
          !has_sound_ids(record.process, record.thread)) {
        return false;
      }
      trace_.operators.push_back(
          {*start_ns, *end_ns, record.sequence, static_cast<uint32_t>(record.thread),
           static_cast<uint32_t>(record.forward_thread), kinds.add(kind_of(fields))});
      return true;
    });
    trace_.kinds = std::move(kinds).take();
    recorded_stacks_ = {};
  }

  void read_queue() {
    read<QueueRecord>([&](std::string_view bytes) {
      QueueRecord record{};
      Fields fields;
      if (!parse(bytes, record, fields)) return false;
      const auto ns = clock_.to_ns(record.ticks);
      if (!ns || record.event > QueueRecord::kDequeueEnd || record.correlation > kLargestNumber ||
          !has_sound_ids(record.process, record.thread)) {
        return false;
      }
      queue_.events.push_back(
          {*ns, static_cast<int64_t>(record.correlation), static_cast<uint32_t>(record.thread),
           queue_.names.intern(fields[QueueRecord::kName]), static_cast<uint8_t>(record.event)});
      return true;
    });
  }

  void read_python() {
    read<PythonNameRecord>([&](std::string_view bytes) {
      PythonNameRecord record{};
      Fields fields;
      if (!parse(bytes, record, fields)) return false;
      python_.names[uint64_t{record.key}] = fields[PythonNameRecord::kName];
      return true;
    });
    read<PythonEventRecord>([&](std::string_view bytes) {
      const auto record = load<PythonEventRecord>(reinterpret_cast<const std::byte*>(bytes.data()));
      const auto ns = clock_.to_ns(record.ticks);
      if (!ns || record.event > PythonEventRecord::kNativeReturn ||
          !has_sound_ids(record.process, record.thread)) {
        return false;
      }
      python_.events.push_back(
          {*ns, record.key, static_cast<uint32_t>(record.thread), record.event});
      return true;
    });
  }

  void read_memory() {
    read<MemoryRecord>([&](std::string_view bytes) {
      std::string widened;
      if (bytes.size() == sizeof(MemoryRecord) - 1) {
        widened = bytes;
        bytes = widened.insert(offsetof(MemoryRecord, component), 1, MemoryRecord::kCache);
      }
      MemoryRecord record{};
      Fields fields;
      if (!parse(bytes, record, fields)) return false;
      const auto ns = clock_.to_ns(record.ticks);
      if (!ns || !is_amount(record.allocated_bytes) || !is_amount(record.reserved_bytes) ||
          !is_amount(record.active_bytes) || !has_sound_ids(record.process, record.thread)) {
        return false;
      }
      if (shows_host_memory_ && record.device_type == MemoryRecord::kCpu) {
        record.device = AllocatorEvent::kHost;
      } else if (record.device_type != MemoryRecord::kNpu) {
        return true;
      }
      trace_.memory.push_back(
          {*ns, record.address, record.bytes, record.allocated_bytes, record.reserved_bytes,
           record.active_bytes, record.stream, static_cast<uint32_t>(record.thread), record.device,
           record.event, record.component == MemoryRecord::kWorkspace, record.is_external != 0});
      return true;
    });
    sort_nearly_sorted(trace_.memory, kByTime);
  }

  void read_collections() {
    read<CollectionRecord>([&](std::string_view bytes) {
      const auto record = load<CollectionRecord>(reinterpret_cast<const std::byte*>(bytes.data()));
      const auto start_ns = clock_.to_ns(record.start_ticks);
      const auto end_ns = clock_.to_ns(record.end_ticks);
      if (!start_ns || !end_ns || *end_ns < *start_ns || !has_sound_ids(record.process, 0))
        return false;
      trace_.collections.push_back({*start_ns, *end_ns});
      return true;
    });
  }

  const HostClock& clock_;
  bool shows_host_memory_;
  Progress& progress_;
  std::array<File, 6> files_ = {{
      {OperatorRecord::kFile, to_say("the framework's operators"),
       to_say("some operators, and perhaps steps, are lost")},
      {QueueRecord::kFile, to_say("the task queue"), to_say("some kernels have no operator")},
      {MemoryRecord::kFile, to_say("the framework's allocations"),
       to_say("some allocations and releases are lost")},
      {PythonEventRecord::kFile, to_say("Python calls"),
       to_say("some Python calls are lost or end too late")},
      {PythonNameRecord::kFile, to_say("names of Python functions"),
       to_say("Python calls show a number where their name is lost")},
      {CollectionRecord::kFile, to_say("Python's garbage collections"),
       to_say("some collections are lost")},
  }};
  HostTrace trace_;
  std::atomic<uint32_t> process_ = 0;
  QueueEvents queue_;
  PythonEvents python_;
  std::string scratch_;
  StringPool recorded_stacks_;
  std::vector<StringId> stacks_;  // By the id of the recorded form.
};

}  // namespace

HostTrace decode_host_trace(const fs::path& folder, const Settings& settings, Health& health,
                            Progress& progress) {
  Decoder decoder(folder, settings, progress);
  HostTrace trace = decoder.decode();
  decoder.report(settings, health);
  return trace;
}

}  // namespace npuprof::torch
