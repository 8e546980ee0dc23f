// CPU time and memory of a whole system and of each process on it, for a device or the host.
// Each reading is "TimeStamp:NS", "Index:N", "DataLen:N" and then lines from /proc.
#include <algorithm>
#include <array>
#include <numeric>

#include "base/strings.h"
#include "model/processor_rows.h"
#include "read/decode/samples/proc_files.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {
namespace {

// `begin(time_ns)` starts each reading, and `add_line(words)` takes the rest of it.
template <class Begin, class AddLine>
void for_each_reading(SourceReader& reader, SampleClock& clock, Begin begin, AddLine add_line) {
  std::optional<int64_t> time_ns;
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    if (words.take("TimeStamp:")) {
      const uint64_t uptime_ns = words.integer();
      time_ns = words.is_sound() ? clock.of_uptime(uptime_ns) : std::nullopt;
      if (time_ns) begin(*time_ns);
      return time_ns.has_value();
    }
    return time_ns && (words.take("Index:") || words.take("DataLen:") || add_line(words));
  });
}

}  // namespace

void decode_cpu_times(SourceReader& reader, Sampling& sampling) {
  auto& series = sampling.samples.add<CpuTimeSample>();
  const StringId host = sampling.is_of_host() ? series.add_word("host") : StringId::kEmpty;
  std::map<uint32_t, StringId> kinds;
  for (const uint32_t core : sampling.cores_of("ai_cpu")) kinds[core] = series.add_word("aicpu");
  for (const uint32_t core : sampling.cores_of("ctrl_cpu"))
    kinds[core] = series.add_word("ctrlcpu");
  auto& rows = series.rows;
  int64_t now_ns = 0;
  size_t first_row = 0;
  const auto begin = [&](int64_t time_ns) {
    now_ns = time_ns;
    first_row = rows.size();
  };
  for_each_reading(reader, sampling.clock, begin, [&](Words& words) {
    const std::string_view name = words.word();
    const auto ticks = read_cpu_ticks(words);
    if (!words.is_sound() || !name.starts_with("cpu")) return false;
    const auto known = kinds.find(parse_number<uint32_t>(name.substr(3)).value_or(UINT32_MAX));
    const StringId kind = known == kinds.end() ? host : known->second;
    if (kind == StringId::kEmpty) return true;
    auto row = std::find_if(rows.begin() + static_cast<std::ptrdiff_t>(first_row), rows.end(),
                            [&](const CpuTimeSample& each) { return each.kind == kind; });
    if (row == rows.end()) row = rows.insert(row, {now_ns, {}, 0, kind});
    constexpr std::array<size_t, 6> kFields = {0, 2, 4, 5, 6, 3};
    for (size_t part = 0; part < kFields.size(); ++part) row->parts[part] += ticks[kFields[part]];
    row->total += std::accumulate(ticks.begin(), ticks.end(), 0.0);
    return true;
  });
  sort_by_time(rows);
}

// The process's status, its name, and the line of all CPUs.
void decode_process_cpu(SourceReader& reader, Sampling& sampling) {
  auto& series = sampling.samples.add<ProcessCpuSample>();
  ProcessCpuSample row{};
  std::optional<ProcessStatus> status;
  const auto begin = [&](int64_t time_ns) {
    row.time_ns = time_ns;
    status.reset();
  };
  for_each_reading(reader, sampling.clock, begin, [&](Words& words) {
    if (words.take("ProcessName:")) {
      row.name = series.add_word(trim(words.rest()));
      return true;
    }
    if (!words.take("cpu ")) return (status = parse_process_status(words.rest())).has_value();
    const auto ticks = read_cpu_ticks(words);
    const double total = std::accumulate(ticks.begin(), ticks.end(), 0.0);
    if (words.is_sound() && status && total > 0) {
      row.pid = status->id;
      row.share = (status->own_ticks + status->child_ticks) / total;
      series.rows.push_back(row);
    }
    return words.is_sound();
  });
  sort_by_time(series.rows);
}

// /proc/meminfo
void decode_system_memory(SourceReader& reader, Sampling& sampling) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"MemTotal:", "MemFree:", "Buffers:", "Cached:", "Shmem:", "CommitLimit:", "Committed_AS:",
       "HugePages_Total:", "HugePages_Free:"});
  constexpr unsigned kAlwaysThere = 0x7F;  // A kernel may lack huge pages.
  auto& rows = sampling.samples.add<SystemMemorySample>().rows;
  unsigned seen = kAlwaysThere;
  const auto drop_torn_reading = [&] {
    if ((std::exchange(seen, 0) & kAlwaysThere) != kAlwaysThere) rows.pop_back();
  };
  const auto begin = [&](int64_t time_ns) {
    drop_torn_reading();
    rows.push_back({time_ns, {}});
  };
  for_each_reading(reader, sampling.clock, begin, [&](Words& words) {
    for (size_t field = 0; field < kFields.size(); ++field) {
      if (!words.take(kFields[field])) continue;
      rows.back().amounts[field] = words.integer();
      if (words.is_sound()) seen |= 1U << field;
      return words.is_sound();
    }
    return words.rest().find(':') != std::string_view::npos;
  });
  drop_torn_reading();
  sort_by_time(rows);
}

// /proc/PID/statm, and the process's name.
void decode_process_pages(SourceReader& reader, Sampling& sampling) {
  auto& series = sampling.samples.add<ProcessMemorySample>();
  ProcessMemorySample row{.pid = sampling.pid};
  bool has_pages = false;
  const auto begin = [&](int64_t time_ns) {
    row.time_ns = time_ns;
    has_pages = false;
  };
  for_each_reading(reader, sampling.clock, begin, [&](Words& words) {
    if (words.take("ProcessName:")) {
      row.name = series.add_word(trim(words.rest()));
      if (std::exchange(has_pages, false)) series.rows.push_back(row);
      return true;
    }
    for (uint64_t& pages : row.pages) pages = words.integer();
    return has_pages = words.is_sound();
  });
  sort_by_time(series.rows);
}

}  // namespace npuprof::inline read
