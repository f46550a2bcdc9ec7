// gemm: C = alpha A B + beta C for n by n matrices, without shared memory. Usage: gemm [n]
#include "study.h"

constexpr float kAlpha = 3;
constexpr float kBeta = 2;

// One thread for each element of C.
__global__ void gemm(int n, const float* a, const float* b, float* c) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  c[i * n + j] *= kBeta;
  for (int k = 0; k < n; ++k) c[i * n + j] += kAlpha * a[i * n + k] * b[k * n + j];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 192);
  const std::vector<float> a = small_numbers(n * n, 1), b = small_numbers(n * n, 2);
  std::vector<float> want = small_numbers(n * n, 3);
  const DeviceArray<float> device_a(a), device_b(b), c(want);
  gemm<<<tiles_for(n, n), tile()>>>(n, device_a.data(), device_b.data(), c.data());

  for (float& value : want) value *= kBeta;
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) want[i * n + j] += kAlpha * a[i * n + k] * b[k * n + j];
    }
  }
  return verdict("gemm", n, c.read() == want);
}
