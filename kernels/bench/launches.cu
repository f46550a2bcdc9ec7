// Many tiny launches. Usage: launches [n]
#include "../harness.h"

__global__ void count(int* counter) { ++*counter; }

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 10000);
  const DeviceArray<int> counter(1);
  for (int i = 0; i < n; ++i) count<<<1, 1>>>(counter.data());
  return verdict("launches", n, counter.read()[0] == n);
}
