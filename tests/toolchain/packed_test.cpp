// Half precision and the video instructions, against the host.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

const std::vector<Row>& packed_rows() {
  static std::mt19937_64 random(2);
  static const std::vector<Row> all =
      make_rows({0, 1, 31, 32, 0x80008000, 0x03ff0400, 0x3c00bc00, 0x7bff7c00, 0xfc007e00,
                 0x3c011000, 0x7fffffff, 0x80000000, 0xffffffff, 0x7f80ff01},
                3000, [] { return random() & (random() % 2 == 0 ? 0xbfffbfff : 0xffffffff); });
  return all;
}

double from_half(uint64_t bits, bool flush = false) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0 ? (flush ? 0 : std::ldexp(fraction, -24))
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

uint64_t to_half(long double x, bool flush = false) {
  if (std::isnan(x)) return 0x7fff;
  const uint64_t sign = std::signbit(x) ? 0x8000 : 0;
  x = std::fabs(x);
  if (x >= 65520) return sign | 0x7c00;
  const int exponent = std::max(std::ilogb(x), -14);
  const uint64_t size = ((exponent + 14) << 10) + std::lrint(std::ldexp(x, 10 - exponent));
  return sign | (flush && size < 0x400 ? 0 : size);
}

// `pattern` has {0} for the type and {1} for its size.
void check_halves(const std::string& pattern,
                  const std::function<long double(long double, long double, long double)>& host) {
  const bool flush = pattern.find(".ftz") != std::string::npos;
  const auto one = [&](uint64_t a, uint64_t b, uint64_t c) {
    return to_half(host(from_half(a, flush), from_half(b, flush), from_half(c, flush)), flush);
  };
  check({fmt::format(fmt::runtime(pattern), "f16", 16), HOST(one(a, b, c))}, packed_rows());
  check({fmt::format(fmt::runtime(pattern), "f16x2", 32),
         HOST(one(a, b, c) | one(a >> 16, b >> 16, c >> 16) << 16)},
        packed_rows());
}

TEST(Halves, Arithmetic) {
  const auto saturated = [](long double x) { return x > 0 ? std::min(x, 1.0L) : 0; };
  check_halves("add.{0} d{1}, a{1}, b{1};", [](auto x, auto y, auto) { return x + y; });
  check_halves("sub.rn.ftz.{0} d{1}, a{1}, b{1};", [](auto x, auto y, auto) { return x - y; });
  check_halves("mul.ftz.{0} d{1}, a{1}, b{1};", [](auto x, auto y, auto) { return x * y; });
  check_halves("mul.sat.{0} d{1}, a{1}, b{1};",
               [&](auto x, auto y, auto) { return saturated(x * y); });
  check_halves("fma.rn.{0} d{1}, a{1}, b{1}, c{1};",
               [](auto x, auto y, auto z) { return x * y + z; });
  check_halves("fma.rn.sat.{0} d{1}, a{1}, b{1}, c{1};",
               [&](auto x, auto y, auto z) { return saturated(x * y + z); });
  check_halves("neg.{0} d{1}, a{1};", [](auto x, auto, auto) { return -x; });
  check_halves("abs.ftz.{0} d{1}, a{1};", [](auto x, auto, auto) { return std::fabs(x); });
}

TEST(Halves, ExtremesAndConversions) {
  check({"max.f16x2 d32, a32, b32;", HOST(c)}, {{0x3c00bc00, 0x7e004000, 0x3c004000}});
  check({"min.f16 d16, a16, b16;", HOST(c)}, {{0xbc00, 0x4000, 0xbc00}});
  check({"cvt.rz.f16x2.f32 d32, a32, b32;", HOST(c)}, {{0x3f801fff, 0xc0000000, 0x3c00c000}});
  check({"cvt.rn.satfinite.f16.f32 d16, a32;", HOST(b)},
        {{0x7f800000, 0x7bff}, {0xc77ff000, 0xfbff}, {0x3f800000, 0x3c00}, {0x7fc00000, 0x7fff}});
}

TEST(Halves, FmaRoundsOnlyOnce) {
  // 2049 is a tie between two halves, which the least subnormal must break.
  check({"fma.rn.f16 d16, a16, b16, c16;", HOST(c == 1 ? 0x6801 : 0x6800)},
        {{0x4200, 0x6156, 1}, {0x4200, 0x6156, 0}, {0x4200, 0x6156, 0x8001}});
}

TEST(Halves, FunctionsAreWithinOneUnit) {
  for (const bool is_tanh : {false, true}) {
    const std::vector<uint64_t> results =
        Program{fmt::format("{}.approx.f16 d16, a16;", is_tanh ? "tanh" : "ex2")}.run(
            packed_rows());
    for (size_t i = 0; i < results.size(); ++i) {
      const double x = from_half(packed_rows()[i][0]);
      ASSERT_NEAR(results[i], to_half(is_tanh ? std::tanh(x) : std::exp2(x)), 1) << x;
    }
  }
}

TEST(Halves, Comparisons) {
  const auto less = [](uint64_t a, uint64_t b) { return from_half(a) < from_half(b); };
  check({"setp.geu.f16 dp, a16, b16;", HOST(!less(a, b))}, packed_rows());
  check({"setp.eq.ftz.f16 dp, a16, b16;", HOST(from_half(a, true) == from_half(b, true))},
        packed_rows());
  check({"setp.lt.f16x2 p|dp, a32, b32; selp.u32 d32, 2, 0, p;",
         HOST(2 * less(a, b) + less(a >> 16, b >> 16))},
        packed_rows());
  check({"set.lt.f16x2.f16x2 d32, a32, b32;",
         HOST(0x3c00 * less(a, b) + 0x3c000000 * less(a >> 16, b >> 16))},
        packed_rows());
  check({"set.lt.u32.f16x2 d32, a32, b32;",
         HOST(0xffff * less(a, b) + 0xffff0000 * less(a >> 16, b >> 16))},
        packed_rows());
  check({"set.lt.s16.f16 d16, a16, b16;", HOST(0xffff * less(a, b))}, packed_rows());
  check({"set.lo.f16.u32 d16, a32, b32;", HOST(a < b ? 0x3c00 : 0)}, packed_rows());
}

int64_t part(uint64_t word, unsigned index, unsigned bits, bool is_signed) {
  const int64_t value = word >> index * bits & ((1ULL << bits) - 1);
  return is_signed && value >> (bits - 1) != 0 ? value - (int64_t{1} << bits) : value;
}
int64_t s32(uint64_t word) { return part(word, 0, 32, true); }
int64_t u32(uint64_t word) { return part(word, 0, 32, false); }

__int128 clamped(__int128 x, unsigned bits, bool is_signed) {
  const int64_t size = int64_t{1} << (bits - (is_signed ? 1 : 0));
  return std::clamp<__int128>(x, is_signed ? -size : 0, size - 1);
}

void check_word(const std::string& body, const decltype(Case::expected)& host) {
  check({body, HOST(u32(host(a, b, c, e)))}, packed_rows());
}

TEST(Video, Scalar) {
  check_word("vadd.s32.u32.s32.sat d32, a32, b32;", HOST(clamped(u32(a) + s32(b), 32, true)));
  check_word(
      "vsub.u32.s32.s32.sat d32.b2, a32.h1, b32.b0, c32;",
      HOST((c & 0xff00ffff) | clamped(part(a, 1, 16, true) - part(b, 0, 8, true), 8, false) << 16));
  check_word("vabsdiff.u32.s32.u32.add d32, a32, b32, c32;", HOST(std::abs(s32(a) - u32(b)) + c));
  check_word("vmin.s32.u32.s32.max d32, a32, b32, c32;",
             HOST(std::max(std::min(u32(a), s32(b)), s32(c))));
  check_word("vmax.u32.u32.u32.min d32, a32.b3, b32.b1, c32;",
             HOST(std::min(std::max(part(a, 3, 8, false), part(b, 1, 8, false)), u32(c))));
  check_word("vshl.u32.u32.u32.clamp.add d32, a32, b32, c32;",
             HOST((a << std::min<uint64_t>(b, 32)) + c));
  check_word("vshr.s32.s32.u32.wrap d32, a32, b32.h1;", HOST(s32(a) >> (b >> 16 & 31)));
  check_word("vset.s32.u32.lt.add d32, a32, b32, c32;", HOST((s32(a) < u32(b)) + c));
  check_word("vmad.s32.s32.u32.sat d32, a32, b32, -c32;",
             HOST(clamped(__int128{s32(a)} * u32(b) - s32(c), 32, true)));
  check_word("vmad.s32.u32.u32.sat.shr15 d32, -a32, b32, c32;",
             HOST(clamped((s32(c) - __int128{u32(a)} * u32(b)) >> 15, 32, true)));
  check_word("vmad.u32.u32.u32.po.shr7 d32, a32, b32.h0, c32;",
             HOST((a * (b & 0xffff) + c + 1) >> 7));
}

TEST(Video, Simd) {
  const auto check_lanes = [](const std::string& name, auto host) {
    for (const unsigned lanes : {2, 4}) {
      for (const bool is_signed : {false, true}) {
        const unsigned bits = 32 / lanes;
        check_word(fmt::format("{0}{1}.{2}32.{2}32.{2}32.sat d32, a32, b32, c32;", name, lanes,
                               is_signed ? 's' : 'u'),
                   [&](uint64_t a, uint64_t b, uint64_t, uint64_t) {
                     uint64_t word = 0;
                     for (unsigned i = 0; i < lanes; ++i) {
                       const int64_t value =
                           host(part(a, i, bits, is_signed), part(b, i, bits, is_signed));
                       word |= part(clamped(value, bits, is_signed), 0, bits, false) << i * bits;
                     }
                     return word;
                   });
      }
    }
  };
  check_lanes("vadd", std::plus{});
  check_lanes("vsub", std::minus{});
  check_lanes("vavrg",
              [](int64_t x, int64_t y) { return std::lround(static_cast<double>(x + y) / 2); });
  check_lanes("vabsdiff", [](int64_t x, int64_t y) { return std::abs(x - y); });
  check_lanes("vmin", [](int64_t x, int64_t y) { return std::min(x, y); });
  check_lanes("vmax", [](int64_t x, int64_t y) { return std::max(x, y); });
  check_word("vsub4.s32.s32.u32.add d32.b20, a32.b0714, b32, c32;",
             HOST(c + part(b, 0, 8, true) - part(b, 0, 8, false) + part(b, 3, 8, true) -
                  part(b, 2, 8, false)));
  check_word("vset2.u32.s32.gt d32.h1, a32, b32, c32;",
             HOST((c & 0xffff) | (part(a, 1, 16, false) > part(b, 1, 16, true)) << 16));
}

TEST(Video, PackWithSaturation) {
  check_word("cvt.pack.sat.s16.s32 d32, a32, b32;",
             HOST(clamped(s32(a), 16, true) << 16 | (clamped(s32(b), 16, true) & 0xffff)));
  check_word("cvt.pack.sat.u4.s32.b32 d32, a32, b32, c32;",
             HOST(c << 8 | clamped(s32(a), 4, false) << 4 | clamped(s32(b), 4, false)));
}

}  // namespace
}  // namespace smx::test
