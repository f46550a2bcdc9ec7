// One thread follows a ring of pointers, so it nearly always waits for memory. All but 4 MiB of the
// 8 GiB that it allocates stays untouched. Usage: chase [steps]
#include "../harness.h"

constexpr unsigned kRing = 1 << 20;

__global__ void follow(const unsigned* next, int steps, unsigned* end) {
  unsigned place = 0;
  for (int step = 0; step < steps; ++step) place = next[place];
  *end = place;
}

int main(int argc, char** argv) {
  const int steps = size_argument(argc, argv, 10000);
  std::vector<unsigned> next(kRing);
  for (unsigned i = 0; i < kRing; ++i) next[i] = (i * 1664525 + 1013904223) % kRing;
  unsigned* ring = nullptr;
  cudaMalloc(&ring, size_t{8} << 30);
  cudaMemcpy(ring, next.data(), kRing * sizeof(unsigned), cudaMemcpyHostToDevice);
  const DeviceArray<unsigned> end(1);
  follow<<<1, 1>>>(ring, steps, end.data());

  unsigned want = 0;
  for (int step = 0; step < steps; ++step) want = next[want];
  return verdict("chase", steps, end.read()[0] == want);
}
