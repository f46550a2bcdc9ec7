// The special-function unit's coefficient tables, which the C++ and the RTL share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace smx::arithmetic {

// Each table covers one curve for f in [0, 1), with m = 1 + f.
enum class Curve : uint8_t {
  Rcp,       // 1 / m
  RsqEven,   // 1 / sqrt(m)
  RsqOdd,    // 1 / sqrt(2 m)
  SqrtEven,  // sqrt(m)
  SqrtOdd,   // sqrt(2 m)
  Lg2,       // log2(m)
  Ex2,       // 2^f
  Sin,       // sin(f pi / 2)
};
constexpr std::array<std::string_view, 8> kCurveNames{"Rcp",     "RsqEven", "RsqOdd", "SqrtEven",
                                                      "SqrtOdd", "Lg2",     "Ex2",    "Sin"};

constexpr int kPointBits = 30;   // Arguments and values are multiples of 2^-30.
constexpr int kSegmentBits = 7;  // The top bits of f choose a segment.
constexpr unsigned kSegments = 1U << kSegmentBits;

// constant + linear * t + square * t^2, as t goes from 0 to 1 across the segment.
struct Parabola {
  int32_t constant;
  int32_t linear;
  int32_t square;
};

using SfuTables = std::array<std::array<Parabola, kSegments>, kCurveNames.size()>;
extern const SfuTables kSfuTables;

}  // namespace smx::arithmetic
