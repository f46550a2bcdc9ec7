// syrk: C = alpha A A^T + beta C, where C is n by n. Usage: syrk [n]
#include "study.h"

constexpr int kDepth = 128;
constexpr float kAlpha = 3;
constexpr float kBeta = 2;

// One thread for each element of C.
__global__ void syrk(int n, const float* a, float* c) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  c[i * n + j] *= kBeta;
  for (int k = 0; k < kDepth; ++k) c[i * n + j] += kAlpha * a[i * kDepth + k] * a[j * kDepth + k];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 160);
  const std::vector<float> a = small_numbers(n * kDepth, 1);
  std::vector<float> want = small_numbers(n * n, 2);
  const DeviceArray<float> device_a(a), c(want);
  syrk<<<tiles_for(n, n), tile()>>>(n, device_a.data(), c.data());

  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < kDepth; ++k) sum += a[i * kDepth + k] * a[j * kDepth + k];
      want[i * n + j] = kAlpha * sum + kBeta * want[i * n + j];
    }
  }
  return verdict("syrk", n, c.read() == want);
}
