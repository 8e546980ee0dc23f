#include "read/input/left_out.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "read/import/recognise.h"
#include "read/input/export_match.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

using Causes = std::map<const Input*, std::string>;

void choose_between(const Input& exported, const Input& raw, Causes& causes) {
  if (outlives_raw_data(exported.exported, raw.raw.value())) {
    causes[&raw] = "has lost raw data that its export " + exported.path.string() + " still has";
  } else {
    causes[&exported] = "is an export of " + raw.path.string();
  }
}

// Our own exports say what they were made from: raw data, or the files of another export.
void find_listed_copies(const std::vector<Input>& inputs, Causes& causes) {
  if (std::ranges::none_of(inputs,
                           [](const Input& each) { return each.exported.origin.has_value(); })) {
    return;
  }
  std::multimap<uint32_t, const Input*> raw_by_identity;
  std::multimap<std::string, const Input*> exports_by_file;
  for (const Input& input : inputs) {
    if (input.raw) raw_by_identity.emplace(capture_identity(sign_raw_data(*input.raw)), &input);
    for (const fs::path& file : input.exported.files_with_events()) {
      exports_by_file.emplace(file.filename(), &input);
    }
  }
  for (const Input& input : inputs) {
    if (!input.exported.origin || input.exported.origin->signature.empty()) continue;
    const Signature& made_from = input.exported.origin->signature;
    for (auto [each, end] = raw_by_identity.equal_range(capture_identity(made_from)); each != end;
         ++each) {
      const Input& other = *each->second;
      const Found& raw = other.raw.value();
      if (compare_signatures(made_from, sign_raw_data(raw)).kind == SignatureMatch::kOther)
        continue;
      choose_between(input, other, causes);
    }
    for (auto [each, end] = exports_by_file.equal_range(made_from.front().name); each != end;
         ++each) {
      const Input& other = *each->second;
      const Signature present = sign_files(other.exported.files_with_events());
      if (compare_signatures(made_from, present).kind == SignatureMatch::kSame) {
        causes[&input] = "was converted from " + other.path.string();
      }
    }
  }
}

bool may_be_export_of(const Identity& copy, const Identity& raw) {
  if (!raw.session || (!copy.session && !copy.some_time_ns)) return false;
  // The sessions of a framework and of its capture do not begin together.
  const Interval when =
      copy.session.value_or(Interval{copy.some_time_ns.value_or(0), copy.some_time_ns.value_or(0)});
  const auto device = copy.devices.empty() ? copy.some_device : copy.devices.front();
  return when.start_ns <= raw.session->end_ns && when.end_ns >= raw.session->start_ns &&
         (!copy.rank || copy.rank == raw.rank_or_device()) &&
         (!device || std::ranges::count(raw.devices, *device) > 0) &&
         (copy.host_name.empty() || copy.host_name == raw.host_name);
}

// Other exports are known by their place and time.
void find_unlisted_copies(const std::vector<Input>& inputs, Causes& causes) {
  for (const Input& input : inputs) {
    if (input.raw || input.exported.origin) continue;
    const auto raw = std::ranges::find_if(inputs, [&](const Input& other) {
      return other.raw && !causes.contains(&other) &&
             may_be_export_of(input.identity, other.identity);
    });
    if (raw != inputs.end()) choose_between(input, *raw, causes);
  }
}

bool has_no_device(const Input& input) {
  if (input.identity.rank) return false;
  if (input.raw) return input.raw->framework && input.raw->framework->capture.empty();
  const ExportFiles::Paths& timeline = input.exported.timeline;
  try {
    return timeline.size() == 1 && input.exported.files_with_events().size() == 1 &&
           !file_mentions(timeline.front(), R"("kernel")") &&
           !file_mentions(timeline.front(), R"("Kernel")") &&
           !file_mentions(timeline.front(), "Ascend Hardware");
  } catch (const InputError&) {
    return false;
  }
}

// A server's front end is profiled along with its workers.
void find_front_ends(const std::vector<Input>& inputs, Causes& causes) {
  std::set<fs::path> folders_with_ranks;
  for (const Input& input : inputs) {
    if (input.identity.rank) folders_with_ranks.insert(input.path.parent_path());
  }
  for (const Input& input : inputs) {
    if (folders_with_ranks.contains(input.path.parent_path()) && has_no_device(input)) {
      causes.try_emplace(&input, "has neither a rank nor a device");
    }
  }
}

}  // namespace

void leave_out_extras(std::vector<Input>& inputs, std::vector<LeftOut>& left_out) {
  Causes causes;
  find_listed_copies(inputs, causes);
  find_unlisted_copies(inputs, causes);
  find_front_ends(inputs, causes);
  if (causes.size() == inputs.size()) return;
  std::vector<Input> kept;
  for (Input& input : inputs) {
    if (const auto cause = causes.find(&input); cause != causes.end()) {
      left_out.push_back({input.path, cause->second});
    } else {
      kept.push_back(std::move(input));
    }
  }
  inputs = std::move(kept);
}

}  // namespace npuprof::inline read
