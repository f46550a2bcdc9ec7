// conv2d: a 3 by 3 convolution of an n by n image. Usage: conv2d [n]
#include "study.h"

// One thread for each pixel.
__global__ void convolve(int n, const float* a, float* b) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  b[i * n + j] = 2 * a[(i - 1) * n + j - 1] + 5 * a[(i - 1) * n + j] - 8 * a[(i - 1) * n + j + 1] -
                 3 * a[i * n + j - 1] + 6 * a[i * n + j] - 9 * a[i * n + j + 1] +
                 4 * a[(i + 1) * n + j - 1] + 7 * a[(i + 1) * n + j] + 10 * a[(i + 1) * n + j + 1];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1024);
  const std::vector<float> a = small_numbers(n * n, 1);
  const DeviceArray<float> device_a(a), b(n * n);
  convolve<<<tiles_for(n, n), tile()>>>(n, device_a.data(), b.data());

  const float weights[3][3] = {{2, 5, -8}, {-3, 6, -9}, {4, 7, 10}};
  std::vector<float> want(n * n);
  for (int i = 1; i < n - 1; ++i) {
    for (int j = 1; j < n - 1; ++j) {
      for (int k = 0; k < 9; ++k)
        want[i * n + j] += weights[k / 3][k % 3] * a[(i + k / 3 - 1) * n + j + k % 3 - 1];
    }
  }
  return verdict("conv2d", n, b.read() == want);
}
