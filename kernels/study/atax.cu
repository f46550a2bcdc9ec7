// atax: y = A^T (A x), for a batch of square matrices. Usage: atax [matrices]
#include "study.h"

constexpr int kN = 64;

// One thread for each row.
__global__ void multiply(int rows, const float* a, const float* x, float* tmp) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  const int first = i / kN * kN;
  for (int j = 0; j < kN; ++j) tmp[i] += a[i * kN + j] * x[first + j];
}

// One thread for each column.
__global__ void multiply_transposed(int columns, const float* a, const float* tmp, float* y) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= columns) return;
  const int first = j / kN * kN;
  for (int i = first; i < first + kN; ++i) y[j] += a[i * kN + j % kN] * tmp[i];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 480);
  const int rows = n * kN;
  const std::vector<float> a = small_numbers(rows * kN, 1), x = small_numbers(rows, 2);
  const DeviceArray<float> device_a(a), device_x(x), tmp(rows), y(rows);
  const int blocks = divide_up(rows, kThreads);
  multiply<<<blocks, kThreads>>>(rows, device_a.data(), device_x.data(), tmp.data());
  multiply_transposed<<<blocks, kThreads>>>(rows, device_a.data(), tmp.data(), y.data());

  std::vector<float> want(rows);
  for (int i = 0; i < rows; ++i) {
    const int first = i / kN * kN;
    float sum = 0;
    for (int j = 0; j < kN; ++j) sum += a[i * kN + j] * x[first + j];
    for (int j = 0; j < kN; ++j) want[first + j] += a[i * kN + j] * sum;
  }
  return verdict("atax", n, y.read() == want);
}
