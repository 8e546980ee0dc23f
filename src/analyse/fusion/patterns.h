// The runs of small kernels that one fused kernel can replace.
//
// Programs order the same operations differently, and add casts and copies in between. So a pattern
// is no fixed list. It names one *anchor* kernel, and how many kernels of each class lie before and
// after it, in any order.
#pragma once

#include <span>
#include <vector>

#include "model/trace/kernel_class.h"

namespace npuprof::inline analyse {

class ClassSet {
 public:
  constexpr ClassSet(std::initializer_list<KernelClass> classes) {
    for (const KernelClass each : classes) bits_ |= uint64_t{1} << static_cast<unsigned>(each);
  }
  constexpr bool has(KernelClass each) const {
    return (bits_ >> static_cast<unsigned>(each) & 1) != 0;
  }

 private:
  uint64_t bits_ = 0;
};

struct PatternPart {
  enum Flag : uint8_t {
    kOutermost = 1,  // Nothing of the pattern lies beyond it.
    kStays = 2,      // It must be there, but the fused kernel does not replace it.
  };
  ClassSet classes;
  uint8_t least, most;
  uint8_t flags = 0;
};

enum class Remedy : uint8_t {
  kFuse,    // One kernel remains, about as long as the longest, or as the matrix products together.
  kHalve,   // One kernel remains, half as long as all together.
  kRemove,  // Nothing remains.
  kHoist,   // Only the first of each step remains.
};

struct Pattern {
  std::string_view key;
  const char* what;
  Remedy remedy;
  const char *action, *with_torch, *with_mindspore;
  KernelClass anchor = KernelClass::kOther;
  std::vector<PatternPart> before = {}, after = {};
  // These may lie between the parts. They are replaced too, unless the remedy is kRemove.
  ClassSet fillers = {KernelClass::kCast, KernelClass::kLayout};
  ClassSet leading = {};  // Up to `most_leading` of these in front belong to the pattern.
  uint8_t most_leading = 0;
};

// In the order in which they are tried. Several may share a key.
std::span<const Pattern> fusion_patterns();

// These three are found by other means than an anchor.
const Pattern& optimizer_pattern();
const Pattern& undone_cast_pattern();
const Pattern& repeated_run_pattern();

}  // namespace npuprof::inline analyse
