// What the programs of the study set share: their input data, and the comparison of results.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "../harness.h"

// Blocks have PolyBench's shapes: 256 threads in a row, or 8 rows of 32.
constexpr int kThreads = 256;
constexpr int kTileWidth = 32;
constexpr int kTileHeight = 8;

inline int divide_up(int count, int part) { return (count + part - 1) / part; }
inline dim3 tile() { return dim3(kTileWidth, kTileHeight); }
inline dim3 tiles_for(int width, int height) {
  return dim3(divide_up(width, kTileWidth), divide_up(height, kTileHeight));
}

// The i-th number of a seeded sequence, from 0 to bound - 1.
inline int random_below(int bound, unsigned seed, unsigned i) {
  return scramble(scramble(i) + seed) % bound;
}

// Whole numbers from -4 to 4, whose sums and products are exact in any order.
inline std::vector<float> small_numbers(size_t count, unsigned seed) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = random_below(9, seed, i) - 4;
  return values;
}

// For results that depend on which operations the compiler fuses. A NaN is near nothing.
inline bool near(const std::vector<float>& got, const std::vector<float>& want) {
  return std::equal(got.begin(), got.end(), want.begin(), want.end(), [](float a, float b) {
    return std::fabs(a - b) <= 1e-5f * (1 + std::fabs(b));
  });
}
