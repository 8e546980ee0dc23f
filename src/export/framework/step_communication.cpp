#include "export/framework/step_communication.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "export/communication_documents.h"
#include "export/transit_text.h"
#include "write/indent.h"
#include "write/print.h"

namespace npuprof::inline exporting {
namespace {

using Section = StepCommunication::Section;

// A document with an object for each step, and in it one for each kind.
class SectionWriter {
 public:
  SectionWriter(OutputFile& file, bool indents) : file_(file), indents_(indents) {
    text_.push_back('{');
  }

  fmt::appender out() { return fmt::appender(text_); }

  void begin_section(const Section& section, bool begins_step) {
    if (begins_step) {
      fmt::format_to(out(), "{}\n{}: {{", has_step_ ? "}}," : "", json_string(section.step));
      has_step_ = true;
    } else {
      fmt::format_to(out(), "}},");
    }
    fmt::format_to(out(), "\n\"{}\": {{", section.kind().view());
    separator_ = "";
  }

  void begin_member(std::string_view key) {
    constexpr size_t kFlushBytes = size_t{1} << 20;
    if (text_.size() >= kFlushBytes) flush();
    fmt::format_to(out(), "{}\n{}: {{", std::exchange(separator_, ","), json_string(key));
  }
  void end_member() { text_.push_back('}'); }

  void finish() {
    fmt::format_to(out(), "{}\n}}\n", has_step_ ? "}}" : "");
    flush();
  }

 private:
  void flush() {
    const std::string_view text(text_.data(), text_.size());
    file_.append(indents_ ? indenter_.add(text) : text);
    text_.clear();
  }

  OutputFile& file_;
  bool indents_;
  JsonIndenter indenter_;
  fmt::memory_buffer text_;
  std::string_view separator_;
  bool has_step_ = false;
};

void print_total(fmt::appender out, const TransitAnalysis& total) {
  fmt::format_to(out, R"("Communication Time Info": {{)");
  print_times(out, total.times);
  std::string_view before = R"(}, "Communication Bandwidth Info": {)";
  for (const Medium medium : kListedMedia) {
    const MediumUse use = use_of(medium, total);
    fmt::format_to(out, R"j({}"{}": {{"Transit Time(ms)": {}, "Transit Size(MB)": {}, )j",
                   std::exchange(before, ", "), name_of(medium), millions(use.total.ns),
                   millions(use.total.bytes));
    print_sizes(out, use);
    *out++ = '}';
  }
  *out++ = '}';
}

}  // namespace

std::string_view find_first_word(std::string_view name, std::span<const std::string_view> words) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  std::string_view first;
  size_t first_at = std::string::npos;
  for (const std::string_view word : words) {
    if (const size_t at = lower.find(word); at < first_at)
      std::tie(first, first_at) = std::pair(word, at);
  }
  return first;
}

Transits::Transits(const Profile* profile, std::optional<uint32_t> only_device) {
  if (profile == nullptr || !has_transit_details(*profile)) return;
  analyse_transits(*profile, [&](const Collective& collective, const TransitAnalysis& analysis) {
    const uint32_t device = profile->devices[collective.device].id;
    if (only_device.value_or(device) != device) return;
    const auto first_size = static_cast<Row>(sizes_.size());
    const auto first_link = static_cast<Row>(links_.size());
    for (const auto& [key, traffic] : analysis.by_size) sizes_.push_back({key, traffic});
    for (const auto& [ranks, link] : analysis.links)
      links_.push_back({ranks.first, ranks.second, link});
    entries_.push_back({profile->strings[collective.name], profile->strings[collective.group_hash],
                        collective.start_ns, analysis.times, first_size,
                        static_cast<Row>(sizes_.size()), first_link,
                        static_cast<Row>(links_.size()), device});
  });
}

TransitAnalysis Transits::analysis_of(const Entry& entry) const {
  TransitAnalysis analysis{.times = entry.times};
  for (Row row = entry.first_size; row < entry.end_size; ++row) {
    analysis.by_size.emplace(sizes_[row].key, sizes_[row].traffic);
  }
  return analysis;
}

StepCommunication::StepCommunication(const Transits& transits, std::span<const Step> steps,
                                     const CommunicationRules& rules)
    : transits_(transits), rules_(rules) {
  for (const Step& step : steps) {
    sections_.push_back({"step" + step.id, true});
    sections_.push_back({"step" + step.id, false});
  }
  const StepFinder finder(steps, StepFinder::End::kIncluded);
  for (const Transits::Entry& entry : transits.entries()) {
    const Row step =
        steps.size() == 1 && rules.lone_step_takes_all ? 0 : finder.find(entry.start_ns);
    if (step == kNoRow) continue;
    sections_[2 * step + (rules.is_point_to_point(entry.name.view()) ? 0 : 1)].entries.push_back(
        &entry);
  }
}

std::vector<StepCommunication::MatrixRow> StepCommunication::matrix_of(
    const Section& section) const {
  struct Use {
    const Transits::Link* link;
    const Transits::Entry* entry;
    double rate;
  };
  using ByLink = std::map<std::pair<uint32_t, uint32_t>, std::vector<Use>>;
  std::map<std::pair<std::string, std::string_view>, ByLink> by_type_and_group;
  for (const Transits::Entry* entry : section.entries) {
    std::string name(entry->name.view());
    if (rules_.types_by_name_and_group) name.append("@").append(entry->group.view());
    ByLink& by_link = by_type_and_group[{rules_.type_of(name), entry->group.view()}];
    for (const Transits::Link& link : transits_.links_of(*entry)) {
      by_link[{link.source, link.destination}].push_back(
          {&link, entry, bandwidth(link.traffic.traffic)});
    }
  }
  std::vector<MatrixRow> rows;
  for (auto& [key, by_link] : by_type_and_group) {
    const auto first = std::ssize(rows);
    for (auto& [ranks, uses] : by_link) {
      std::stable_sort(uses.begin(), uses.end(),
                       [](const Use& a, const Use& b) { return a.rate > b.rate; });
      const auto add = [&, &type = key.first](std::string_view place,
                                              const Use& use) -> MatrixRow& {
        rows.push_back(
            {fmt::format("{}-{}", type, place), use.entry->group, *use.link, use.entry->name});
        return rows.back();
      };
      add("top1", uses.front());
      add("middle", uses[uses.size() / 2]);
      for (size_t place = 1; place <= 3 && (place <= uses.size() || rules_.pads_slowest); ++place) {
        add(fmt::format("bottom{}", place), uses[uses.size() - std::min(place, uses.size())]);
      }
      MatrixRow& total = add("total", uses.front());
      total.name = {};
      for (const Use& use : std::span(uses).subspan(1)) {
        total.link.traffic.traffic.add(use.link->traffic.traffic);
      }
    }
    std::stable_sort(rows.begin() + first, rows.end(),
                     [](const MatrixRow& a, const MatrixRow& b) { return a.label < b.label; });
  }
  return rows;
}

void StepCommunication::write_times(OutputFile& file, bool indents) const {
  SectionWriter writer(file, indents);
  for (size_t index = 0; index < sections_.size(); ++index) {
    writer.begin_section(sections_[index], index % 2 == 0);
    if (sections_[index].entries.empty()) continue;
    TransitAnalysis total;
    for (const Transits::Entry* entry : sections_[index].entries) {
      std::string key = fmt::format("{}@{}", entry->name.view(), entry->group.view());
      // The devices of one process may be ranks of one group, and so have the same names.
      if (entry->device != transits_.entries().front().device) {
        key += fmt::format(" on device {}", entry->device);
      }
      const TransitAnalysis analysis = transits_.analysis_of(*entry);
      writer.begin_member(key);
      print_times_and_bandwidths(writer.out(), entry->start_ns, analysis);
      writer.end_member();
      total.add(analysis);
    }
    writer.begin_member("Total Op Info");
    print_total(writer.out(), total);
    writer.end_member();
  }
  writer.finish();
}

void StepCommunication::write_matrix(OutputFile& file, bool indents) const {
  SectionWriter writer(file, indents);
  for (size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].entries.empty() && sections_[index ^ 1].entries.empty()) continue;
    writer.begin_section(sections_[index], index % 2 == 0);
    std::string last_key;
    for (const MatrixRow& row : matrix_of(sections_[index])) {
      const std::string key = fmt::format("{}@{}", row.label, row.group.view());
      if (key == last_key) {
        fmt::format_to(writer.out(), ", ");
      } else {
        if (!last_key.empty()) writer.end_member();
        writer.begin_member(last_key = key);
      }
      fmt::format_to(writer.out(), R"("{}-{}": {{)", row.link.source, row.link.destination);
      print_link(writer.out(), row.link.traffic);
      if (!row.name.view().empty()) {
        fmt::format_to(writer.out(), R"(, "{}": {})", rules_.name_key,
                       json_string(row.name.view()));
      }
      writer.end_member();
    }
    if (!last_key.empty()) writer.end_member();
  }
  writer.finish();
}

}  // namespace npuprof::inline exporting
