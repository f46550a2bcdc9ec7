// What a lane function sees and returns. Each instruction has one overload of compute(), which
// takes In<its opcode> and returns D, or Pd as a Truth, or both as a Flagged.
//
// The compiler turns a loop over compute() into vector code, provided that it has no branch. So
// conditions are words of all ones or all zeros, and choose() stands in for `if`.
#pragma once

#include <cstdint>
#include <type_traits>

#include "arch/instruction.h"
#include "arch/lanes.h"

namespace smx::arithmetic {

template <typename Word = uint32_t>
constexpr Word ones_if(bool condition) {
  return Word{0} - Word{condition};
}

template <typename Word>
constexpr Word choose(Word condition, Word if_ones, std::type_identity_t<Word> if_zeros) {
  return if_zeros ^ ((if_ones ^ if_zeros) & condition);
}

template <typename Word>
constexpr unsigned kBits = 8 * sizeof(Word);
template <typename Word>
constexpr Word kTopBit = Word{1} << (kBits<Word> - 1);

// The top bit, copied into every bit.
template <typename Word>
constexpr Word spread_sign(Word word) {
  return static_cast<std::make_signed_t<Word>>(word) >> (kBits<Word> - 1);
}

struct Truth {
  uint32_t ones;
};

struct Flagged {
  uint32_t value;
  uint32_t flag;  // Pd or the carry out, as all ones or all zeros.
};

template <unsigned kRegisters>
using Word = std::conditional_t<kRegisters == 2, uint64_t, uint32_t>;

template <Opcode kOpcode>
struct In {
  Word<info(kOpcode).a_width()> a;  // For S2R, the packed thread id.
  Word<info(kOpcode).b_width()> b;  // The scalar, if the row has no B.
  Word<info(kOpcode).c_width()> c;  // Without a C: S2R's register number, or ISCADD's scale.
  uint32_t p;                       // All ones or all zeros. The carry flag, in a row with .X.
  uint32_t q;
  uint32_t lane;
  LaneMask active;
  LaneMask ballot;          // The active lanes where P holds.
  const uint32_t* every_a;  // A in all 32 lanes.
  Modifiers modifiers;

  // A flag that the row does not list is off, so instructions can share helpers.
  template <Modifier kFlag>
  constexpr bool has() const {
    constexpr bool kListed = info(kOpcode).has(kFlag);
    return kListed && modifiers.has(kFlag);
  }
  template <Modifier kFlag, typename Mask = uint32_t>
  constexpr Mask ones() const {
    return ones_if<Mask>(has<kFlag>());
  }
};

// AND and OR both set the bits that X and Y share; OR and XOR both set those where they differ.
constexpr uint32_t apply(Logic logic, uint32_t x, uint32_t y) {
  return (x & y & ones_if(logic < Logic::XOR)) | ((x ^ y) & ones_if(logic != Logic::AND));
}

// A comparison is the set of outcomes for which it is true.
enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// In the order of FloatCompare, which starts as IntCompare does.
inline constexpr std::array<uint32_t, 16> kComparisons{
    kEqual,
    kLess | kGreater,
    kLess,
    kLess | kEqual,
    kGreater,
    kGreater | kEqual,
    kLess | kEqual | kGreater,
    kUnordered,
    kUnordered | kEqual,
    kUnordered | kLess | kGreater,
    kUnordered | kLess,
    kUnordered | kLess | kEqual,
    kUnordered | kGreater,
    kUnordered | kGreater | kEqual,
};

template <typename Comparison, typename Number>
constexpr uint32_t compare(Comparison comparison, Number x, Number y) {
  const uint32_t less = ones_if(x < y);
  const uint32_t equal = ones_if(x == y);
  const uint32_t greater = ones_if(x > y);
  const uint32_t outcome = (less & kLess) | (equal & kEqual) | (greater & kGreater) |
                           (~(less | equal | greater) & kUnordered);
  return ones_if((outcome & kComparisons[static_cast<unsigned>(comparison)]) != 0);
}

}  // namespace smx::arithmetic
