// Lane functions for FP32 and FP64 arithmetic. The host's IEEE unit computes and rounds; the code
// here adds what is the GPU's own: operand modifiers, flushing, saturation and the bits of a NaN.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "arch/arithmetic/lane.h"
#include "arch/arithmetic/special_functions.h"

namespace smx::arithmetic {

constexpr uint32_t kNan32 = 0x7fffffff;
constexpr uint32_t kOne32 = 0x3f800000;
constexpr uint32_t kExponent32 = 0x7f800000;
constexpr uint64_t kInvalid64 = 0xfff8000000000000;
constexpr uint64_t kQuiet64 = uint64_t{1} << 51;

constexpr float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr double as_float(uint64_t bits) { return std::bit_cast<double>(bits); }
constexpr uint32_t as_bits(float number) { return std::bit_cast<uint32_t>(number); }
constexpr uint64_t as_bits(double number) { return std::bit_cast<uint64_t>(number); }

template <typename Word>
constexpr Word ones_if_nan(Word bits) {
  return ones_if<Word>(std::isnan(as_float(bits)));
}

// Applies .FTZ.
template <Opcode kOpcode, typename Word>
constexpr Word flushed(const In<kOpcode>& in, Word bits) {
  if constexpr (kBits<Word> == 64) return bits;
  const uint32_t flush = ones_if((bits & kExponent32) == 0) & in.template ones<Modifier::Flush>();
  return bits & ~(flush >> 1);
}

template <typename Word>
constexpr auto with_sign(Word bits, bool magnitude, bool negate) {
  constexpr unsigned kSign = kBits<Word> - 1;
  return as_float((bits & ~(Word{magnitude} << kSign)) ^ Word{negate} << kSign);
}

// The operands as numbers, with their modifiers applied.
template <Opcode kOpcode>
constexpr auto float_a(const In<kOpcode>& in) {
  return with_sign(flushed(in, in.a), in.template has<Modifier::AbsA>(),
                   in.template has<Modifier::NegateA>());
}
template <Opcode kOpcode>
constexpr auto float_b(const In<kOpcode>& in) {
  return with_sign(flushed(in, in.b), in.template has<Modifier::AbsB>(),
                   in.template has<Modifier::NegateB>());
}
template <Opcode kOpcode>
constexpr auto float_c(const In<kOpcode>& in) {
  return with_sign(flushed(in, in.c), false, in.template has<Modifier::NegateC>());
}

// An FP32 result has one NaN, and may be flushed and saturated.
template <Opcode kOpcode>
constexpr uint32_t finish(const In<kOpcode>& in, float result) {
  const uint32_t nan = ones_if_nan(as_bits(result));
  const uint32_t bits = flushed(in, as_bits(result));
  const uint32_t saturated = std::min(bits, kOne32) & ~(spread_sign(bits) | nan);
  return choose(in.template ones<Modifier::Saturate>(), saturated, choose(nan, kNan32, bits));
}

// An FP64 result passes on a NaN operand, made quiet but otherwise as it was: B before C before A.
template <Opcode kOpcode>
constexpr uint64_t finish(const In<kOpcode>& in, double result) {
  const auto prefer = [](auto operand, uint64_t other) {
    if constexpr (kBits<decltype(operand)> == 64)
      return choose(ones_if_nan(operand), operand, other);
    return other;
  };
  const uint64_t nan = prefer(in.b, prefer(in.c, prefer(in.a, kInvalid64))) | kQuiet64;
  return choose(ones_if_nan(as_bits(result)), nan, as_bits(result));
}

// The lesser or greater operand, with -0 below +0. It is a NaN only if both are.
template <Opcode kOpcode>
constexpr auto extreme(const In<kOpcode>& in, bool greater) {
  using Word = decltype(in.a);
  const auto order = [](Word bits) {
    return static_cast<std::make_signed_t<Word>>(bits ^ (spread_sign(bits) >> 1));
  };
  const Word a = as_bits(float_a(in));
  const Word b = as_bits(float_b(in));
  const Word a_wins = ones_if<Word>(order(a) < order(b)) ^ ones_if<Word>(greater);
  return finish(in, as_float(choose((a_wins & ~ones_if_nan(a)) | ones_if_nan(b), a, b)));
}

template <Opcode kOpcode>
constexpr Truth compare_floats(const In<kOpcode>& in) {
  const Modifiers modifiers = in.modifiers;
  const uint32_t holds = compare(modifiers.get<FloatCompare>(), float_a(in), float_b(in));
  return {apply(modifiers.get<Logic>(), holds, in.p)};
}

inline uint32_t compute(const In<Opcode::Fadd>& in) {
  return finish(in, float_a(in) + float_b(in));
}
inline uint64_t compute(const In<Opcode::Dadd>& in) {
  return finish(in, float_a(in) + float_b(in));
}
inline uint32_t compute(const In<Opcode::Fmul>& in) {
  return finish(in, float_a(in) * float_b(in));
}
inline uint64_t compute(const In<Opcode::Dmul>& in) {
  return finish(in, float_a(in) * float_b(in));
}

inline uint32_t compute(const In<Opcode::Ffma>& in) {
  return finish(in, std::fma(float_a(in), float_b(in), float_c(in)));
}

inline uint64_t compute(const In<Opcode::Dfma>& in) {
  return finish(in, std::fma(float_a(in), float_b(in), float_c(in)));
}

inline uint32_t compute(const In<Opcode::Fmin>& in) { return extreme(in, false); }
inline uint64_t compute(const In<Opcode::Dmin>& in) { return extreme(in, false); }
inline uint32_t compute(const In<Opcode::Fmax>& in) { return extreme(in, true); }
inline uint64_t compute(const In<Opcode::Dmax>& in) { return extreme(in, true); }
inline Truth compute(const In<Opcode::Fsetp>& in) { return compare_floats(in); }
inline Truth compute(const In<Opcode::Dsetp>& in) { return compare_floats(in); }

inline uint32_t compute(const In<Opcode::Mufu>& in) {
  const uint32_t operand = in.a ^ (in.ones<Modifier::NegateA>() << 31);
  return special_function(in.modifiers.get<Function>(), operand, in.has<Modifier::Flush>());
}

}  // namespace smx::arithmetic
