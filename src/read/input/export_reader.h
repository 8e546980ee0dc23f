// Reads one export, from whichever of its files hold the most. A damaged file costs only itself.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "model/health.h"
#include "model/layer.h"
#include "model/rank_analysis.h"
#include "model/trace/builder.h"
#include "read/import/database.h"
#include "read/input/input.h"

namespace npuprof::inline read {

class ExportReader {
 public:
  // It must not outlive either argument, and adds its findings to `health`.
  ExportReader(const Input& input, Health& health);

  // Finishes the trace of raw data or of an export, and notes the damage that this finds.
  Trace finish(TraceBuilder& builder);
  // `narrow` gets the trace before its memory is read.
  Trace read_trace(TraceBuilder& builder, const std::function<void(Trace&)>& narrow);
  // The timeline's, or else those of the traces and the database.
  std::vector<Layer> read_layers(std::span<const Trace> traces);
  void read_remaining_files();
  RankAnalysis& analysis();
  void read_metadata(const std::filesystem::path& file, bool with_groups, RankAnalysis& analysis);

  // Notes a loss once, however often a file is read. Any thread may call it.
  void lose(const std::filesystem::path& file, const Phrase& cause, const Phrase& effect);
  void note(const Phrase& cause, const Phrase& effect);
  // Throws an InputError, with the first damage as its cause if there is any.
  [[noreturn]] void refuse_as_empty();

 private:
  // False if the file is absent or damaged.
  bool read_file(const std::filesystem::path& file, const std::function<void()>& read);
  void read_summary(const ExportFiles::Paths* slices, const ReadRows& read);
  void read_timeline_file(TraceBuilder& builder, bool only_framework);
  void read_events(TraceBuilder& builder, std::optional<Database>& database);
  void check_stated_sums(const Trace& trace, std::optional<double> in_overlap_ns);

  const Input& input_;
  const ExportFiles& files_;
  Health& health_;
  std::mutex health_mutex_;
  std::optional<RankAnalysis> analysis_;
};

}  // namespace npuprof::inline read
