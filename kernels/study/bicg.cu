// bicg: s = A^T r and q = A p, the products of a BiCG step, for a batch of square matrices.
// Usage: bicg [matrices]
#include "study.h"

constexpr int kN = 96;

// One thread for each column.
__global__ void find_s(int columns, const float* a, const float* r, float* s) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= columns) return;
  const int first = j / kN * kN;
  s[j] = 0;
  for (int i = first; i < first + kN; ++i) s[j] += r[i] * a[i * kN + j % kN];
}

// One thread for each row.
__global__ void find_q(int rows, const float* a, const float* p, float* q) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  const int first = i / kN * kN;
  q[i] = 0;
  for (int j = 0; j < kN; ++j) q[i] += a[i * kN + j] * p[first + j];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 240);
  const int rows = n * kN;
  const std::vector<float> a = small_numbers(rows * kN, 1);
  const std::vector<float> r = small_numbers(rows, 2), p = small_numbers(rows, 3);
  const DeviceArray<float> device_a(a), device_r(r), device_p(p), s(rows), q(rows);
  const int blocks = divide_up(rows, kThreads);
  find_s<<<blocks, kThreads>>>(rows, device_a.data(), device_r.data(), s.data());
  find_q<<<blocks, kThreads>>>(rows, device_a.data(), device_p.data(), q.data());

  std::vector<float> want_s(rows), want_q(rows);
  for (int i = 0; i < rows; ++i) {
    const int first = i / kN * kN;
    for (int j = 0; j < kN; ++j) {
      want_s[first + j] += r[i] * a[i * kN + j];
      want_q[i] += a[i * kN + j] * p[first + j];
    }
  }
  return verdict("bicg", n, s.read() == want_s && q.read() == want_q);
}
