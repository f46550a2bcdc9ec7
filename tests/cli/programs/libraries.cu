// The toolkit's own libraries: Thrust, CUB and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/block/block_scan.cuh>
#include <numeric>

#include "check.h"

namespace cg = cooperative_groups;

void thrust_algorithms() {
  std::vector<int> values(6000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i * 7919 % 1009 - 500;
  thrust::device_vector<int> on_gpu(values.begin(), values.end());
  const int* memory = thrust::raw_pointer_cast(on_gpu.data());
  thrust::sort(on_gpu.begin(), on_gpu.end());
  std::sort(values.begin(), values.end());
  CHECK(download(memory, values.size()) == values);
  const int sum = thrust::reduce(on_gpu.begin(), on_gpu.end());
  thrust::inclusive_scan(on_gpu.begin(), on_gpu.end(), on_gpu.begin());
  std::partial_sum(values.begin(), values.end(), values.begin());
  CHECK(download(memory, values.size()) == values && sum == values.back());
}

// Every thread ends up with the sum of all the numbers from 0 to 63 in each block.
__global__ void sum_over_grid(int* sum, int* out) {
  __shared__ cub::BlockScan<int, 64>::TempStorage storage;
  int number;
  cub::BlockScan<int, 64>(storage).ExclusiveSum(1, number);
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const int part = cg::reduce(tile, number, cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(sum, part);
  cg::this_grid().sync();
  out[cg::this_grid().thread_rank()] = *sum;
}

void groups() {
  int* sum = upload(std::vector<int>{0});
  int* out = upload(std::vector<int>(20 * 64));
  void* arguments[] = {&sum, &out};
  OK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(sum_over_grid), 20, 64, arguments));
  CHECK(download(out, 20 * 64) == std::vector<int>(20 * 64, 20 * 2016));

  cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t shape = {2, 64, 0, nullptr, &cooperative, 1};
  OK(cudaLaunchKernelEx(&shape, sum_over_grid, sum, out));
  CHECK(download(out, 1)[0] == 22 * 2016);
}

int main(int, char** argv) {
  return run_group(argv[1], {{"thrust", thrust_algorithms}, {"groups", groups}});
}
