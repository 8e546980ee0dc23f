// What msprof-analyze's database and its text files share: groups, stages and merged links.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "export/cluster/gathered.h"
#include "export/cluster/stored_analysis.h"

namespace npuprof::inline exporting {

struct GroupKey {
  bool is_point_to_point;
  std::string hash;
  auto operator<=>(const GroupKey&) const = default;
};

struct VendorGroup {
  GroupKey key;
  std::vector<uint32_t> seen;     // The ranks that report it.
  std::vector<uint32_t> members;  // From the metadata, or else equal to `seen`.
  std::string id, name;           // From the metadata.
};

// A line of the step times: of a rank, or the largest of each among a stage's ranks.
struct StepLine {
  std::string step;
  std::vector<uint32_t> ranks;
  bool is_of_stage;
  std::array<double, 9> us;
  std::optional<std::array<uint32_t, 3>> place;  // Data, pipeline and tensor index.
};

struct MergedLink {
  std::string step, name, group;
  uint32_t source, destination;  // Ranks.
  std::string medium, collective;
  double mb, ms;
};

// The sum of records of one medium, in which each collective repeats its totals for each size.
struct MediumTotal {
  double mb = 0, ms = 0, large_share = 0;
  std::map<double, std::pair<uint64_t, double>> by_size;  // Transits and their milliseconds.
  std::optional<StringId> last_name;

  void add(const MediumRecord& record) {
    if (std::exchange(last_name, record.key.name) != record.key.name) {
      mb += record.total_mb;
      ms += record.total_ms;
      large_share = record.large_share;
    }
    by_size[record.size_mb].first += record.count;
    by_size[record.size_mb].second += record.size_ms;
  }
};

inline constexpr std::string_view kTotalName = "Total Op Info";

class VendorGroups {
 public:
  // This object must not outlive `gathered` or `spill`.
  VendorGroups(const Gathered& gathered, const Spill& spill);

  const Gathered& gathered() const { return gathered_; }
  StoredAnalysis analysis_of(uint32_t rank, AnalysisParts parts) const;
  const std::vector<VendorGroup>& groups() const { return groups_; }  // In order of first use.
  const std::vector<StepLine>& step_lines() const { return step_lines_; }
  // Returns the job's arguments as JSON, or an empty string if they were not recorded.
  const std::string& distributed_args() const { return distributed_args_; }
  bool has_places() const { return step_lines_.front().place.has_value(); }

  // The links that the ranks report in those groups, then their totals.
  std::vector<MergedLink> merge_links(const std::set<GroupKey>& keys,
                                      const std::set<uint32_t>& ranks) const;

 private:
  void add_rank(uint32_t rank, const StoredAnalysis& analysis);
  void add_metadata(const std::string& parallel_group_info);
  void add_places();
  void add_stages();

  const Gathered& gathered_;
  const Spill& spill_;
  std::vector<VendorGroup> groups_;
  std::map<GroupKey, size_t> group_rows_;
  std::map<std::string, VendorGroup> described_;  // By hash.
  std::map<std::string, std::map<uint32_t, uint32_t>, std::less<>> ranks_by_place_;
  std::vector<StepLine> step_lines_;
  std::string distributed_args_;
};

inline GroupKey group_of(const StoredAnalysis& analysis, const RecordKey& key) {
  return {key.is_point_to_point != 0, std::string(analysis.strings.view(key.group))};
}

}  // namespace npuprof::inline exporting
