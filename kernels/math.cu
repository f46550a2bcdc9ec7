// FP32 library functions and fast intrinsics, against the host's FP64 ones. Usage: math [n]
#include <cmath>

#include "harness.h"

constexpr int kAccurate = 9;
constexpr int kResults = kAccurate + 4;

__global__ void math(int n, const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float x = in[i];
  const float results[kResults] = {
      sinf(x),  cosf(x),      expf(x),   logf(x),   sqrtf(x),  rsqrtf(x),       powf(x, 1.5F),
      tanhf(x), atan2f(x, 2), __sinf(x), __expf(x), __logf(x), __fdividef(3, x)};
  for (int k = 0; k < kResults; ++k) out[k * n + i] = results[k];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  std::vector<float> inputs(n);
  for (int i = 0; i < n; ++i) inputs[i] = static_cast<float>(scramble(i) % 3000 + 16) / 1024;
  const DeviceArray<float> in(inputs), out(kResults * n);
  math<<<blocks_for(n), kBlock>>>(n, in.data(), out.data());

  const std::vector<float> got = out.read();
  bool right = true;
  for (int i = 0; i < n; ++i) {
    const double x = inputs[i];
    const double want[kResults] = {sin(x),      cos(x),      exp(x),  log(x),      sqrt(x),
                                   1 / sqrt(x), pow(x, 1.5), tanh(x), atan2(x, 2), sin(x),
                                   exp(x),      log(x),      3 / x};
    for (int k = 0; k < kResults; ++k) {
      // About 4 units in the last place; the intrinsics' errors are absolute near zero.
      const double allowed = k < kAccurate ? 5e-7 * fabs(want[k]) : 1e-6 * fmax(fabs(want[k]), 1);
      right &= fabs(got[k * n + i] - want[k]) <= allowed;
    }
  }
  return verdict("math", n, right);
}
