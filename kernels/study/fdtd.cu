// fdtd: steps of the finite-difference time-domain method on an n by n grid. Usage: fdtd [n]
#include "study.h"

constexpr int kSteps = 2;

// Each has one thread for each cell.
__global__ void update_ey(int n, float source, const float* hz, float* ey) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  ey[i * n + j] = i == 0 ? source : ey[i * n + j] - 0.5f * (hz[i * n + j] - hz[(i - 1) * n + j]);
}

__global__ void update_ex(int n, const float* hz, float* ex) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j < 1 || j >= n) return;
  ex[i * n + j] -= 0.5f * (hz[i * n + j] - hz[i * n + j - 1]);
}

__global__ void update_hz(int n, const float* ex, const float* ey, float* hz) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n - 1 || j >= n - 1) return;
  hz[i * n + j] -=
      0.75f * (ex[i * n + j + 1] - ex[i * n + j] + ey[(i + 1) * n + j] - ey[i * n + j]);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 576);
  std::vector<float> ex = small_numbers(n * n, 1), ey = small_numbers(n * n, 2);
  std::vector<float> hz = small_numbers(n * n, 3);
  const DeviceArray<float> device_ex(ex), device_ey(ey), device_hz(hz);
  const dim3 grid = tiles_for(n, n);
  for (int step = 0; step < kSteps; ++step) {
    update_ey<<<grid, tile()>>>(n, step, device_hz.data(), device_ey.data());
    update_ex<<<grid, tile()>>>(n, device_hz.data(), device_ex.data());
    update_hz<<<grid, tile()>>>(n, device_ex.data(), device_ey.data(), device_hz.data());
  }

  // The coefficients are short binary fractions, so these few steps are exact.
  for (int step = 0; step < kSteps; ++step) {
    for (int at = 0; at < n * n; ++at) {
      ey[at] = at < n ? step : ey[at] - 0.5f * (hz[at] - hz[at - n]);
      if (at % n != 0) ex[at] -= 0.5f * (hz[at] - hz[at - 1]);
    }
    for (int at = 0; at < n * n - n; ++at) {
      if (at % n != n - 1) hz[at] -= 0.75f * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
    }
  }
  return verdict("fdtd", n,
                 device_ex.read() == ex && device_ey.read() == ey && device_hz.read() == hz);
}
