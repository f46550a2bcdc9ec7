// Integer, logic and bit-field instructions against the host, on edge and random operands.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

using Wide = __int128;
using UnsignedWide = unsigned __int128;

const std::vector<Row>& rows() {
  static std::mt19937_64 random(1);
  static const std::vector<Row> all = make_rows(
      {0,          1,          2,          3,          7,           8,          16,
       31,         32,         33,         63,         64,          127,        128,
       255,        0x7fff,     0x8000,     0xffff,     0x10000,     0x7fffffff, 0x80000000,
       0xffffffff, 1ULL << 32, ~0ULL >> 1, 1ULL << 63, ~0ULL << 31, ~1ULL,      ~0ULL},
      1000, [] {
        const uint64_t bits = random() >> random() % 64;
        return random() % 4 == 0 ? -bits : bits;
      });
  return all;
}

struct IntegerType {
  unsigned bits;
  bool is_signed;

  std::string name() const { return fmt::format("{}{}", is_signed ? 's' : 'u', bits); }
  uint64_t cut(UnsignedWide x) const {
    return static_cast<uint64_t>(x) << (64 - bits) >> (64 - bits);
  }
  Wide value(uint64_t x) const {
    return Wide{cut(x)} - (is_signed && cut(x) >> (bits - 1) != 0 ? Wide{1} << bits : 0);
  }
  Wide clamp(Wide x) const {
    const Wide size = Wide{1} << (bits - (is_signed ? 1 : 0));
    return std::clamp<Wide>(x, is_signed ? -size : 0, size - 1);
  }
  UnsignedWide product(uint64_t x, uint64_t y) const {
    return static_cast<UnsignedWide>(value(x)) * static_cast<UnsignedWide>(value(y));
  }

  // In `pattern`, {0} is the type's name and {1} its size. The result is cut to that size.
  void check(const std::string& pattern, const decltype(Case::expected)& host) const {
    test::check({fmt::format(fmt::runtime(pattern), name(), bits),
                 [&](auto... inputs) { return cut(host(inputs...)); }},
                rows());
  }
};

constexpr IntegerType kS32{32, true}, kU32{32, false};

class EachInteger : public testing::TestWithParam<std::tuple<unsigned, bool>> {
 protected:
  const IntegerType t{std::get<0>(GetParam()), std::get<1>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, EachInteger,
                         testing::Combine(testing::Values(16U, 32U, 64U), testing::Bool()));

TEST_P(EachInteger, Arithmetic) {
  const IntegerType t = this->t;
  t.check("add.{0} d{1}, a{1}, b{1};", HOST(a + b));
  t.check("sub.{0} d{1}, a{1}, b{1};", HOST(a - b));
  t.check("mul.lo.{0} d{1}, a{1}, b{1};", HOST(a * b));
  t.check("mad.lo.{0} d{1}, a{1}, b{1}, c{1};", HOST(a * b + c));
  t.check("mul.hi.{0} d{1}, a{1}, b{1};", HOST(t.product(a, b) >> t.bits));
  t.check("mad.hi.{0} d{1}, a{1}, b{1}, c{1};", HOST((t.product(a, b) >> t.bits) + c));
  t.check("min.{0} d{1}, a{1}, b{1};", HOST(std::min(t.value(a), t.value(b))));
  t.check("max.{0} d{1}, a{1}, b{1};", HOST(std::max(t.value(a), t.value(b))));
  t.check("sad.{0} d{1}, a{1}, b{1}, c{1};", HOST(c + (t.value(a) < t.value(b) ? b - a : a - b)));
  if (t.is_signed) {
    t.check("neg.{0} d{1}, a{1};", HOST(-a));
    t.check("abs.{0} d{1}, a{1};", HOST(t.value(a) < 0 ? -a : a));
  }
  if (t.bits == 64) return;
  const IntegerType twice{2 * t.bits, t.is_signed};
  twice.check(fmt::format("mad.wide.{0} d{{1}}, a{1}, b{1}, c{{1}};", t.name(), t.bits),
              HOST(t.product(a, b) + c));
}

TEST_P(EachInteger, Division) {
  const IntegerType t = this->t;
  t.check("div.{0} d{1}, a{1}, b{1};", HOST(t.cut(b) == 0 ? -1 : t.value(a) / t.value(b)));
  t.check("rem.{0} d{1}, a{1}, b{1};", HOST(t.cut(b) == 0 ? -1 : t.value(a) % t.value(b)));
  // At and just below a multiple of the divisor, where an estimate is most easily one out.
  const auto near_multiple = [=](uint64_t a, uint64_t b, uint64_t c) {
    return t.value(a * b - c % 2);
  };
  t.check(
      "mul.lo.{0} a{1}, a{1}, b{1}; and.b{1} c{1}, c{1}, 1; sub.{0} a{1}, a{1}, c{1};"
      "div.{0} d{1}, a{1}, b{1};",
      HOST(t.cut(b) == 0 ? -1 : near_multiple(a, b, c) / t.value(b)));
}

TEST_P(EachInteger, LogicShiftsAndCompares) {
  const IntegerType t = this->t;
  t.check("not.b{1} a{1}, a{1}; and.b{1} d{1}, a{1}, b{1};", HOST(~a & b));
  t.check("or.b{1} d{1}, a{1}, b{1}; xor.b{1} d{1}, d{1}, c{1};", HOST((a | b) ^ c));
  t.check("cnot.b{1} d{1}, a{1};", HOST(t.cut(a) == 0));
  t.check("shl.b{1} d{1}, a{1}, b32;", HOST(kU32.cut(b) < 64 ? a << kU32.cut(b) : 0));
  t.check("shr.{0} d{1}, a{1}, b32;", HOST(t.value(a) >> std::min<uint64_t>(kU32.cut(b), 64)));
  t.check("setp.eq.{0} dp, a{1}, b{1};", HOST(t.value(a) == t.value(b)));
  t.check("setp.lt.{0} dp, a{1}, b{1};", HOST(t.value(a) < t.value(b)));
  t.check("setp.le.{0} p|dp, a{1}, b{1};", HOST(t.value(a) > t.value(b)));
  t.check("setp.ne.{0} p, c{1}, e{1}; setp.ge.xor.{0} dp, a{1}, b{1}, !p;",
          HOST((t.value(a) >= t.value(b)) != (t.cut(c) == t.cut(e))));
  t.check("setp.gt.{0} p, c{1}, e{1}; selp.{0} d{1}, a{1}, b{1}, !p;",
          HOST(t.value(c) > t.value(e) ? b : a));
  t.check("slct.{0}.s32 d{1}, a{1}, b{1}, c32;", HOST(kS32.value(c) >= 0 ? a : b));
}

uint64_t extract(IntegerType t, uint64_t a, unsigned position, unsigned length) {
  if (length == 0) return 0;
  const Wide field = t.value(a) >> std::min(position, 64U);
  return IntegerType{std::min(length, 64U), t.is_signed}.value(field);
}

uint64_t insert(uint64_t from, uint64_t into, unsigned position, unsigned length) {
  for (unsigned i = 0; i < length && position + i < 64; ++i) {
    into = (into & ~(1ULL << (position + i))) | (from >> i & 1) << (position + i);
  }
  return into;
}

TEST_P(EachInteger, ConversionsAndBitFields) {
  const IntegerType t = this->t;
  for (const unsigned bits : {8, 16, 32, 64}) {
    for (const IntegerType to : {IntegerType{bits, false}, {bits, true}}) {
      const std::string types = fmt::format("{}.{}", to.name(), t.name());
      check({fmt::format("cvt.{} d64, a64;", types), HOST(to.value(t.value(a)))}, rows());
      check({fmt::format("cvt.sat.{} d64, a64;", types), HOST(to.clamp(t.value(a)))}, rows());
    }
  }
  t.check("cvt.{0}.s8 d{1}, a16;", HOST(static_cast<int8_t>(a)));
  if (t.bits == 16) return;
  t.check("bfe.{0} d{1}, a{1}, b32, c32;", HOST(extract(t, a, b % 256, c % 256)));
  t.check("bfi.b{1} d{1}, a{1}, b{1}, c32, e32;", HOST(insert(a, b, c % 256, e % 256)));
  t.check("popc.b{1} d32, a{1};", HOST(std::popcount(t.cut(a))));
  t.check("clz.b{1} d32, a{1};", HOST(t.bits - std::bit_width(t.cut(a))));
  const auto digits = [=](uint64_t a) -> uint32_t {
    return std::bit_width(t.cut(t.value(a) < 0 ? ~a : a));
  };
  t.check("bfind.{0} d32, a{1};", HOST(digits(a) - 1));
  t.check("bfind.shiftamt.{0} d32, a{1};", HOST(digits(a) == 0 ? ~0U : t.bits - digits(a)));
  t.check("brev.b{1} d{1}, a{1};", [=](uint64_t a, auto...) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < t.bits; ++i) reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  });
}

TEST(Integers, CarryChains) {
  const IntegerType u64{64, false};
  const std::string halves =
      ".reg .b32 al, ah, bl, bh; mov.b64 {{al, ah}}, a64; mov.b64 {{bl, bh}}, b64;";
  const std::string joined = "mov.b64 d64, {{x32, y32}};";
  // A 64-bit add or a branch between two links overwrites the machine's own flag.
  const auto check_chain = [&](const std::string& between) {
    u64.check(halves + "add.cc.u32 x32, al, bl;" + between + "addc.u32 y32, ah, bh;" + joined,
              HOST(a + b));
    u64.check(halves + "sub.cc.u32 x32, al, bl;" + between + "subc.u32 y32, ah, bh;" + joined,
              HOST(a - b));
  };
  check_chain("");
  // Where a chain mixes them, a subtraction's carry is the opposite of its borrow.
  kU32.check("sub.cc.u32 x32, a32, b32; addc.u32 d32, 0, 0;", HOST(kU32.cut(a) >= kU32.cut(b)));
  kU32.check("add.cc.u32 x32, a32, b32; subc.u32 d32, 1, 0;",
             HOST((kU32.cut(a) + kU32.cut(b)) >> 32));
  check_chain("add.u64 c64, c64, e64; st.global.u64 [row+8], c64;");
  check_chain("setp.lt.u32 p, c32, e32; @p add.u64 row, row, 0;");
  u64.check(halves + "mad.lo.cc.u32 x32, c32, e32, al; madc.hi.u32 y32, c32, e32, ah;" + joined,
            HOST(kU32.product(c, e) + a));
  u64.check("add.cc.u64 x64, a64, b64; addc.cc.u64 x64, c64, e64; addc.u64 d64, 0, 0;",
            HOST((UnsignedWide{c} + e + (a + b < a ? 1 : 0)) >> 64));
  u64.check("sub.cc.u64 x64, a64, b64; subc.u64 d64, c64, e64;", HOST(c - e - (a < b ? 1 : 0)));
  u64.check("mad.lo.cc.u64 x64, a64, b64, c64; madc.hi.u64 d64, a64, b64, e64;",
            HOST(((u64.product(a, b) + c) >> 64) + e));
}

uint32_t find_nth(uint32_t mask, int base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (int at = base; at >= 0 && at < 32; at += step) {
    if ((mask >> at & 1) != 0 && (offset -= step) == 0) return at;
  }
  return ~0U;
}

TEST(Integers, WordOperations) {
  const auto pair = [](uint64_t low, uint64_t high) { return high << 32 | kU32.cut(low); };
  const auto clamped = [](uint64_t count) { return std::min<uint64_t>(kU32.cut(count), 32); };
  kU32.check("shf.l.clamp.b32 d32, a32, b32, c32;", HOST(pair(a, b) << clamped(c) >> 32));
  kU32.check("shf.r.wrap.b32 d32, a32, b32, c32;", HOST(pair(a, b) >> c % 32));
  kU32.check("prmt.b32.f4e d32, a32, b32, c32;", HOST(pair(a, b) >> c % 4 * 8));
  kU32.check("prmt.b32.b4e d32, a32, b32, c32;",
             HOST(__builtin_bswap64(std::rotr(pair(a, b), static_cast<int>(c % 4 * 8 + 8)))));
  kU32.check("prmt.b32.rc8 d32, a32, b32, c32;", HOST((a >> c % 4 * 8 & 255) * 0x01010101));
  kU32.check("prmt.b32 d32, a32, b32, 0x5410;", HOST(b << 16 | a % 65536));
  kU32.check("lop3.b32 d32, a32, b32, c32, 0xe8;", HOST((a & b) | (a & c) | (b & c)));
  kU32.check("lop3.b32 d32, a32, b32, c32, 0x1b;", HOST(~((a & c) | (b & ~c))));
  kU32.check("lop3.and.b32 _|p, a32, b32, c32, 0xf0 & 0xcc, 1; selp.u32 d32, 1, 0, p;",
             HOST(kU32.cut(a & b) != 0));
  kU32.check("bmsk.clamp.b32 d32, a32, b32;", HOST(((1ULL << clamped(b)) - 1) << clamped(a)));
  kU32.check("bmsk.wrap.b32 d32, a32, b32;", HOST(((1ULL << b % 32) - 1) << a % 32));
  kU32.check("szext.clamp.s32 d32, a32, b32;", HOST(extract(kS32, a, 0, clamped(b))));
  kU32.check("and.b32 b32, b32, 31; bfe.s32 c32, c32, 0, 5; fns.b32 d32, a32, b32, c32;",
             HOST(find_nth(a, b % 32, IntegerType{5, true}.value(c))));
  kU32.check("add.sat.s32 d32, a32, b32;", HOST(kS32.clamp(kS32.value(a) + kS32.value(b))));
  kU32.check("sub.sat.s32 d32, a32, b32;", HOST(kS32.clamp(kS32.value(a) - kS32.value(b))));
  kU32.check("mul24.lo.u32 d32, a32, b32;", HOST(IntegerType{24, false}.product(a, b)));
  kU32.check("mad24.hi.s32 d32, a32, b32, c32;",
             HOST((IntegerType{24, true}.product(a, b) >> 16) + c));
  kU32.check("dp2a.hi.s32.u32 d32, a32, b32, c32;",
             HOST(c + extract(kS32, a, 0, 16) * (b >> 16 & 255) +
                  extract(kS32, a, 16, 16) * (b >> 24 & 255)));
  kU32.check("set.lo.f32.u32 d32, a32, b32;", HOST(kU32.cut(a) < kU32.cut(b) ? 0x3f800000 : 0));
  kU32.check("mov.b64 {{a16, _, c16, _}}, a64; mov.b32 d32, {{c16, a16}};",
             HOST(a << 16 | (a >> 32 & 0xffff)));
}

// Sequences that the simplifier turns into something else.
TEST(Integers, FusedSequences) {
  const IntegerType u64{64, false};
  kU32.check("shl.b32 x32, a32, 5; add.u32 d32, b32, x32;", HOST(32 * a + b));
  kU32.check("shl.b32 x32, a32, 5; sub.u32 d32, b32, x32;", HOST(b - 32 * a));
  kU32.check("mul.lo.u32 x32, a32, b32; sub.u32 d32, x32, c32;", HOST(a * b - c));
  kU32.check("mul.lo.u32 x32, a32, b32; sub.u32 d32, c32, x32;", HOST(c - a * b));
  kU32.check("neg.s32 x32, a32; neg.s32 y32, b32; add.u32 d32, x32, y32;", HOST(-a - b));
  kU32.check(
      "setp.lt.u32 p, a32, b32; selp.u32 x32, 0, 1, p; setp.eq.u32 q, x32, 1; not.pred q, q;"
      "setp.ne.u32 p, c32, e32; not.pred p, p; or.pred dp, p, q;",
      HOST(kU32.cut(a) < kU32.cut(b) || kU32.cut(c) == kU32.cut(e)));
  u64.check("cvt.s64.s32 x64, a32; shl.b64 x64, x64, 3; add.s64 d64, b64, x64;",
            HOST(kS32.value(a) * 8 + b));
  u64.check("cvt.s64.s32 x64, a32; shl.b64 d64, x64, 31;", HOST(kS32.value(a) * (1U << 31)));
  u64.check("cvt.u64.u32 x64, a32; cvt.s64.s32 y64, b32; mad.lo.s64 d64, x64, y64, c64;",
            HOST(kU32.value(a) * kS32.value(b) + c));
  u64.check("cvt.s64.s32 x64, a32; mul.lo.s64 d64, x64, b64;", HOST(kS32.value(a) * b));
  u64.check("neg.s64 x64, a64; add.s64 x64, x64, b64; add.s64 x64, x64, -5; add.s64 d64, x64, c64;",
            HOST(b - a - 5 + c));
}

}  // namespace
}  // namespace smx::test
