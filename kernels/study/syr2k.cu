// syr2k: C = alpha A B^T + alpha B A^T + beta C, where C is n by n. Usage: syr2k [n]
#include "study.h"

constexpr int kDepth = 64;
constexpr float kAlpha = 3;
constexpr float kBeta = 2;

// One thread for each element of C.
__global__ void syr2k(int n, const float* a, const float* b, float* c) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  c[i * n + j] *= kBeta;
  for (int k = 0; k < kDepth; ++k) {
    c[i * n + j] += kAlpha * a[i * kDepth + k] * b[j * kDepth + k] +
                    kAlpha * b[i * kDepth + k] * a[j * kDepth + k];
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 160);
  const std::vector<float> a = small_numbers(n * kDepth, 1), b = small_numbers(n * kDepth, 2);
  std::vector<float> want = small_numbers(n * n, 3);
  const DeviceArray<float> device_a(a), device_b(b), c(want);
  syr2k<<<tiles_for(n, n), tile()>>>(n, device_a.data(), device_b.data(), c.data());

  for (float& value : want) value *= kBeta;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < kDepth; ++k) sum += a[i * kDepth + k] * b[j * kDepth + k];
      want[i * n + j] += kAlpha * sum;
      want[j * n + i] += kAlpha * sum;
    }
  }
  return verdict("syr2k", n, c.read() == want);
}
