// Lane functions for conversions.
#pragma once

#include <cmath>
#include <limits>

#include "arch/arithmetic/float_format.h"
#include "arch/arithmetic/float_lanes.h"

namespace smx::arithmetic {

// Other instructions round in the host's current mode. Changing that is slow, and these ones are
// mostly directed, as in a cast to int or floorf(), so they do without.
constexpr bool rounds_by_itself(Opcode opcode) {
  using enum Opcode;
  return ShortList{Frnd, Drnd, F16FromF32, I32FromF32, I64FromF32, I32FromF64, I64FromF64}.contains(
      opcode);
}

// A, rounded to a whole number.
template <Opcode kOpcode>
constexpr auto whole_a(const In<kOpcode>& in) {
  const auto x = float_a(in);
  const auto when = [&](Round round, auto whole) {
    return as_bits(whole) & ones_if<decltype(in.a)>(in.modifiers.template get<Round>() == round);
  };
  return as_float(when(Round::RN, std::nearbyint(x)) | when(Round::RZ, std::trunc(x)) |
                  when(Round::RM, std::floor(x)) | when(Round::RP, std::ceil(x)));
}

// Clamps a whole number to the range of Integer. A NaN gives 0.
template <typename Integer, typename Float>
constexpr Integer clamp_to(Float whole) {
  using Limits = std::numeric_limits<Integer>;
  constexpr Float kLowest = Limits::min();
  constexpr Float kBeyond = static_cast<Float>((Limits::max() >> 1) + 1) * 2;
  using Word = decltype(as_bits(whole));
  const Word fits = ones_if<Word>(whole >= kLowest) & ones_if<Word>(whole < kBeyond);
  const Float in_range = as_float(as_bits(whole) & fits);
  return static_cast<Integer>(in_range) | (ones_if<Integer>(whole < kLowest) & Limits::min()) |
         (ones_if<Integer>(whole >= kBeyond) & Limits::max());
}

template <typename Word, Opcode kOpcode>
constexpr Word float_to_integer(const In<kOpcode>& in) {
  constexpr Word kFromNan = kBits<Word> == 32 && kBits<decltype(in.a)> == 32 ? 0 : kTopBit<Word>;
  const auto whole = whole_a(in);
  return choose(in.template ones<Modifier::Unsigned, Word>(), clamp_to<Word>(whole),
                clamp_to<std::make_signed_t<Word>>(whole)) |
         (ones_if<Word>(std::isnan(whole)) & kFromNan);
}

template <typename Float, Opcode kOpcode>
constexpr auto integer_to_float(const In<kOpcode>& in) {
  using Word = decltype(as_bits(Float{}));
  const auto as_signed = static_cast<std::make_signed_t<decltype(in.a)>>(in.a);
  // Some hosts convert by subtracting, which gives -0 when rounding down.
  const Word from_unsigned = as_bits(static_cast<Float>(in.a)) & ~kTopBit<Word>;
  return choose(in.template ones<Modifier::Unsigned, Word>(), from_unsigned,
                as_bits(static_cast<Float>(as_signed)));
}

inline uint32_t compute(const In<Opcode::Frnd>& in) { return finish(in, whole_a(in)); }
inline uint64_t compute(const In<Opcode::Drnd>& in) { return finish(in, whole_a(in)); }

// Between FP32 and FP64, IEEE hosts treat a NaN as the GPU does: it keeps its sign and the top of
// its payload, and becomes quiet.
inline uint32_t compute(const In<Opcode::F32FromF64>& in) {
  return flushed(in, as_bits(static_cast<float>(float_a(in))));
}

inline uint64_t compute(const In<Opcode::F64FromF32>& in) {
  return as_bits(static_cast<double>(float_a(in)));
}

inline uint32_t compute(const In<Opcode::F16FromF32>& in) {
  return kHalf.pack(kSingle.unpack(flushed(in, in.a)), in.modifiers.get<Round>());
}

inline uint32_t compute(const In<Opcode::F32FromF16>& in) {
  return kSingle.pack(kHalf.unpack(in.a));
}

inline uint32_t compute(const In<Opcode::I32FromF32>& in) { return float_to_integer<uint32_t>(in); }
inline uint64_t compute(const In<Opcode::I64FromF32>& in) { return float_to_integer<uint64_t>(in); }
inline uint32_t compute(const In<Opcode::I32FromF64>& in) { return float_to_integer<uint32_t>(in); }
inline uint64_t compute(const In<Opcode::I64FromF64>& in) { return float_to_integer<uint64_t>(in); }
inline uint32_t compute(const In<Opcode::F32FromI32>& in) { return integer_to_float<float>(in); }
inline uint32_t compute(const In<Opcode::F32FromI64>& in) { return integer_to_float<float>(in); }
inline uint64_t compute(const In<Opcode::F64FromI32>& in) { return integer_to_float<double>(in); }
inline uint64_t compute(const In<Opcode::F64FromI64>& in) { return integer_to_float<double>(in); }

}  // namespace smx::arithmetic
