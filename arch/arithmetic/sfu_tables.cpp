// Computes the special-function tables while compiling. It uses only IEEE add, multiply and divide,
// so no maths library can change a coefficient.
#include "arch/arithmetic/sfu_tables.h"

#include <numbers>

namespace smx::arithmetic {
namespace {

constexpr int kTerms = 12;  // Leaves each series' error below 2^-40.

// Newton's method, for x in [1, 4].
constexpr double square_root(double x) {
  double root = (1 + x) / 2;
  for (int step = 0; step < 5; ++step) root = (root + x / root) / 2;
  return root;
}

// ln(m) = 2 atanh((m - 1) / (m + 1)).
constexpr double logarithm(double m) {
  const double z = (m - 1) / (m + 1);
  double sum = 0;
  for (int n = kTerms; n >= 0; --n) sum = sum * z * z + 1.0 / (2 * n + 1);
  return 2 * z * sum;
}

constexpr double exponential(double x) {
  double sum = 1;
  for (int n = kTerms + 1; n > 0; --n) sum = 1 + sum * x / n;
  return sum;
}

constexpr double sine(double x) {
  double sum = 1;
  for (int n = kTerms; n > 0; --n) sum = 1 - sum * x * x / (2 * n * (2 * n + 1));
  return x * sum;
}

constexpr double evaluate(Curve curve, double f) {
  switch (curve) {
    case Curve::Rcp:
      return 1 / (1 + f);
    case Curve::RsqEven:
      return 1 / square_root(1 + f);
    case Curve::RsqOdd:
      return 1 / square_root(2 + 2 * f);
    case Curve::SqrtEven:
      return square_root(1 + f);
    case Curve::SqrtOdd:
      return square_root(2 + 2 * f);
    case Curve::Lg2:
      return logarithm(1 + f) / std::numbers::ln2;
    case Curve::Ex2:
      return exponential(f * std::numbers::ln2);
    case Curve::Sin:
      break;
  }
  return sine(f * std::numbers::pi / 2);
}

// The curve at a number of half segments, in fixed point. No curve is negative.
constexpr int64_t sample(Curve curve, unsigned halves) {
  const double doubled = evaluate(curve, halves / (2.0 * kSegments)) * (int64_t{2} << kPointBits);
  return (static_cast<int64_t>(doubled) + 1) / 2;
}

// Each parabola meets its curve at the segment's ends and middle, so f = 0 is exact.
constexpr SfuTables fit_tables() {
  SfuTables tables{};
  for (unsigned index = 0; index < tables.size(); ++index) {
    const auto curve = static_cast<Curve>(index);
    int64_t start = sample(curve, 0);
    for (unsigned segment = 0; segment < kSegments; ++segment) {
      const int64_t middle = sample(curve, 2 * segment + 1);
      const int64_t end = sample(curve, 2 * segment + 2);
      tables[index][segment] = {static_cast<int32_t>(start),
                                static_cast<int32_t>(4 * middle - 3 * start - end),
                                static_cast<int32_t>(2 * (start + end) - 4 * middle)};
      start = end;
    }
  }
  return tables;
}

}  // namespace

constinit const SfuTables kSfuTables = fit_tables();

}  // namespace smx::arithmetic
