// What each instruction should give, written without the product's code: floats with MPFR, and
// integers with wide arithmetic and loops over bits.
#pragma once

#include <map>

#include "tests/arithmetic/trial.h"

namespace smx::test {

using Formulas = std::map<Opcode, LaneOutputs (*)(const LaneInputs&)>;

Formulas integer_formulas();
Formulas float_formulas();

inline bool has(const LaneInputs& in, Modifier flag) {
  return info(in.opcode).has(flag) && in.modifiers.has(flag);
}

inline bool combine(const LaneInputs& in, bool x, bool y) {
  const auto logic = in.modifiers.get<Logic>();
  return logic == Logic::AND ? x && y : logic == Logic::OR ? x || y : x != y;
}

// A comparison's number is its place in this list.
template <typename Number>
bool compare(unsigned comparison, Number x, Number y) {
  const bool unordered = !(x <= y || x >= y);
  return std::array<bool, 16>{x == y,     x < y || x > y, x<y, x <= y, x> y,   x >= y,
                              !unordered, unordered,      unordered || x == y, x != y,
                              !(x >= y),  !(x > y),       !(x <= y),           !(x < y)}
      .at(comparison);
}

// A signed or unsigned operand's value, as the instruction says.
inline __int128 integer(const LaneInputs& in, uint64_t bits, unsigned width = 1) {
  if (has(in, Modifier::Unsigned)) return width == 2 ? bits : static_cast<uint32_t>(bits);
  return width == 2 ? static_cast<int64_t>(bits) : static_cast<int32_t>(bits);
}

}  // namespace smx::test
