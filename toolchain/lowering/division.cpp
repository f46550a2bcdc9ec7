#include "toolchain/lowering/division.h"

#include <cmath>

#include "toolchain/lowering/reals.h"

namespace smx::ptx {
namespace {

// Integers.

// 2^scale / divisor as an FP32 that is a little too small, so that no quotient is ever too large.
Word low_reciprocal(Builder& b, Number divisor, unsigned scale) {
  const Opcode convert = divisor.is_wide() ? Opcode::F32FromI64 : Opcode::F32FromI32;
  const Number rounded_up = b.emit(convert, with(Unsigned, Round::RP), divisor);
  return b.sum(Reals{b, false}.estimate(Function::RCP, rounded_up), imm((scale << 23) - 2)).low;
}

// Corrects a quotient that may be up to `steps` too small.
Number settle(Builder& b, Number quotient, Number left, Number divisor, unsigned steps,
              bool remainder) {
  for (unsigned i = 0; i < steps; ++i) {
    const Word short_of = b.compare(IntCompare::GE, left, divisor);
    quotient = b.select(short_of, b.sum(quotient, sized_imm(left.is_wide(), 1)), quotient);
    left = b.select(short_of, b.difference(left, divisor), left);
  }
  return remainder ? left : quotient;
}

// One Newton step in integers takes the reciprocal to 32 bits.
Number divide_words(Builder& b, Word dividend, Word divisor, bool remainder) {
  const Modifiers upper = with(High, Unsigned);
  const Number negated = b.negative(divisor);
  const Number rough =
      b.emit(Opcode::I32FromF32, with(Unsigned, Round::RZ), low_reciprocal(b, divisor, 32));
  const Number reciprocal = b.emit(Opcode::Imad, upper, rough, b.product(negated, rough), rough);
  const Number quotient = b.emit(Opcode::Imad, upper, dividend, reciprocal, imm(0));
  const Number left = b.emit(Opcode::Imad, {}, quotient, negated, dividend);
  return settle(b, quotient, left, divisor, 2, remainder);
}

// Long division, in four digits of about 20 bits.
Number divide_pairs(Builder& b, Number left, Number divisor, bool remainder) {
  const Word reciprocal = low_reciprocal(b, divisor, 0);
  const Modifiers down = with(Unsigned, Round::RZ);
  Number quotient = imm64(0);
  for (unsigned i = 0; i < 4; ++i) {
    const Number ratio =
        b.emit(Opcode::Fmul, with(Round::RZ), b.emit(Opcode::F32FromI64, down, left), reciprocal);
    const Number digit = b.emit(Opcode::I64FromF32, down, ratio);
    quotient = b.sum(quotient, digit);
    left = b.difference(left, b.product(digit, divisor));
  }
  return settle(b, quotient, left, divisor, 1, remainder);
}

Number divide_unsigned(Builder& b, Number x, Number y, bool remainder) {
  if (!x.is_wide()) return divide_words(b, x.low, y.low, remainder);
  const Number result = b.variable_like(imm64(0));
  b.either(
      b.compare(IntCompare::EQ, b.logic(Logic::OR, x.high, y.high), imm(0)),
      [&] { b.assign(result.low, divide_words(b, x.low, y.low, remainder)); },
      [&] { b.assign(result, divide_pairs(b, x, y, remainder)); });
  return result;
}

// Floats.

// Where a sequence of FMAs is exact.
struct SafeRange {
  double least_operand;  // Residuals of anything smaller may underflow.
  double least_result;
  double greatest_divisor;
};
constexpr SafeRange kSafeSingle{0x1p-100, 0x1p-125, 0x1p125};
constexpr SafeRange kSafeDouble{0x1p-960, 0x1p-1020, 0x1p1020};

struct Quotient {
  Number nearest;
  Number reciprocal;
};

// Markstein's method: given the correctly rounded reciprocal and a quotient within one unit, one
// more correction rounds correctly. Rounding e + e^2 up gets the reciprocal right even for a
// divisor whose significand is all ones.
Quotient divide_in_range(const Reals& f, Number x, Number y) {
  const Number one = f.constant(1);
  const auto refine = [&](Number r) {
    const Number e = f.residual(y, r, one);
    return f.fma(r, f.fma(e, e, e, Round::RP), r);
  };
  Number rough = f.estimate(Function::RCP, y);
  if (f.wide) rough = refine(rough);
  const Number reciprocal = refine(rough);
  if (x == one) return {reciprocal, reciprocal};
  const Number first = f.multiply(x, rough);
  const Number second = f.fma(f.residual(y, first, x), rough, first);
  return {f.fma(f.residual(y, second, x), reciprocal, second), reciprocal};
}

Word is_finite_and_not_zero(const Reals& f, Number x) {
  const Word above_zero = f.magnitude_is(FloatCompare::GT, x, 0);
  return f.b.combine(Logic::AND, above_zero, f.magnitude_is(FloatCompare::LT, x, INFINITY));
}

// Every FP32 is an ordinary FP64, and a quotient rounded to FP64 rounds to the right FP32.
Number divide_any_singles(Builder& b, Number x, Number y, Round round, Modifiers flush) {
  const Reals f{b, true};
  x = b.emit(Opcode::F64FromF32, flush, x);
  y = b.emit(Opcode::F64FromF32, flush, y);
  const Number special = f.multiply(x, f.estimate(Function::RCP, y));
  const Number ordinary = divide_in_range(f, x, y).nearest;
  const Number quotient = b.select(is_finite_and_not_zero(f, special), ordinary, special);
  return b.emit(Opcode::F32FromF64, with(round, flush), quotient);
}

Word exponent_field(Builder& b, Number x) {
  return b.word(Opcode::Bfe, with(Unsigned), x.high, imm(11 << 8 | 20));
}

// An FP64 as significand * 2^(exponent - 1023).
struct Split {
  Number normal;  // The same number, scaled up if it was subnormal.
  Number significand;
  Number exponent;
};

Split split(const Reals& f, Number x) {
  Builder& b = f.b;
  const Word tiny = f.magnitude_is(FloatCompare::LT, x, 0x1p-1022);
  const Number normal = f.multiply(x, b.select(tiny, f.constant(0x1p64), f.constant(1)));
  const Word top = b.word(Opcode::Bfi, {}, imm(1023), imm(11 << 8 | 20), normal.high);
  const Number bias = b.select(tiny, imm(64), imm(0));
  return {normal, {normal.low, top}, b.difference(exponent_field(b, normal), bias)};
}

// Divides the significands, and scales the quotient with a multiplication that may round again.
Number divide_any_doubles(Builder& b, Number x, Number y, Round round) {
  const Reals f{b, true};
  const Split top = split(f, x);
  const Split bottom = split(f, y);
  const Quotient q = divide_in_range(f, top.significand, bottom.significand);
  const Number left = f.residual(bottom.significand, q.nearest, top.significand);
  const auto rounded = [&](Round mode) { return f.fma(left, q.reciprocal, q.nearest, mode); };
  Number scale = b.difference(top.exponent, bottom.exponent);

  Number quotient;
  if (round == Round::RN) {
    // For a subnormal result, pass on a neighbour of the true quotient that cannot be a tie: the
    // even one if one bit will be lost, and the odd one if more will.
    const Number biased = b.sum(scale, exponent_field(b, q.nearest));
    const Number below = rounded(Round::RM);
    const Word is_odd = b.compare(IntCompare::NE, b.logic(Logic::AND, below.low, imm(1)), imm(0));
    const Word suits = b.combine(Logic::XOR, is_odd, b.compare(IntCompare::EQ, biased, imm(0)));
    const Number neighbour = b.select(suits, below, rounded(Round::RP));
    quotient = b.select(b.compare(IntCompare::GT, biased, imm(0), true), q.nearest, neighbour);
  } else {
    quotient = rounded(round);
  }
  constexpr int kBeyondRange = 1100;
  scale = b.extreme(false, scale, imm(kBeyondRange), true);
  scale = b.extreme(true, scale, imm(-kBeyondRange), true);
  const Number half = b.shift_right(scale, imm(1), true);
  for (const Number part : {half, b.difference(scale, half)}) {
    const Number power{imm(0), b.sum(b.shift_left(part, imm(20)), imm(1023 << 20)).low};
    quotient = f.multiply(quotient, power, with(round));
  }

  const Word plain_divisor = is_finite_and_not_zero(f, y);
  const Word plain = b.combine(Logic::AND, plain_divisor, is_finite_and_not_zero(f, x));
  const Number divisor = b.select(plain_divisor, bottom.significand, bottom.normal);
  return b.select(plain, quotient, f.multiply(x, f.estimate(Function::RCP, divisor)));
}

// Within a few units of 1 / sqrt(x).
Number refined_reciprocal_root(const Reals& f, Number x) {
  const Number y = f.estimate(Function::RSQ, x);
  if (!f.wide) return y;
  const Number e = f.residual(f.multiply(x, y), y, f.constant(1));
  const Number series = f.fma(e, f.constant(0.375), f.constant(0.5));
  return f.fma(series, f.multiply(y, e), y);
}

// One Newton step, rounded both ways, gives two neighbours of which one is the nearest. Tuckerman's
// test tells which: the upper one, if x exceeds their product.
Number root_in_range(const Reals& f, Number x, Round round) {
  const Number y = refined_reciprocal_root(f, x);
  const Number rough = f.multiply(x, y);
  const Number slope = f.multiply(y, f.constant(0.5));
  const Number left = f.residual(rough, rough, x);
  const Number below = f.fma(left, slope, rough, Round::RM);
  const Number above = f.fma(left, slope, rough, Round::RP);
  const Word goes_up = f.b.compare(FloatCompare::GT, f.residual(below, above, x), f.constant(0));
  const Number nearest = f.b.select(goes_up, above, below);
  if (round == Round::RN) return nearest;
  return f.fma(f.residual(nearest, nearest, x), slope, nearest, round);
}

constexpr double kRootScale = 0x1p60;  // Its square brings any subnormal into the safe range.

}  // namespace

Number magnitude(Builder& b, Number integer) {
  if (!integer.is_wide()) return b.emit(Opcode::Iabs, {}, integer);
  const Word negative = b.compare(IntCompare::LT, integer.high, imm(0), true);
  return b.select(negative, b.negative(integer), integer);
}

Number divide_integers(Builder& b, Number dividend, Number divisor, bool is_signed,
                       bool remainder) {
  Number result;
  if (is_signed) {
    const Number x = magnitude(b, dividend);
    result = divide_unsigned(b, x, magnitude(b, divisor), remainder);
    const Number sign =
        remainder ? dividend.top() : b.logic(Logic::XOR, dividend.top(), divisor.top());
    const Word negative = b.compare(IntCompare::LT, sign, imm(0), true);
    result = b.select(negative, b.negative(result), result);
  } else {
    result = divide_unsigned(b, dividend, divisor, remainder);
  }
  const Word by_zero = b.compare(IntCompare::EQ, divisor, sized_imm(divisor.is_wide(), 0));
  return b.select(by_zero, sized_imm(divisor.is_wide(), ~0ULL), result);
}

Number divide_floats(Builder& b, Number dividend, Number divisor, Round round, Modifiers flush) {
  const Reals f{b, dividend.is_wide()};
  const auto in_general = [&] {
    return f.wide ? divide_any_doubles(b, dividend, divisor, round)
                  : divide_any_singles(b, dividend, divisor, round, flush);
  };
  if (round != Round::RN) return in_general();
  const SafeRange& range = f.wide ? kSafeDouble : kSafeSingle;
  Word safe = f.magnitude_is(FloatCompare::GE, dividend, range.least_operand);
  safe = b.combine(Logic::AND, safe,
                   f.magnitude_is(FloatCompare::LE, divisor, range.greatest_divisor));
  // An overflow on the way, or a subnormal divisor, leaves a NaN.
  const Number result = b.variable_like(divide_in_range(f, dividend, divisor).nearest);
  safe = b.combine(Logic::AND, safe, f.magnitude_is(FloatCompare::GE, result, range.least_result));
  b.when(!safe, [&] { b.assign(result, in_general()); });
  return result;
}

Number square_root(Builder& b, Number x, Round round, Modifiers flush) {
  const Reals f{b, x.is_wide()};
  const double least = (f.wide ? kSafeDouble : kSafeSingle).least_operand;
  const Word large = b.compare(FloatCompare::GE, x, f.constant(least));
  const Word safe = b.combine(Logic::AND, large, f.magnitude_is(FloatCompare::LT, x, INFINITY));
  const Number result = b.variable_like(root_in_range(f, x, round));
  b.when(!safe, [&] {
    const Number scaled = f.multiply(x, f.constant(kRootScale * kRootScale), flush);
    const Number root = f.multiply(root_in_range(f, scaled, round), f.constant(1 / kRootScale));
    const Word is_zero = b.compare(FloatCompare::EQ, scaled, f.constant(0));
    const Word is_infinite = b.compare(FloatCompare::EQ, scaled, f.constant(INFINITY));
    b.assign(result, b.select(b.combine(Logic::OR, is_zero, is_infinite), scaled, root));
  });
  return result;
}

Number reciprocal_root(Builder& b, Number x) {
  const Reals f{b, true};
  const Word tiny = f.magnitude_is(FloatCompare::LT, x, kSafeDouble.least_operand);
  x = f.multiply(x, b.select(tiny, f.constant(kRootScale * kRootScale), f.constant(1)));
  const Number scale = b.select(tiny, f.constant(kRootScale), f.constant(1));
  const Number root = f.multiply(refined_reciprocal_root(f, x), scale);
  const Number special = f.estimate(Function::RSQ, x);
  return b.select(is_finite_and_not_zero(f, x), root, special);
}

}  // namespace smx::ptx
