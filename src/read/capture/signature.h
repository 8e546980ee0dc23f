// A signature says which raw data a result was made from. It is cheap to take, since it reads only
// the two ends of each source, and it tells whether that raw data is still all there.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "read/capture/discover.h"

namespace npuprof::inline read {

// All slices of one kind in one folder, or one file of metadata or of a framework.
struct SourceSignature {
  std::string name;  // Such as "host/aging.api_event.data".
  uint64_t bytes = 0;
  uint32_t head_bytes = 0, head_crc = 0, tail_crc = 0;
  // Manifests do not store it. It lets a source that has grown be matched with its shorter self.
  std::string head = {};
};
using Signature = std::vector<SourceSignature>;

Signature sign_raw_data(const Found& found);
// For results that are made from the files of another export.
Signature sign_files(std::span<const std::filesystem::path> files);
SourceSignature sign_text(std::string name, std::string text);

// The same for all signatures of one capture, even after its data folders were cleared.
uint32_t capture_identity(const Signature& signature);

struct SignatureMatch {
  enum Kind : uint8_t { kSame, kGrown, kShrunk, kOther };
  Kind kind = kSame;
  std::string source = {};  // The first that has shrunk, or that is another.
};

// How `present` stands to the raw data that gave `earlier`.
SignatureMatch compare_signatures(const Signature& earlier, const Signature& present);

}  // namespace npuprof::inline read
