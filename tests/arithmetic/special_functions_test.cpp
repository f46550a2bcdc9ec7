// MUFU against the host's maths library in double precision: PTX's error bounds, exact cases and
// special operands. table_test.cpp shows that the RTL gives the same bits.
#include "arch/arithmetic/special_functions.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "tests/arithmetic/random_trial.h"

namespace smx::test {
namespace {

using enum Function;
using arithmetic::special_function;

constexpr double kPi = std::numbers::pi;
constexpr float kTurnsPerRadian = 0.5 / kPi;
constexpr float kLargest = std::numeric_limits<float>::max();
constexpr float kSmallest = std::numeric_limits<float>::denorm_min();

uint32_t bits(float x) { return std::bit_cast<uint32_t>(x); }

float mufu(Function function, float x, bool flush = false) {
  return std::bit_cast<float>(special_function(function, bits(x), flush));
}

double ulps(float actual, double exact) {
  return std::abs(actual - exact) / std::ldexp(1, std::max(std::ilogb(exact), -126) - 23);
}
double relative(float actual, double exact) { return std::abs(actual / exact - 1); }

// The largest error at both ends and at floats spread between them, which have one sign.
double worst(float first, float last, double (*error)(float)) {
  constexpr unsigned kSamples = 200000;
  double largest = 0;
  for (unsigned sample = 0; sample < kSamples; ++sample) {
    const uint32_t inside = bits(first) + random_bits() % (bits(last) - bits(first));
    const double found = error(sample == 0   ? first
                               : sample == 1 ? last
                                             : std::bit_cast<float>(inside));
    largest = std::isnan(found) ? INFINITY : std::max(largest, found);
  }
  return largest;
}

TEST(SfuUnit, ReciprocalIsWithinOneUlp) {
  EXPECT_LT(worst(0x1.8p-128F, kLargest, [](float x) { return ulps(mufu(RCP, x), 1.0 / x); }), 1);
}

TEST(SfuUnit, RootsAreWithinTheirRelativeBounds) {
  const auto root = [](float x) { return relative(mufu(SQRT, x), std::sqrt(double{x})); };
  const auto inverse = [](float x) { return relative(mufu(RSQ, x), 1 / std::sqrt(double{x})); };
  EXPECT_LT(worst(kSmallest, kLargest, root), std::exp2(-23));
  EXPECT_LT(worst(kSmallest, kLargest, inverse), std::exp2(-22.9));
}

TEST(SfuUnit, LogarithmIsWithinItsBounds) {
  const auto near_one = [](float x) { return std::abs(mufu(LG2, x) - std::log2(double{x})); };
  const auto elsewhere = [](float x) { return relative(mufu(LG2, x), std::log2(double{x})); };
  EXPECT_LT(worst(0.5F, 2, near_one), std::exp2(-22));
  EXPECT_LT(worst(kSmallest, 0.5F, elsewhere), std::exp2(-22));
  EXPECT_LT(worst(2, kLargest, elsewhere), std::exp2(-22));
}

TEST(SfuUnit, ExponentialIsWithinOneUlp) {
  const auto error = [](float x) { return ulps(mufu(EX2, x), std::exp2(double{x})); };
  EXPECT_LT(worst(0x1p-32F, 127.99F, error), 1);
  EXPECT_LT(worst(-0x1p-32F, -300, error), 1);
}

// PTX's bounds include the FP32 multiply that turns radians into turns.
TEST(SfuUnit, SineAndCosineOfRadiansAreWithinTheirBounds) {
  const auto sine = [](float x) {
    return std::abs(mufu(SIN, x * kTurnsPerRadian) - std::sin(double{x}));
  };
  const auto cosine = [](float x) {
    return std::abs(mufu(COS, x * kTurnsPerRadian) - std::cos(double{x}));
  };
  for (const float sign : {1.0F, -1.0F}) {
    EXPECT_LT(worst(sign * 0x1p-32F, sign * 2 * kPi, sine), std::exp2(-20.5));
    EXPECT_LT(worst(sign * 0x1p-32F, sign * 2 * kPi, cosine), std::exp2(-20.5));
    EXPECT_LT(worst(sign, sign * 100 * kPi, sine), std::exp2(-14.7));
    EXPECT_LT(worst(sign, sign * 100 * kPi, cosine), std::exp2(-14.7));
  }
}

TEST(SfuUnit, UpperWordFormsAreWithinOneUlpOfTheirTwentyBits) {
  const auto widen = [](uint32_t word) { return std::bit_cast<double>(uint64_t{word} << 32); };
  for (uint32_t word = 0x00100000; word < 0x7fd00000; word += 9973) {
    const double x = widen(word);
    ASSERT_NEAR(widen(special_function(RCP64H, word, false)) * x, 1, 0x1p-20);
    ASSERT_NEAR(widen(special_function(RSQ64H, word, false)) * std::sqrt(x), 1, 0x1p-20);
  }
  EXPECT_EQ(special_function(RCP64H, 0x80000001, false), 0xfff00000);
  EXPECT_EQ(special_function(RCP64H, 0x7fe00000, false), 0);
  EXPECT_EQ(special_function(RSQ64H, 0xbff00000, false), 0x7fffffff);
}

TEST(SfuUnit, ExactCasesAreExact) {
  for (int power = -149; power < 128; ++power) {
    const float x = std::ldexp(1.0F, power);
    EXPECT_EQ(mufu(EX2, power), x);
    EXPECT_EQ(mufu(LG2, x), power);
    EXPECT_EQ(mufu(RCP, -x), -1 / x);
    if (power % 2 == 0) {
      EXPECT_EQ(mufu(RSQ, x), std::ldexp(1.0F, -power / 2));
    }
  }
  for (int root = 1; root <= 4096; ++root) ASSERT_EQ(mufu(SQRT, root * root), root);
  for (int quarters = -8; quarters <= 8; ++quarters) {
    EXPECT_EQ(mufu(SIN, quarters / 4.0F), std::round(std::sin(quarters * kPi / 2)));
    EXPECT_EQ(mufu(COS, quarters / 4.0F), std::round(std::cos(quarters * kPi / 2)));
  }
}

TEST(SfuUnit, SpecialOperandsFollowPtx) {
  constexpr float kInf = INFINITY;
  constexpr auto kNan = std::bit_cast<float>(0x7fffffff);
  const std::array operands{-kInf, -0.0F, 0.0F, kInf, -NAN};
  const std::initializer_list<std::pair<Function, std::array<float, 5>>> results{
      {RCP, {-0.0F, -kInf, kInf, 0, kNan}}, {RSQ, {kNan, -kInf, kInf, 0, kNan}},
      {SQRT, {kNan, -0.0F, 0, kInf, kNan}}, {LG2, {kNan, -kInf, -kInf, kInf, kNan}},
      {EX2, {0, 1, 1, kInf, kNan}},         {SIN, {kNan, -0.0F, 0, kNan, kNan}},
      {COS, {kNan, 1, 1, kNan, kNan}}};
  for (const auto& [function, expected] : results) {
    for (unsigned i = 0; i < operands.size(); ++i) {
      EXPECT_EQ(bits(mufu(function, operands[i])), bits(expected[i]))
          << "function " << static_cast<int>(function) << " of " << operands[i];
    }
  }
}

TEST(SfuUnit, FlushAppliesToOperandsAndResults) {
  EXPECT_EQ(mufu(RCP, 0x1p-127F, true), INFINITY);
  EXPECT_EQ(bits(mufu(RCP, -0x1p127F, true)), bits(-0.0F));
  EXPECT_EQ(mufu(EX2, -127, true), 0);
  EXPECT_EQ(mufu(LG2, -kSmallest, true), -INFINITY);
  EXPECT_TRUE(std::isnan(mufu(LG2, -kSmallest)));
}

}  // namespace
}  // namespace smx::test
