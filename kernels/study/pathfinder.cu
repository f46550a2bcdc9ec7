// pathfinder: the cheapest way down a grid, by dynamic programming. A block takes a strip with its
// halo through several rows in shared memory. Usage: pathfinder [columns]
#include "study.h"

constexpr int kRowsAtOnce = 10;
constexpr int kRows = 3 * kRowsAtOnce;
constexpr int kInner = kThreads - 2 * kRowsAtOnce;  // The columns that are right after those rows.

__global__ void descend(int n, const int* wall, const int* before, int* after) {
  __shared__ int cost[kThreads];
  const int t = threadIdx.x;
  const int x = blockIdx.x * kInner - kRowsAtOnce + t;
  const bool in_grid = x >= 0 && x < n;
  int value = in_grid ? before[x] : 0;
  bool valid = false;
  for (int row = 0; row < kRowsAtOnce; ++row) {
    cost[t] = value;
    __syncthreads();
    valid = in_grid && t > row && t < kThreads - 1 - row;
    if (valid)
      value = wall[row * n + x] + min(value, min(cost[t - (x > 0)], cost[t + (x < n - 1)]));
    __syncthreads();
  }
  if (valid) after[x] = value;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 100000);
  std::vector<int> wall(kRows * n);
  for (int i = 0; i < kRows * n; ++i) wall[i] = random_below(10, 1, i);
  const DeviceArray<int> device_wall(wall), even(n), odd(n);
  const DeviceArray<int>*before = &even, *after = &odd;
  for (int row = 0; row < kRows; row += kRowsAtOnce) {
    descend<<<divide_up(n, kInner), kThreads>>>(n, device_wall.data() + row * n, before->data(),
                                                after->data());
    std::swap(before, after);
  }

  std::vector<int> want(n);
  for (int row = 0; row < kRows; ++row) {
    const std::vector<int> above = want;
    for (int x = 0; x < n; ++x) {
      want[x] = wall[row * n + x] +
                std::min({above[std::max(x - 1, 0)], above[x], above[std::min(x + 1, n - 1)]});
    }
  }
  return verdict("pathfinder", n, before->read() == want);
}
