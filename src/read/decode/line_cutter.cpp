#include "read/decode/line_cutter.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kLongestSampleLine = size_t{1} << 16;

}  // namespace

void LineCutter::pass(std::string_view line) {
  // The rest of a torn line may look whole, with the first digits of a number gone.
  if (std::exchange(follows_gap_, false)) return;
  const bool is_too_long = line.size() > kLongestSampleLine;
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.find_first_not_of(" \t") == std::string_view::npos) return;
  ++(!is_too_long && handle_(line) ? tally().records : tally().bad_records);
}

void LineCutter::feed(std::span<const std::byte> block, bool /*starts_slice*/) {
  std::string_view text(reinterpret_cast<const char*>(block.data()), block.size());
  const auto hold = [&](std::string_view part) {
    if (pending_.size() <= kLongestSampleLine) pending_.append(part);
  };
  for (size_t end = text.find(line_end_); end != std::string_view::npos;
       end = text.find(line_end_)) {
    if (pending_.empty()) {
      pass(text.substr(0, end));
    } else {
      hold(text.substr(0, end));
      pass(pending_);
      pending_.clear();
    }
    text.remove_prefix(end + 1);
  }
  hold(text);
}

void LineCutter::interrupt(std::optional<Gap> gap) {
  pending_.clear();
  follows_gap_ = gap.has_value();
}

void LineCutter::finish() {
  tally().ends_in_torn_record = !pending_.empty() && !follows_gap_;
  pending_.clear();
}

}  // namespace npuprof::inline read
