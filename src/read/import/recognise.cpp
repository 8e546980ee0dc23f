#include "read/import/recognise.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/strings.h"
#include "model/trace/trace.h"
#include "read/import/csv.h"
#include "read/import/database.h"
#include "read/import/file_reader.h"
#include "read/import/timeline_processes.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

// PyTorch puts its devices and process groups before the events.
constexpr size_t kStartBytes = size_t{64} << 10;

bool is_timeline(const fs::path& file) {
  std::string bytes(kStartBytes, '\0');
  bytes.resize(open_unzipped(file)(std::as_writable_bytes(std::span(bytes))));
  const std::string_view start = trim(without_byte_order_mark(bytes));
  const auto has = [&](std::string_view key) { return start.find(key) != std::string_view::npos; };
  if (start.starts_with('[')) return has(R"("ph")") && has(R"("pid")");
  return start.starts_with('{') && (has(R"("traceEvents")") || has(R"("distributedInfo")"));
}

size_t kernel_start_column(const Rows& rows) {
  return rows.find({"Start Time(us)", "Task Start Time(us)"});
}

bool is_kernel_summary(const fs::path& file) {
  const std::unique_ptr<Rows> rows = open_csv({file});
  return kernel_start_column(*rows) != Rows::kNoColumn &&
         rows->find({"Accelerator Core", "Task Type"}) != Rows::kNoColumn;
}

bool is_database(const fs::path& file) {
  const Database database(file);
  return database.has("STRING_IDS") && database.has("SESSION_TIME_INFO");
}

void as_timeline(const fs::path& file, ExportFiles& files) { files.timeline = {file}; }
void as_database(const fs::path& file, ExportFiles& files) { files.database = file; }
void as_kernel_summary(const fs::path& file, ExportFiles& files) {
  files.summaries = {{"op_summary", {file}}};
}

constexpr auto kFormats = std::to_array<FileFormat>({
    {".json", is_timeline, as_timeline},
    {".csv", is_kernel_summary, as_kernel_summary},
    {".db", is_database, as_database},
});

void add_from_database(const fs::path& file, Identity& identity) {
  const Database database(file);
  const auto each_row = [&](std::string_view table, std::string_view columns, auto visit) {
    constexpr int kMaxRows = 64;
    if (!database.has(table)) return;
    Query rows(database, fmt::format("SELECT {} FROM {} LIMIT {}", columns, table, kMaxRows));
    while (rows.next()) visit(rows);
  };
  std::vector<uint32_t> devices;
  each_row("NPU_INFO", "id, name", [&](Query& row) {
    if (const auto device = as_id(row.number(0))) devices.push_back(*device);
    identity.chip = valid_utf8(row.text(1));
  });
  each_row("RANK_DEVICE_MAP", "rankId, deviceId", [&](Query& row) {
    if (!identity.rank) identity.rank = as_id(row.number(0));
    if (!identity.some_device) identity.some_device = as_id(row.number(1));
  });
  if (identity.devices.empty()) identity.devices = devices;
  each_row("HOST_INFO", "CAST(hostUid AS TEXT), hostName", [&](Query& row) {
    identity.host_uid = valid_utf8(row.text(0));
    identity.host_name = valid_utf8(row.text(1));
  });
  each_row("SESSION_TIME_INFO", "startTimeNs, endTimeNs", [&](Query& row) {
    const int64_t start_ns = std::clamp<int64_t>(row.integer(0), 0, kLatestNs);
    // A job that did not stop cleanly has no end.
    const bool has_end = row.integer(1) >= start_ns && row.integer(1) < start_ns + kMonthNs;
    identity.session = {start_ns, has_end ? row.integer(1) : start_ns};
  });
}

void add_from_timeline(const fs::path& file, Identity& identity) {
  struct HasSeenEnough {};
  TimelineMetadata metadata;
  try {
    visit_trace_events(open_unzipped(file), [&](const TraceEvent& event) {
      if (event.phase == "M") return metadata.add(event);
      const auto time_ns = microseconds_to_ns(event.time);
      if (event.phase != "X" || !time_ns) return;
      identity.some_time_ns = *time_ns + metadata.base_ns;
      throw HasSeenEnough();
    });
  } catch (const HasSeenEnough&) {
    if (!identity.rank) identity.rank = metadata.rank;
    identity.world_size = std::max(identity.world_size, metadata.world_size);
  }
}

void add_from_kernels(const fs::path& file, Identity& identity) {
  const std::unique_ptr<Rows> rows = open_csv({file});
  if (!rows->next()) return;
  identity.some_device = as_id(rows->number(rows->find({"Device_id"})));
  identity.some_time_ns = rows->moment(kernel_start_column(*rows));
}

}  // namespace

const FileFormat* find_format(std::string_view extension) {
  const auto* found = std::ranges::find(kFormats, extension, &FileFormat::extension);
  return found == kFormats.end() ? nullptr : found;
}

bool holds_profile(const fs::path& file, std::string_view extension) {
  const FileFormat* format = find_format(extension);
  try {
    return format != nullptr && format->is_profile(file);
  } catch (const InputError&) {
    return false;
  }
}

void add_export_identity(const ExportFiles& files, Identity& identity) {
  if (files.device) identity.devices = {*files.device};
  const ExportFiles::Paths* kernels = files.kernel_summary();
  try {
    if (!files.database.empty()) {
      // A gzipped one would have to be unzipped whole, so the rank alone is enough then.
      const bool is_needed =
          files.database.extension() == ".db" ? identity.chip.empty() : !identity.rank;
      if (is_needed) add_from_database(files.database, identity);
    } else if (kernels != nullptr) {
      if (!identity.session || identity.devices.empty())
        add_from_kernels(kernels->front(), identity);
    } else if (!files.timeline.empty() && !identity.session) {
      add_from_timeline(files.timeline.front(), identity);
    }
  } catch (const InputError&) {
    // What was found before the damage stays.
  }
}

bool file_mentions(const fs::path& file, std::string_view word) {
  const ByteSource source = open_unzipped(file);
  std::string block(size_t{1} << 20, '\0');
  // Each block starts with the end of the one before, since the word may lie across both.
  while (const size_t count =
             source(std::as_writable_bytes(std::span(block).subspan(word.size())))) {
    if (memmem(block.data(), word.size() + count, word.data(), word.size()) != nullptr) return true;
    std::memmove(block.data(), block.data() + count, word.size());
  }
  return false;
}

}  // namespace npuprof::inline read
