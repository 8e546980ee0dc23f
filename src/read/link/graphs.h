// Models: what the graph engine said as it loaded them, and graphs captured from eager launches.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <vector>

#include "model/profile.h"
#include "read/decode/host_data.h"
#include "read/link/names.h"

namespace npuprof::inline read {

// Fills the profile's model names, fusions and logical streams.
void link_graphs(const HostData& host, Names& names, Profile& profile);

// A captured kernel is launched outside any model or node call, so records that name its stream
// and task stand in for both.
class CapturedGraphs {
 public:
  explicit CapturedGraphs(const GraphData& graphs);

  uint32_t model_of(const RawLaunch& launch) const;
  // Null if there is none.
  const RawCapturedOperator* operator_of(const RawLaunch& launch, bool has_wide_ids) const;

 private:
  using Stream = std::pair<uint32_t, uint32_t>;  // Device and stream.

  absl::flat_hash_map<Stream, std::vector<RawStreamCapture>> captures_;
  // By stream, task and model; kNoModel gives the last of any model.
  absl::flat_hash_map<std::tuple<Stream, uint32_t, uint32_t>, const RawCapturedOperator*>
      operators_;
};

}  // namespace npuprof::inline read
