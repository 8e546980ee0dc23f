// The transit analysis of each collective, sorted into steps, and into "p2p" and "collective".
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyse/transit.h"
#include "base/column.h"
#include "model/profile.h"
#include "read/framework/steps.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

struct CommunicationRules {
  bool (*is_point_to_point)(std::string_view name);
  // The word under which the matrix gathers collectives with such a name.
  std::string (*type_of)(std::string_view name);
  std::string_view name_key;        // What the matrix calls a collective's name.
  bool pads_slowest;                // With fewer than three collectives, the matrix repeats one.
  bool lone_step_takes_all = true;  // Even what starts outside it.
  bool types_by_name_and_group = false;  // `type_of` gets NAME@GROUP.
};

// The first place where the lower-case name has one of the words; there, the first such word.
std::string_view find_first_word(std::string_view name, std::span<const std::string_view> words);

// The transit analyses of a profile, in columns. The profile may be null.
class Transits {
 public:
  struct Link {
    uint32_t source, destination;
    LinkTraffic traffic;
  };
  struct Entry {
    Text name, group;
    int64_t start_ns;
    CollectiveTimes times;
    Row first_size, end_size, first_link, end_link;
    uint32_t device;
  };

  explicit Transits(const Profile* profile, std::optional<uint32_t> only_device = std::nullopt);

  std::span<const Entry> entries() const { return entries_; }
  // Without the links.
  TransitAnalysis analysis_of(const Entry& entry) const;
  std::span<const Link> links_of(const Entry& entry) const {
    return std::span(links_).subspan(entry.first_link, entry.end_link - entry.first_link);
  }

 private:
  struct Size {
    std::pair<Medium, uint64_t> key;
    Traffic traffic;
  };
  Column<Entry> entries_;
  Column<Size> sizes_;
  Column<Link> links_;
};

class StepCommunication {
 public:
  // The collectives of one kind in one step.
  struct Section {
    std::string step;  // Such as "step3".
    bool is_point_to_point;
    std::vector<const Transits::Entry*> entries;

    Text kind() const { return is_point_to_point ? Text("p2p") : Text("collective"); }
  };
  // For one type of collective, group and link: the fastest, the middle one, the slowest, or all.
  struct MatrixRow {
    std::string label;  // Such as "allreduce-top1".
    Text group;
    Transits::Link link;
    Text name;  // Empty for a total.
  };

  // It must not outlive the transits.
  StepCommunication(const Transits& transits, std::span<const Step> steps,
                    const CommunicationRules& rules);

  const Transits& transits() const { return transits_; }
  // Two for each step.
  std::span<const Section> sections() const { return sections_; }
  // Rows with the same label and group are together.
  std::vector<MatrixRow> matrix_of(const Section& section) const;

  // communication.json and communication_matrix.json
  void write_times(OutputFile& file, bool indents = false) const;
  void write_matrix(OutputFile& file, bool indents = false) const;

 private:
  const Transits& transits_;
  CommunicationRules rules_;
  std::vector<Section> sections_;
};

}  // namespace npuprof::inline exporting
