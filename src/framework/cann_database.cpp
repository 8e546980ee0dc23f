#include "framework/cann_database.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "capture/byte_source.h"
#include "capture/json_fields.h"
#include "export/catalogue.h"
#include "tables/database.h"

namespace npuprof {
namespace {

// `text` is valid UTF-8. The result is ASCII.
void append_python_string(std::string_view text, std::string& out) {
  constexpr std::string_view kShort = "\"\\\n\r\t\b\f";
  out += '"';
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<uint8_t>(text[at++]);
    const int length = std::countl_one(first);
    uint32_t code = first & (0x7FU >> length);
    for (int more = 1; more < length && at < text.size(); ++more) {
      code = code << 6 | (static_cast<uint8_t>(text[at++]) & 0x3FU);
    }
    if (const size_t known = kShort.find(static_cast<char>(first)); known != std::string::npos) {
      out += {'\\', "\"\\nrtbf"[known]};
    } else if (code >= 0x10000) {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    } else if (code < ' ' || code > '~') {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += static_cast<char>(code);
    }
  }
  out += '"';
}

// The parser bounds the depth.
void append_python_json(simdjson::dom::element value, std::string& out) {
  std::string_view separator;
  if (simdjson::dom::object members; value.get(members) == simdjson::SUCCESS) {
    out += '{';
    for (const auto member : members) {
      out += std::exchange(separator, ", ");
      append_python_string(member.key, out);
      out += ": ";
      append_python_json(member.value, out);
    }
    out += '}';
  } else if (simdjson::dom::array items; value.get(items) == simdjson::SUCCESS) {
    out += '[';
    for (const simdjson::dom::element item : items) {
      out += std::exchange(separator, ", ");
      append_python_json(item, out);
    }
    out += ']';
  } else if (value.is_string()) {
    append_python_string(value.get_string().value_unsafe(), out);
  } else if (value.type() == simdjson::dom::element_type::DOUBLE) {
    const std::string number = fmt::format("{}", value.get_double().value_unsafe());
    out += number.find_first_of(".e") == std::string::npos ? number + ".0" : number;
  } else {
    out += simdjson::minify(value);
  }
}

}  // namespace

std::vector<Table> cann_database(const Profile& profile, const FrameworkExport& request) {
  std::vector<Table (*)(const Profile&)> makers;
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.database_table != nullptr && request.wants(entry.key)) {
      makers.push_back(entry.database_table);
    }
  }
  if (makers.empty()) return {};
  std::vector<Table> tables = reference_tables(profile);
  std::vector<Table> made(makers.size());
  tbb::parallel_for(size_t{0}, made.size(),
                    [&](size_t index) { made[index] = makers[index](profile); });
  for (Table& table : made) extend_database(tables, std::move(table));
  return tables;
}

void extend_database(std::vector<Table>& tables, Table more) {
  if (more.rows == 0) return;
  const auto same = std::find_if(tables.begin(), tables.end(),
                                 [&](const Table& table) { return table.name == more.name; });
  if (same == tables.end()) {
    tables.push_back(std::move(more));
  } else {
    append_rows(*same, more.rows, std::move(more.fill));
  }
}

Table framework_strings(const StringPool& strings) {
  return {"STRING_IDS",
          {key_column("id"), {"value", "TEXT"}},
          strings.size(),
          [&strings](size_t row, RowBuilder out) {
            const auto id = static_cast<StringId>(row);
            out.add(framework_string(id), strings[id]);
          }};
}

void set_rank(std::vector<Table>& tables, const Profile* profile, int64_t rank) {
  constexpr const char* kName = "RANK_DEVICE_MAP";
  std::vector<std::vector<Cell>> rows;
  if (profile != nullptr) {
    for (const Device& device : profile->devices) rows.push_back({rank, device.id});
  }
  if (rows.empty()) rows.push_back({rank, -1});
  std::erase_if(tables, [&](const Table& table) { return table.name == kName; });
  tables.push_back(table_of_rows(kName, {{"rankId"}, {"deviceId"}}, std::move(rows)));
}

FrameworkMetadata read_framework_metadata(const std::filesystem::path& folder, Health& health) {
  constexpr const char* kFile = "profiler_metadata.json";
  FrameworkMetadata metadata;
  if (std::error_code ignored; !std::filesystem::exists(folder / kFile, ignored)) return metadata;
  try {
    const JsonFields fields(read_small_file(folder / kFile));
    simdjson::dom::object members;
    if (fields.root().get(members) != simdjson::SUCCESS) throw InputError("is not a JSON object");
    for (const auto member : members) {
      append_python_json(member.value, metadata.emplace_back(member.key, "").second);
    }
  } catch (const InputError& error) {
    health.add_loss(kFile, error.what(), "the database lacks the program's own metadata");
  }
  return metadata;
}

Table metadata_table(const FrameworkMetadata& metadata) {
  return {"META_DATA",
          {{"name", "TEXT"}, {"value", "TEXT"}},
          metadata.size(),
          [&metadata](size_t row, RowBuilder out) {
            out.add(Text(metadata[row].first), Text(metadata[row].second));
          }};
}

}  // namespace npuprof
