// spmv: y = A x, for a banded sparse matrix in compressed rows. Usage: spmv [rows]
#include "study.h"

constexpr int kLeastEntries = 8;  // Of a row.
constexpr int kMostEntries = 32;
constexpr int kBand = 1024;

// One thread for each row.
__global__ void spmv(int n, const int* first, const int* columns, const float* values,
                     const float* x, float* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int e = first[row]; e < first[row + 1]; ++e) sum += values[e] * x[columns[e]];
  y[row] = sum;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 46080);
  std::vector<int> first{0}, columns;
  for (int row = 0; row < n; ++row) {
    const int entries = kLeastEntries + random_below(kMostEntries - kLeastEntries + 1, 1, row);
    for (int e = 0; e < entries; ++e)
      columns.push_back((row + random_below(kBand, 2, columns.size())) % n);
    std::sort(columns.begin() + first.back(), columns.end());
    first.push_back(columns.size());
  }
  const std::vector<float> values = small_numbers(columns.size(), 3), x = small_numbers(n, 4);
  const DeviceArray<int> device_first(first), device_columns(columns);
  const DeviceArray<float> device_values(values), device_x(x), y(n);
  spmv<<<divide_up(n, kThreads), kThreads>>>(n, device_first.data(), device_columns.data(),
                                             device_values.data(), device_x.data(), y.data());

  std::vector<float> want(n);
  for (int row = 0; row < n; ++row) {
    for (int e = first[row]; e < first[row + 1]; ++e) want[row] += values[e] * x[columns[e]];
  }
  return verdict("spmv", n, y.read() == want);
}
