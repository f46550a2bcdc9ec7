// Shuffles and votes, in whole warps and from both sides of a branch. Usage: shuffles [n]
#include "harness.h"

constexpr unsigned kAll = 0xffffffff;

struct Results {
  unsigned prefix_sum, warp_sum, broadcast, from_above, ballot, any_and_all, from_own_side;
};

__global__ void shuffles(int n, Results* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = i % 32;
  const unsigned value = i < n ? scramble(i) : 0;
  const bool odd = value % 2 == 1;

  Results r{value, value};
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned below = __shfl_up_sync(kAll, r.prefix_sum, distance);
    if (lane >= distance) r.prefix_sum += below;
    r.warp_sum += __shfl_xor_sync(kAll, r.warp_sum, distance);
  }
  r.broadcast = __shfl_sync(kAll, value, 3, 8);
  r.from_above = __shfl_down_sync(kAll, value, 16);
  r.ballot = __ballot_sync(kAll, odd);
  r.any_and_all = 2 * __any_sync(kAll, value % 32 == 5) + __all_sync(kAll, value % 32 != 0);
  if (odd) {
    r.from_own_side = __shfl_sync(r.ballot, value, __ffs(r.ballot) - 1);
  } else {
    r.from_own_side = ~__shfl_sync(~r.ballot, value, __ffs(~r.ballot) - 1);
  }
  if (i < n) out[i] = r;
}

bool is_right(const Results& got, int i, int n) {
  const int lane = i % 32;
  const auto value = [&](int other) {
    return i - lane + other < n ? scramble(i - lane + other) : 0;
  };
  unsigned prefix_sum = 0, warp_sum = 0, ballot = 0, any = 0, all = 1, first_alike = 0;
  for (int other = 31; other >= 0; --other) {
    warp_sum += value(other);
    if (other <= lane) prefix_sum += value(other);
    ballot |= value(other) % 2 << other;
    any |= value(other) % 32 == 5;
    all &= value(other) % 32 != 0;
    if (value(other) % 2 == value(lane) % 2) first_alike = value(other);
  }
  return got.prefix_sum == prefix_sum && got.warp_sum == warp_sum &&
         got.broadcast == value(lane / 8 * 8 + 3) &&
         got.from_above == value(lane < 16 ? lane + 16 : lane) && got.ballot == ballot &&
         got.any_and_all == 2 * any + all &&
         got.from_own_side == (value(lane) % 2 == 1 ? first_alike : ~first_alike);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  const DeviceArray<Results> out(n);
  shuffles<<<blocks_for(n), kBlock>>>(n, out.data());

  const std::vector<Results> got = out.read();
  bool right = true;
  for (int i = 0; i < n; ++i) right &= is_right(got[i], i, n);
  return verdict("shuffles", n, right);
}
