// Arrays that are indexed at run time, and so live in local memory. Usage: local_arrays [n]
#include "harness.h"

constexpr int kLength = 12;

__host__ __device__ unsigned sort_and_count(unsigned i) {
  unsigned sorted[kLength];
  unsigned char counts[16] = {};
  const int length = 1 + i % kLength;
  for (int next = 0; next < length; ++next) {
    const unsigned value = scramble(i * kLength + next);
    ++counts[value % 16];
    int place = next;
    for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  unsigned digest = 0;
  for (int place = 0; place < length; ++place)
    digest = digest * 33 + sorted[place] + counts[sorted[place] % 16];
  return digest;
}

__global__ void local_arrays(int n, unsigned* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = sort_and_count(i);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  std::vector<unsigned> want(n);
  for (int i = 0; i < n; ++i) want[i] = sort_and_count(i);

  const DeviceArray<unsigned> out(n);
  local_arrays<<<blocks_for(n), kBlock>>>(n, out.data());
  return verdict("local_arrays", n, out.read() == want);
}
