// A framework's files have objects for steps and kinds around the collectives. msprof's own have
// the collectives alone.
#include <fmt/core.h>
#include <simdjson.h>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/import/file_reader.h"
#include "read/import/readers.h"

namespace npuprof::inline read {
namespace {

// A number of this magnitude or more is read as 0.
constexpr double kMaxJsonMagnitude = 1e30;

using simdjson::dom::element;

constexpr size_t kDeepestCommunicationNesting = 256;

template <class Visit>
void for_each_member(simdjson::simdjson_result<element> value, Visit visit) {
  simdjson::dom::object object;
  if (std::move(value).get(object) != simdjson::SUCCESS) return;
  for (auto [key, member] : object) visit(key, member);
}

double number_of(simdjson::simdjson_result<element> value) {
  double number = 0;
  return std::move(value).get(number) == simdjson::SUCCESS && std::abs(number) < kMaxJsonMagnitude
             ? number
             : 0;
}

std::string_view text_of(simdjson::simdjson_result<element> value) {
  std::string_view text;
  return std::move(value).get(text) == simdjson::SUCCESS ? text : std::string_view();
}

void add_media(const RecordKey& key, std::string_view medium, element use, RankAnalysis& analysis) {
  MediumRecord record{
      key, {}, 0, number_of(use["Transit Size(MB)"]), number_of(use["Transit Time(ms)"])};
  if (record.total_mb == 0 && record.total_ms == 0) return;
  record.medium = analysis.strings.intern(medium);
  record.gigabytes_per_s = number_of(use["Bandwidth(GB/s)"]);
  record.large_share = number_of(use["Large Packet Ratio"]);
  const size_t first = analysis.media.size();
  for_each_member(use["Size Distribution"], [&](std::string_view size, element transits) {
    const double size_mb = parse_number<double>(size).value_or(0);
    record.size_mb = std::abs(size_mb) < kMaxJsonMagnitude ? size_mb : 0;
    record.count = as_id(number_of(transits.at(0))).value_or(0);
    record.size_ms = number_of(transits.at(1));
    analysis.media.push_back(record);
  });
  if (analysis.media.size() == first) analysis.media.push_back(record);
}

void add_member(const RecordKey& key, std::string_view name, element value,
                RankAnalysis& analysis) {
  if (name == "Communication Time Info") {
    const auto time = [&](const char* field) { return number_of(value[field]); };
    analysis.collectives.push_back(
        {key,
         time("Start Timestamp(us)"),
         {time("Elapse Time(ms)"), time("Transit Time(ms)"), time("Wait Time(ms)"),
          time("Synchronization Time(ms)"), time("Idle Time(ms)")}});
  } else if (name == "Communication Bandwidth Info") {
    for_each_member(element(value), [&](std::string_view medium, element use) {
      add_media(key, medium, use, analysis);
    });
  } else if (const size_t dash = name.find('-'); dash != std::string_view::npos) {
    const std::string_view collective = text_of(value["Op Name"]);
    analysis.links.push_back(
        {key, analysis.strings.intern(text_of(value["Transport Type"])),
         analysis.strings.intern(collective.empty() ? text_of(value["op_name"]) : collective),
         parse_number<uint32_t>(name.substr(0, dash)).value_or(kNoPlace),
         parse_number<uint32_t>(name.substr(dash + 1)).value_or(kNoPlace),
         number_of(value["Transit Size(MB)"]), number_of(value["Transit Time(ms)"])});
  }
}

}  // namespace

void read_communication_json(const std::filesystem::path& file, RankAnalysis& analysis) {
  const std::string bytes = read_unzipped(file);
  const std::string_view text = without_byte_order_mark(bytes);
  simdjson::dom::parser parser;
  if (parser.allocate(text.size(), kDeepestCommunicationNesting) != simdjson::SUCCESS)
    throw InputError(say("does not fit in memory"));
  const auto root = parser.parse(text.data(), text.size());
  if (root.error() == simdjson::MEMALLOC) throw InputError(say("does not fit in memory"));
  if (root.error() == simdjson::DEPTH_ERROR)
    throw InputError(say("is nested deeper than the limit of 256"));
  if (root.error() != simdjson::SUCCESS) {
    throw InputError(say("is not valid JSON: {}", simdjson::error_message(root.error())));
  }
  StringPool& strings = analysis.strings;
  const auto add_kind = [&](std::string_view step, std::string_view kind, element collectives) {
    for_each_member(element(collectives), [&](std::string_view title, element members) {
      const size_t at = title.rfind('@');
      if (at == std::string_view::npos || title.starts_with("Total")) return;
      const RecordKey key{strings.intern(step), strings.intern(title.substr(0, at)),
                          strings.intern(title.substr(at + 1)), kind == "p2p" ? 1U : 0U};
      for_each_member(element(members), [&](std::string_view name, element value) {
        add_member(key, name, value, analysis);
      });
    });
  };
  add_kind("step", "collective", root.value_unsafe());
  for_each_member(root, [&](std::string_view step, element kinds) {
    for_each_member(element(kinds),
                    [&](std::string_view kind, element each) { add_kind(step, kind, each); });
  });
}

}  // namespace npuprof::inline read
