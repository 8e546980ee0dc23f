#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <random>

namespace npuprof {

// In [least, most], inside a property. RapidCheck shows it on failure, and shrinks it.
template <class Number = size_t>
Number pick(std::type_identity_t<Number> least, std::type_identity_t<Number> most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

// For bulk data, which would be slow to draw from RapidCheck value by value.
class Dice {
 public:
  explicit Dice(uint64_t seed = pick(0, UINT32_MAX)) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint64_t below(uint64_t end) { return engine_() % end; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  // Every bit width is equally likely, and so are both signs.
  int64_t integer() {
    const auto value = static_cast<int64_t>(bits());
    return value >> below(64);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace npuprof
