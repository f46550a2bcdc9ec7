// Loops whose lanes take different paths and leave at different times. Usage: divergence [n]
#include "harness.h"

__host__ __device__ unsigned wander(unsigned i) {
  unsigned steps = 0;
  for (unsigned x = i % 97 + 1; x != 1 && steps < 40; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;

  unsigned sum = steps;
  for (unsigned outer = 0; outer < i % 5; ++outer) {
    if ((i + outer) % 3 == 0) continue;
    for (unsigned inner = 0; inner < 6; ++inner) {
      sum = sum * 31 + inner;
      if (sum % 7 == 0) break;
      if (sum % 29 == 0) return sum;
    }
    switch (sum % 4) {
      case 0:
        sum += scramble(i);
        break;
      case 1:
        sum ^= sum >> 3;
        break;
      case 2:
        sum /= outer + 2;
        break;
    }
  }
  return sum;
}

__global__ void diverge(int n, unsigned* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = wander(i);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  const DeviceArray<unsigned> out(n + 1);
  diverge<<<blocks_for(n), kBlock>>>(n, out.data());

  std::vector<unsigned> want(n + 1);
  for (int i = 0; i < n; ++i) want[i] = wander(i);
  return verdict("divergence", n, out.read() == want);
}
