// hotspot: the temperature of an n by n chip. A block takes a tile with its halo into shared
// memory, and makes several time steps there. Usage: hotspot [n]
#include "study.h"

constexpr int kSide = 16;
constexpr int kSteps = 2;
constexpr int kInner = kSide - 2 * kSteps;  // The side of the part that is right after those steps.

__host__ __device__ float next_temperature(float here, float north, float south, float west,
                                           float east, float power) {
  constexpr float kAmbient = 2;
  return here + 0.3f * (power + 0.2f * (north + south - 2 * here) +
                        0.3f * (west + east - 2 * here) + 0.05f * (kAmbient - here));
}

__global__ void diffuse(int n, const float* power, const float* before, float* after) {
  __shared__ float temperature[kSide][kSide];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int x = blockIdx.x * kInner - kSteps + tx, y = blockIdx.y * kInner - kSteps + ty;
  const bool on_chip = x >= 0 && x < n && y >= 0 && y < n;
  const float heat = on_chip ? power[y * n + x] : 0;
  float value = on_chip ? before[y * n + x] : 0;
  bool valid = false;
  for (int step = 1; step <= kSteps; ++step) {
    temperature[ty][tx] = value;
    __syncthreads();
    valid = on_chip && min(tx, ty) >= step && max(tx, ty) < kSide - step;
    if (valid) {
      value =
          next_temperature(value, temperature[ty - (y > 0)][tx], temperature[ty + (y < n - 1)][tx],
                           temperature[ty][tx - (x > 0)], temperature[ty][tx + (x < n - 1)], heat);
    }
    __syncthreads();
  }
  if (valid) after[y * n + x] = value;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 720);
  const std::vector<float> power = small_numbers(n * n, 1);
  std::vector<float> want = small_numbers(n * n, 2);
  const DeviceArray<float> device_power(power), before(want), after(n * n);
  const int blocks = divide_up(n, kInner);
  diffuse<<<dim3(blocks, blocks), dim3(kSide, kSide)>>>(n, device_power.data(), before.data(),
                                                        after.data());

  for (int step = 0; step < kSteps; ++step) {
    const std::vector<float> old = want;
    const auto at = [&](int y, int x) {
      return old[std::clamp(y, 0, n - 1) * n + std::clamp(x, 0, n - 1)];
    };
    for (int y = 0; y < n; ++y) {
      for (int x = 0; x < n; ++x) {
        want[y * n + x] = next_temperature(at(y, x), at(y - 1, x), at(y + 1, x), at(y, x - 1),
                                           at(y, x + 1), power[y * n + x]);
      }
    }
  }
  return verdict("hotspot", n, near(after.read(), want));
}
