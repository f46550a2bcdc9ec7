// gesummv: y = alpha A x + beta B x. Usage: gesummv [rows]
#include "study.h"

constexpr int kColumns = 32;
constexpr float kAlpha = 3;
constexpr float kBeta = 2;

// One thread for each row.
__global__ void gesummv(int rows, const float* a, const float* b, const float* x, float* tmp,
                        float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  for (int j = 0; j < kColumns; ++j) {
    tmp[i] += a[i * kColumns + j] * x[j];
    y[i] += b[i * kColumns + j] * x[j];
  }
  y[i] = kAlpha * tmp[i] + kBeta * y[i];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 30720);
  const std::vector<float> a = small_numbers(n * kColumns, 1), b = small_numbers(n * kColumns, 2);
  const std::vector<float> x = small_numbers(kColumns, 3);
  const DeviceArray<float> device_a(a), device_b(b), device_x(x), tmp(n), y(n);
  gesummv<<<divide_up(n, kThreads), kThreads>>>(n, device_a.data(), device_b.data(),
                                                device_x.data(), tmp.data(), y.data());

  std::vector<float> want(n);
  for (int i = 0; i < n * kColumns; ++i)
    want[i / kColumns] += (kAlpha * a[i] + kBeta * b[i]) * x[i % kColumns];
  return verdict("gesummv", n, y.read() == want);
}
