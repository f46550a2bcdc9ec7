// The float instructions and conversions: MPFR finds the exact result, and then rounds it once.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tests/arithmetic/reference.h"

// After <cstdint>, so that it declares its intmax_t functions.
#include <mpfr.h>

namespace smx::test {
namespace {

using In = const LaneInputs&;
using Out = LaneOutputs;

constexpr uint64_t kQuiet = 0x0008000000000000;

// Wide enough for any sum of a double and a product of doubles.
class Exact {
 public:
  explicit Exact(double value) {
    mpfr_init2(number_, 3328);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  ~Exact() { mpfr_clear(number_); }
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  mpfr_ptr get() { return number_; }

 private:
  mpfr_t number_;
};

mpfr_rnd_t rounding(In in) {
  if (!info(in.opcode).has(Modifier::Round)) return MPFR_RNDN;
  return std::array{MPFR_RNDN, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU}.at(
      in.modifiers.value(Modifier::Round));
}

float flushed(In in, float x) {
  return has(in, Modifier::Flush) && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x)
                                                                        : x;
}

// All of an instruction's float operands are as wide as A.
double operand(In in, uint64_t bits, bool magnitude, bool negate) {
  double x = info(in.opcode).a_width() == 2
                 ? std::bit_cast<double>(bits)
                 : flushed(in, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (magnitude) x = std::fabs(x);
  return negate ? -x : x;
}
double a(In in) { return operand(in, in.a, has(in, Modifier::AbsA), has(in, Modifier::NegateA)); }
double b(In in) { return operand(in, in.b, has(in, Modifier::AbsB), has(in, Modifier::NegateB)); }
double c(In in) { return operand(in, in.c, false, has(in, Modifier::NegateC)); }

Out double_nan(In in) {
  const OpcodeInfo& row = info(in.opcode);
  if (row.b_width() != 0 && std::isnan(b(in))) return {in.b | kQuiet};
  if (row.c_width() != 0 && std::isnan(c(in))) return {in.c | kQuiet};
  return {std::isnan(a(in)) ? in.a | kQuiet : 0xfff8000000000000};
}

Out rounded(In in, mpfr_ptr exact) {
  if (info(in.opcode).d_width() == 2) {
    const double result = mpfr_get_d(exact, rounding(in));
    return std::isnan(result) ? double_nan(in) : Out{std::bit_cast<uint64_t>(result)};
  }
  float result = flushed(in, mpfr_get_flt(exact, rounding(in)));
  if (has(in, Modifier::Saturate)) result = result > 0 ? std::min(result, 1.0F) : 0.0F;
  return {std::isnan(result) ? 0x7fffffff : std::bit_cast<uint32_t>(result)};
}

template <int (*kOperation)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>
Out binary(In in) {
  Exact x(a(in));
  kOperation(x.get(), x.get(), Exact(b(in)).get(), rounding(in));
  return rounded(in, x.get());
}

Out fused(In in) {
  Exact x(a(in));
  mpfr_fma(x.get(), x.get(), Exact(b(in)).get(), Exact(c(in)).get(), rounding(in));
  return rounded(in, x.get());
}

Out set_float_predicate(In in) {
  return {0, combine(in, compare(in.modifiers.value(Modifier::FloatCompare), a(in), b(in)), in.p)};
}

Out to_whole(In in) {
  Exact x(a(in));
  mpfr_rint(x.get(), x.get(), rounding(in));
  return rounded(in, x.get());
}

Out narrow(In in) {
  if (std::isnan(a(in))) return {(in.a >> 63 << 31) | 0x7fc00000 | (in.a >> 29 & 0x7fffff)};
  return rounded(in, Exact(a(in)).get());
}

Out widen(In in) {
  if (std::isnan(a(in))) return {(in.a >> 31 << 63) | 0x7ff8000000000000 | (in.a & 0x7fffff) << 29};
  return rounded(in, Exact(a(in)).get());
}

Out to_half(In in) {
  const double x = a(in);
  const uint64_t sign = std::signbit(x) ? 0x8000 : 0;
  if (std::isnan(x)) return {0x7fff};
  if (std::isinf(x)) return {sign | 0x7c00};
  const int exponent = std::max(std::ilogb(x), -14);
  const uint64_t steps =
      std::abs(mpfr_get_si(Exact(std::ldexp(x, 10 - exponent)).get(), rounding(in)));
  const bool inward = rounding(in) == MPFR_RNDZ || rounding(in) == (x < 0 ? MPFR_RNDU : MPFR_RNDD);
  return {sign | std::min<uint64_t>((exponent + 14) * 1024 + steps, inward ? 0x7bff : 0x7c00)};
}

Out from_half(In in) {
  const auto field = static_cast<int>(in.a >> 10 & 31);
  const auto fraction = static_cast<double>(in.a & 1023);
  double x = field == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, field - 25);
  if (field == 31) x = fraction == 0 ? INFINITY : NAN;
  return rounded(in, Exact(has_bit(in.a, 15) ? -x : x).get());
}

// MPFR clamps to 64 bits.
Out to_integer(In in) {
  const bool wide = info(in.opcode).d_width() == 2;
  if (std::isnan(a(in)))
    return {wide ? 0x8000000000000000 : info(in.opcode).a_width() == 2 ? 0x80000000 : 0};
  Exact x(a(in));
  if (has(in, Modifier::Unsigned)) {
    return {std::min<uint64_t>(mpfr_get_uj(x.get(), rounding(in)), wide ? UINT64_MAX : UINT32_MAX)};
  }
  const int64_t whole = mpfr_get_sj(x.get(), rounding(in));
  return {static_cast<uint64_t>(wide ? whole : std::clamp<int64_t>(whole, INT32_MIN, INT32_MAX))};
}

Out from_integer(In in) {
  const __int128 whole = integer(in, in.a, info(in.opcode).a_width());
  Exact x(0);
  mpfr_set_uj(x.get(), whole < 0 ? -whole : whole, MPFR_RNDN);
  mpfr_setsign(x.get(), x.get(), whole < 0, MPFR_RNDN);
  return rounded(in, x.get());
}

}  // namespace

Formulas float_formulas() {
  using enum Opcode;
  return {
      {Fadd, binary<mpfr_add>},
      {Dadd, binary<mpfr_add>},
      {Fmul, binary<mpfr_mul>},
      {Dmul, binary<mpfr_mul>},
      {Ffma, fused},
      {Dfma, fused},
      {Fmin, binary<mpfr_min>},
      {Dmin, binary<mpfr_min>},
      {Fmax, binary<mpfr_max>},
      {Dmax, binary<mpfr_max>},
      {Fsetp, set_float_predicate},
      {Dsetp, set_float_predicate},
      {Frnd, to_whole},
      {Drnd, to_whole},
      {F32FromF64, narrow},
      {F64FromF32, widen},
      {F16FromF32, to_half},
      {F32FromF16, from_half},
      {I32FromF32, to_integer},
      {I64FromF32, to_integer},
      {I32FromF64, to_integer},
      {I64FromF64, to_integer},
      {F32FromI32, from_integer},
      {F32FromI64, from_integer},
      {F64FromI32, from_integer},
      {F64FromI64, from_integer},
  };
}

}  // namespace smx::test
