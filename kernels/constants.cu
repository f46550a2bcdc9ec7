// A filter that reads __constant__ and __device__ variables and the read-only cache, with the same
// index in every lane and with different ones. Usage: constants [n]
#include "harness.h"

constexpr int kTaps = 9;
constexpr int kTable = 64;

__constant__ int taps[kTaps] = {1, -2, 3, -4, 5, -6, 7, -8, 9};
__constant__ short table[kTable];
__device__ int bias = 1000;
__device__ int last_result;

__global__ void filter(int n, const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int sum = bias + table[scramble(i) % kTable];
  for (int tap = 0; tap < kTaps; ++tap) sum += taps[tap] * __ldg(&in[i + tap]);
  out[i] = sum;
  if (i == n - 1) last_result = sum;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  std::vector<int> x(n + kTaps), want(n);
  for (size_t i = 0; i < x.size(); ++i) x[i] = scramble(i) % 1000;
  short host_table[kTable];
  for (int i = 0; i < kTable; ++i) host_table[i] = 300 - i * i;
  cudaMemcpyToSymbol(table, host_table, sizeof host_table);

  const DeviceArray<int> in(x), out(n);
  filter<<<blocks_for(n), kBlock>>>(n, in.data(), out.data());

  for (int i = 0; i < n; ++i) {
    want[i] = 1000 + host_table[scramble(i) % kTable];
    for (int tap = 0; tap < kTaps; ++tap)
      want[i] += (tap % 2 == 0 ? tap + 1 : -tap - 1) * x[i + tap];
  }
  int last = 0;
  cudaMemcpyFromSymbol(&last, last_result, sizeof last);
  return verdict("constants", n, out.read() == want && last == want.back());
}
