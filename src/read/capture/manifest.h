// The file npuprof.manifest lists the results that we wrote into its folder, and what each was made
// from. Writers learn from it what they may replace; readers learn the rank, the host, and whether
// a file is only a part. docs/results.md describes its format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/health.h"
#include "read/capture/identity.h"
#include "read/capture/signature.h"

namespace npuprof::inline read {

inline constexpr std::string_view kManifestName = "npuprof.manifest";
// The table by which a database says that it is a part.
inline constexpr std::string_view kPartTable = "NPUPROF_PART";

// What one run made its results from.
struct Origin {
  Identity identity;
  // As typed, such as "--steps 3" and "--only api". Each is empty if nothing was left out.
  std::string window, keys;
  // It was written beside results that hold more, from raw data that had been cleared or damaged.
  bool is_salvaged = false;
  Signature signature;
  std::vector<uint32_t> damage;  // A checksum of each loss that was reported, in rising order.
};

std::vector<uint32_t> damage_checksums(std::span<const Finding> findings);

struct ListedFile {
  enum Role : uint8_t {
    kAllKeys,   // It has all that such a file can hold for the origin's window.
    kSomeKeys,  // A timeline or database that has only the origin's keys.
    kMetadata,  // A copy of a file of the capture or the framework.
  };
  std::string name;  // Relative to the manifest's folder.
  uint64_t bytes = 0;
  Role role = kAllKeys;
};

struct ListedRun {
  Origin origin;
  std::vector<ListedFile> files;
};
using Manifest = std::vector<ListedRun>;  // The latest run is last.

// Empty if the folder has none. They throw an InputError with the cause alone.
Manifest read_manifest(const std::filesystem::path& folder);
Manifest parse_manifest(std::string_view text);
// A damaged manifest vouches for nothing, so its files count as somebody else's.
Manifest read_manifest_if_sound(const std::filesystem::path& folder);

std::string manifest_text(const Manifest& manifest);

// What a file lacks, such as "--steps 3 --only api". It is empty for a whole file.
std::string describe_part(const Origin& origin, ListedFile::Role role);

}  // namespace npuprof::inline read
