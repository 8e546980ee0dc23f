#include "export/cluster/vendor_groups.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyse/cluster/sets.h"
#include "base/distinct.h"
#include "base/vendor_hash.h"
#include "read/capture/json_fields.h"
#include "write/json_text.h"

namespace npuprof::inline exporting {
namespace {

std::string group_hash(std::string_view id) { return std::to_string(vendor_hash(id)); }

// Spells the fields as Python does, and leaves out those that differ between ranks.
std::string without_rank(const JsonFields& fields) {
  JsonMembers members;
  for (const auto [key, value] : simdjson::dom::object(fields.root())) {
    if (key != "rank") members.emplace_back(key, simdjson::minify(value));
  }
  return json_object(members);
}

}  // namespace

VendorGroups::VendorGroups(const Gathered& gathered, const Spill& spill)
    : gathered_(gathered), spill_(spill) {
  for (const RankSummary& rank : gathered.ranks) {
    add_rank(rank.rank, analysis_of(rank.rank, {.collectives = true, .links = true}));
  }
  for (VendorGroup& group : groups_) {
    const VendorGroup& described = described_[group.key.hash];
    group = {group.key, group.seen, described.members.empty() ? group.seen : described.members,
             described.id, described.name};
  }
  add_places();
  add_stages();
}

StoredAnalysis VendorGroups::analysis_of(uint32_t rank, AnalysisParts parts) const {
  const auto found = std::ranges::lower_bound(gathered_.ranks, rank, {}, &RankSummary::rank);
  return load_analysis(spill_, gathered_.analyses[found - gathered_.ranks.begin()], parts);
}

void VendorGroups::add_rank(uint32_t rank, const StoredAnalysis& analysis) {
  if (distributed_args_.empty() && analysis.distributed_args.starts_with('{')) {
    distributed_args_ = without_rank(JsonFields(analysis.distributed_args));
  }
  if (analysis.parallel_group_info.starts_with('{')) add_metadata(analysis.parallel_group_info);
  for (const StepRecord& record : analysis.steps) {
    step_lines_.push_back(
        {std::string(analysis.strings.view(record.step)), {rank}, false, record.us, std::nullopt});
  }
  std::set<std::pair<StringId, uint32_t>> noted;
  const auto note = [&](const RecordKey& record) {
    if (!noted.insert({record.group, record.is_point_to_point}).second) return;
    const auto [found, is_new] =
        group_rows_.try_emplace(group_of(analysis, record), groups_.size());
    if (is_new) groups_.push_back({found->first});
    groups_[found->second].seen.push_back(rank);
  };
  for (const CollectiveRecord& record : analysis.collectives) note(record.key);
  for (const LinkRecord& record : analysis.links) {
    note(record.key);
    // Only a copy on the chip tells the vendor's tool where in a group a rank is.
    if (record.source == record.destination)
      ranks_by_place_[group_of(analysis, record.key).hash].try_emplace(record.source, rank);
  }
}

void VendorGroups::add_metadata(const std::string& parallel_group_info) {
  const JsonFields fields(parallel_group_info);
  for (const auto [id, info] : simdjson::dom::object(fields.root())) {
    VendorGroup& group = described_[group_hash(id)];
    simdjson::dom::array ranks;
    if (!group.id.empty() || info["global_ranks"].get(ranks) != simdjson::SUCCESS) continue;
    group.id = id;
    if (std::string_view name; info["group_name"].get(name) == simdjson::SUCCESS) group.name = name;
    for (const simdjson::dom::element rank : ranks) {
      if (rank.is_uint64())
        group.members.push_back(static_cast<uint32_t>(rank.get_uint64().value()));
    }
    std::ranges::sort(group.members);
    auto& places = ranks_by_place_[group_hash(id)];
    for (uint32_t place = 0; place < group.members.size(); ++place)
      places[place] = group.members[place];
  }
}

// Megatron counts through the tensor group, then the data group, then the stages.
void VendorGroups::add_places() {
  if (distributed_args_.empty()) return;
  const JsonFields args(distributed_args_);
  const auto size = [&](const std::string& kind) {
    return uint64_t{std::clamp(args.count(kind + "_parallel_size"), 1U, 1U << 20)};
  };
  const uint64_t tensor = size("tensor_model");
  const uint64_t stage = tensor * size("data");
  const uint32_t world = args.count("world_size");
  if (world != stage * size("pipeline_model") || size("context") != 1 ||
      gathered_.ranks.back().rank >= world)
    return;
  for (StepLine& line : step_lines_) {
    const uint32_t rank = line.ranks.front();
    line.place = {static_cast<uint32_t>(rank % stage / tensor), static_cast<uint32_t>(rank / stage),
                  static_cast<uint32_t>(rank % tensor)};
  }
}

// A stage is the ranks that collectives join, leaving out any that spans a pipeline.
void VendorGroups::add_stages() {
  Distinct<uint32_t> rows;
  for (const VendorGroup& group : groups_) {
    for (const uint32_t rank : group.members) rows.add(rank);
  }
  for (const StepLine& line : step_lines_) rows.add(line.ranks.front());
  JoinedSets pipelines(rows.values().size());
  JoinedSets stages(rows.values().size());
  bool has_pipeline = false;
  for (const VendorGroup& group : groups_) {
    if (!group.key.is_point_to_point ||
        !(group.name.starts_with("pp") || group.name.starts_with("PP")))
      continue;
    has_pipeline = true;
    for (const uint32_t rank : group.members)
      pipelines.join(rows.add(rank), rows.add(group.members.front()));
  }
  if (!has_pipeline) return;
  for (const VendorGroup& group : groups_) {
    std::set<Row> touched;
    for (const uint32_t rank : group.members) touched.insert(pipelines.find(rows.add(rank)));
    if (group.key.is_point_to_point || touched.size() < group.members.size()) continue;
    for (const uint32_t rank : group.members)
      stages.join(rows.add(rank), rows.add(group.members.front()));
  }
  std::map<Row, std::vector<uint32_t>> members;
  for (Row row = 0; row < rows.values().size(); ++row)
    members[stages.find(row)].push_back(rows[row]);
  for (auto& entry : members) std::ranges::sort(entry.second);
  std::map<std::pair<std::string, Row>, size_t> lines;
  for (size_t index = 0, count = step_lines_.size(); index < count; ++index) {
    const StepLine own = step_lines_[index];
    const Row stage = stages.find(rows.add(own.ranks.front()));
    const auto [found, is_new] = lines.try_emplace({own.step, stage}, step_lines_.size());
    if (is_new) step_lines_.push_back({own.step, members[stage], true, own.us, std::nullopt});
    std::array<double, 9>& largest = step_lines_[found->second].us;
    std::ranges::transform(largest, own.us, largest.begin(), std::ranges::max);
  }
}

std::vector<MergedLink> VendorGroups::merge_links(const std::set<GroupKey>& keys,
                                                  const std::set<uint32_t>& ranks) const {
  std::vector<MergedLink> links;
  StringPool words;
  absl::flat_hash_map<std::tuple<StringId, StringId, StringId, uint32_t, uint32_t>, size_t> rows;
  const auto add = [&](MergedLink link) {
    const auto [found, is_new] =
        rows.try_emplace({words.intern(link.step), words.intern(link.name),
                          words.intern(link.group), link.source, link.destination},
                         links.size());
    if (is_new) return links.push_back(std::move(link));
    links[found->second].mb += link.mb;
    links[found->second].ms += link.ms;
  };
  for (const uint32_t rank : ranks) {
    const StoredAnalysis analysis = analysis_of(rank, {.links = true});
    const auto word = [&](StringId id) { return std::string(analysis.strings.view(id)); };
    for (const LinkRecord& record : analysis.links) {
      const auto places = ranks_by_place_.find(analysis.strings.view(record.key.group));
      if (places == ranks_by_place_.end() || !places->second.contains(record.source) ||
          !places->second.contains(record.destination) ||
          !keys.contains(group_of(analysis, record.key))) {
        continue;
      }
      add({word(record.key.step), word(record.key.name), word(record.key.group),
           places->second.at(record.source), places->second.at(record.destination),
           word(record.medium), word(record.collective), record.mb, record.ms});
    }
  }
  std::vector<MergedLink> totals;
  std::ranges::copy_if(links, std::back_inserter(totals), [](const MergedLink& link) {
    return link.name.find("total") != std::string::npos;
  });
  for (MergedLink& total : totals) {
    total.name = kTotalName;
    add(std::move(total));
  }
  return links;
}

}  // namespace npuprof::inline exporting
