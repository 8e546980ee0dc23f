#include "app/answers/gather.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "app/answers/memory_budget.h"
#include "app/answers/packing.h"
#include "base/error.h"
#include "base/say.h"
#include "base/side_by_side.h"
#include "base/strings.h"
#include "base/timings.h"
#include "export/cluster/stored_analysis.h"
#include "export/input_forms.h"
#include "read/capture/byte_source.h"
#include "read/import/file_reader.h"
#include "write/output_file.h"

namespace npuprof::inline app {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  InputSummary summary;
  std::vector<Spill::Ticket> analyses;
  Phrase error;
  bool is_reused = false;
};

void summarise_or_reuse(const Input& input, const GatherOptions& options, Outcome& outcome) {
  if (options.cache.empty()) {
    outcome.summary = summarise(input, options.part, options.with_analysis);
    return;
  }
  fs::path file = options.cache / cache_key(input, options);
  if (fs::exists(file.replace_extension(".error"))) {
    outcome.error = trim(read_small_file(file));
    fs::remove(file);
    return;
  }
  std::optional<InputSummary> cached;
  if (fs::exists(file.replace_extension(".summary"))) cached = unpack_summary(read_unzipped(file));
  outcome.is_reused = cached.has_value();
  outcome.summary =
      cached ? std::move(*cached) : summarise(input, options.part, options.with_analysis);
  if (cached) return;
  OutputFile output(file);
  output.append(pack(outcome.summary));
  output.finish();
  output.publish();
}

Outcome reduce(const Input& input, const GatherOptions& options, Spill& spill) {
  Outcome outcome;
  try {
    summarise_or_reuse(input, options, outcome);
  } catch (const InputError& error) {
    outcome.error = error.message();
  }
  for (RankSummary& rank : outcome.summary.ranks) {
    rank.path = input.path;
    outcome.analyses.push_back(options.with_analysis ? spill.put(rank.analysis) : Spill::Ticket());
    release(rank.analysis);
  }
  return outcome;
}

std::vector<Outcome> reduce_all(std::span<const Input> inputs, const GatherOptions& options,
                                Spill& spill, Progress& progress) {
  const TimedPass pass("the ranks, side by side");
  std::vector<Outcome> outcomes(inputs.size());
  std::vector<const Input*> all;
  for (const Input& input : inputs) all.push_back(&input);
  progress.expect(inputs.size());
  run_side_by_side(inputs.size(), inputs_at_once(all), [&](size_t index) {
    outcomes[index] = reduce(inputs[index], options, spill);
    progress.advance(1);
    return nullptr;
  });
  return outcomes;
}

struct Entry {
  RankSummary* rank;
  Spill::Ticket analysis;
  const Input* input;
};

// A capture without a framework may know only its device, which each host numbers from 0. Each
// instance of a server numbers its ranks from 0 too.
void number_ranks(std::vector<Entry>& entries, std::vector<Finding>& findings) {
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    return std::tie(entry.rank->host_name, entry.rank->host_uid, entry.rank->device);
  });
  std::set<uint32_t> numbers;
  for (const Entry& entry : entries) numbers.insert(entry.rank->rank);
  if (numbers.size() < entries.size()) {
    findings.push_back({false, entries.front().rank->path,
                        say("has a rank that other hosts or instances have too"),
                        say("ranks are numbered by host name and device")});
    for (uint32_t index = 0; index < entries.size(); ++index) entries[index].rank->rank = index;
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.rank->rank; });
}

// A link's ends are places in a group, and no group is larger than the job.
std::vector<uint32_t> find_absent_ranks(const Run& run, std::span<const RankSummary> ranks) {
  uint32_t world_size = run.world_size;
  std::vector<uint32_t> present;
  for (const RankSummary& rank : ranks) {
    present.push_back(rank.rank);
    for (const GroupTime& group : rank.groups) {
      for (const PeerSum& peer : group.peers) {
        constexpr uint32_t kMaxRanks = 1 << 20;
        if (peer.rank < kMaxRanks) world_size = std::max(world_size, peer.rank + 1);
      }
    }
    for (const LinkSummary& link : rank.links) {
      for (const uint32_t place : {link.source, link.destination}) {
        if (place != kNoPlace) world_size = std::max(world_size, place + 1);
      }
    }
  }
  return absent_ranks(std::move(present), world_size, run.states_ranks);
}

}  // namespace

InputSummary summarise(const Input& input, const LoadOptions& part, bool with_analysis) {
  Progress uncounted;
  OpenInput open(input, part, uncounted);
  InputSummary result;
  const std::vector<Trace> traces = open.traces(Detail::kDevice);
  // The vendor's cluster files keep the vendor's definitions.
  std::vector<Trace> for_files;
  if (with_analysis && std::ranges::any_of(traces, &Trace::differs_from_vendor))
    for_files = open.traces(Detail::kDevice, Definitions::kOfVendor);
  for (const Trace& trace : traces) {
    const auto other = std::ranges::find(for_files, trace.device, &Trace::device);
    const RankAnalysis analysis = analysis_of(open, other == for_files.end() ? trace : *other);
    result.ranks.push_back(summarise_rank(trace, analysis, input.path));
    if (with_analysis) result.ranks.back().analysis = store_analysis(analysis);
  }
  result.findings = open.health().findings;
  for (Finding& finding : result.findings) finding.path = open.path_of(finding);
  return result;
}

std::string cache_key(const Input& input, const GatherOptions& options) {
  uint64_t hash = fingerprint_of(input).hash;
  const auto mix = [&](auto first, auto last) {
    hash = std::hash<std::string>()(fmt::format("{} {} {}", hash, first, last));
  };
  for (const auto& [first, last] : options.part.steps) mix(first, last);
  if (const TimeRange* time = options.part.time()) mix(-time->from_ns - 1, time->to_ns);
  for (const std::string& word : options.part.interpretation.communicating) mix(word, 0);
  return fmt::format("{:016x}-{}{}", hash, kSummaryVersion, options.with_analysis ? "-full" : "");
}

Gathered gather(const Run& run, const GatherOptions& options, Spill& spill, Progress& progress) {
  const std::span<const Input> inputs = run.inputs;
  if (!options.cache.empty()) fs::create_directories(options.cache);
  std::vector<Outcome> outcomes = reduce_all(inputs, options, spill, progress);
  Gathered all;
  std::vector<Entry> entries;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Outcome& outcome = outcomes[index];
    all.reused += outcome.is_reused ? 1 : 0;
    all.findings.insert(all.findings.end(), outcome.summary.findings.begin(),
                        outcome.summary.findings.end());
    if (!outcome.error.empty()) all.skipped.push_back(outcome.error);
    for (size_t device = 0; device < outcome.summary.ranks.size(); ++device) {
      RankSummary& rank = outcome.summary.ranks[device];
      if (rank.steps.empty()) {
        all.skipped.push_back(say("{}: has no kernels, collectives or step times", rank.path));
      } else {
        entries.push_back({&rank, outcome.analyses[device], &inputs[index]});
      }
    }
  }
  if (entries.empty()) throw InputError(all.skipped.front());
  number_ranks(entries, all.findings);
  for (const Entry& entry : entries) {
    all.ranks.push_back(std::move(*entry.rank));
    all.analyses.push_back(entry.analysis);
    all.inputs.push_back(entry.input);
  }
  std::vector<RankGroups> groups;
  for (RankSummary& rank : all.ranks) groups.push_back({rank.rank, &rank.groups});
  infer_peer_ranks(groups);
  all.part = options.part;
  all.absent_ranks = find_absent_ranks(run, all.ranks);
  return all;
}

}  // namespace npuprof::inline app
