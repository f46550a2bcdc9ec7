// Each special function reduces its operand to a fraction, reads a curve there and scales the
// value.
#include "arch/arithmetic/special_functions.h"

#include "arch/arithmetic/float_format.h"
#include "arch/arithmetic/sfu_tables.h"

namespace smx::arithmetic {
namespace {

constexpr uint32_t kOne = 1U << kPointBits;
constexpr Number kNan{Number::Nan};

constexpr Number zero(bool negative) { return {Number::Finite, negative}; }
constexpr Number infinity(bool negative) { return {Number::Infinite, negative}; }

// value * 2^scale, for a fixed-point value.
constexpr Number scaled(bool negative, uint64_t value, int scale = 0) {
  return {Number::Finite, negative, value, scale - kPointBits};
}

int64_t interpolate(Curve curve, uint32_t fraction) {
  constexpr int kOffsetBits = kPointBits - kSegmentBits;
  const Parabola& parabola = kSfuTables[static_cast<size_t>(curve)][fraction >> kOffsetBits];
  const int64_t offset = fraction % (1U << kOffsetBits);
  const int64_t slope = parabola.linear + (parabola.square * offset >> kOffsetBits);
  return parabola.constant + (slope * offset >> kOffsetBits);
}

// A finite magnitude other than zero, as (1 + fraction) * 2^exponent.
struct Normalized {
  uint32_t fraction;
  int exponent;
};

Normalized normalize(const Number& x) {
  const int top = 63 - std::countl_zero(x.significand);
  return {static_cast<uint32_t>(x.significand << (kPointBits - top)) - kOne, x.exponent + top};
}

// The magnitude times 2^scale in fixed point, rounded down, modulo 2^64.
uint64_t to_fixed(const Number& x, int scale) {
  const int shift = std::clamp(x.exponent + scale + kPointBits, -63, 63);
  return shift >= 0 ? x.significand << shift : x.significand >> -shift;
}

Number reciprocal(const Number& x) {
  if (x.is_zero()) return infinity(x.negative);
  if (x.kind == Number::Infinite) return zero(x.negative);
  const auto [fraction, exponent] = normalize(x);
  return scaled(x.negative, interpolate(Curve::Rcp, fraction), -exponent);
}

Number reciprocal_root(const Number& x) {
  if (x.is_zero()) return infinity(x.negative);
  if (x.negative) return kNan;
  if (x.kind == Number::Infinite) return zero(false);
  const auto [fraction, exponent] = normalize(x);
  const Curve curve = exponent % 2 == 0 ? Curve::RsqEven : Curve::RsqOdd;
  return scaled(false, interpolate(curve, fraction), -(exponent >> 1));
}

Number root(const Number& x) {
  if (x.is_zero()) return x;
  if (x.negative) return kNan;
  if (x.kind == Number::Infinite) return x;
  const auto [fraction, exponent] = normalize(x);
  const Curve curve = exponent % 2 == 0 ? Curve::SqrtEven : Curve::SqrtOdd;
  return scaled(false, interpolate(curve, fraction), exponent >> 1);
}

Number logarithm(const Number& x) {
  if (x.is_zero()) return infinity(true);
  if (x.negative) return kNan;
  if (x.kind == Number::Infinite) return x;
  const auto [fraction, exponent] = normalize(x);
  const int64_t value = exponent * int64_t{kOne} + interpolate(Curve::Lg2, fraction);
  return scaled(value < 0, value < 0 ? -value : value);
}

Number exponential(const Number& x) {
  const bool beyond_256 = x.exponent + kSingle.fraction_bits >= 8;
  if (x.kind == Number::Infinite || beyond_256) return x.negative ? zero(false) : infinity(false);
  const auto magnitude = static_cast<int64_t>(to_fixed(x, 0));
  const int64_t power = x.negative ? -magnitude : magnitude;
  return scaled(false, interpolate(Curve::Ex2, power & (kOne - 1)),
                static_cast<int>(power >> kPointBits));
}

// Two bits of quadrant above a fraction make 32 bits, so whole turns fall off the top.
Number sine_or_cosine(const Number& turns, bool cosine) {
  if (turns.kind == Number::Infinite) return kNan;
  const uint32_t angle = to_fixed(turns, 2) + (cosine ? kOne : 0);
  const uint32_t quadrant = angle / kOne;
  const uint32_t fraction = quadrant % 2 == 0 ? angle % kOne : kOne - angle % kOne;
  const int64_t value = fraction == kOne ? kOne : interpolate(Curve::Sin, fraction);
  const bool mirrored = turns.negative && !cosine;
  return scaled(mirrored != (quadrant >= 2 && fraction != 0), value);
}

template <typename Approximation>
[[gnu::flatten]] uint32_t evaluate(FloatFormat format, uint32_t operand, bool flush,
                                   Approximation approximate) {
  const Number x = format.unpack(flush ? format.flush(operand) : operand);
  const uint32_t result = format.pack(x.kind == Number::Nan ? x : approximate(x));
  return flush ? format.flush(result) : result;
}

}  // namespace

[[gnu::flatten]] uint32_t special_function(Function function, uint32_t operand, bool flush) {
  switch (function) {
    case Function::RCP:
      return evaluate(kSingle, operand, flush, reciprocal);
    case Function::RSQ:
      return evaluate(kSingle, operand, flush, reciprocal_root);
    case Function::SQRT:
      return evaluate(kSingle, operand, flush, root);
    case Function::LG2:
      return evaluate(kSingle, operand, flush, logarithm);
    case Function::EX2:
      return evaluate(kSingle, operand, flush, exponential);
    case Function::SIN:
    case Function::COS:
      return evaluate(kSingle, operand, flush, [&](const Number& turns) {
        return sine_or_cosine(turns, function == Function::COS);
      });
    case Function::RCP64H:
      return evaluate(kUpperDouble, operand, true, reciprocal);
    case Function::RSQ64H:
      return evaluate(kUpperDouble, operand, true, reciprocal_root);
  }
  return kSingle.pack(kNan);
}

}  // namespace smx::arithmetic
