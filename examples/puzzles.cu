// Four kernels, each slow for one reason. Find the reasons with
//
//     smx run --report slow.html examples/puzzles.cu
//
// With the argument `repaired` it runs versions that compute the same, but faster.
#include <cmath>
#include <cstring>

#include "../kernels/harness.h"

constexpr int kBlocks = 240;
constexpr int kThreads = kBlocks * kBlock;
constexpr int kColumns = 16;
constexpr int kHops = 24;
constexpr int kSamples = 160;
constexpr int kTerms = 2048;

// Each thread sums a row of its block's 32 by 32 tile.
template <bool kRepaired>
__global__ void puzzle_a(const float* in, float* out) {
  __shared__ float tile[32][kRepaired ? 33 : 32];
  const int lane = threadIdx.x % 32;
  for (int row = threadIdx.x / 32; row < 32; row += kBlock / 32)
    tile[row][lane] = in[blockIdx.x * 1024 + row * 32 + lane];
  __syncthreads();
  float sum = 0;
  for (int column = 0; column < 32; ++column) {
    sum += tile[lane][column];
  }
  out[blockIdx.x * kBlock + threadIdx.x] = sum;
}

// Each thread sums its own values. The repaired version wants them transposed.
template <bool kRepaired>
__global__ void puzzle_b(const float* in, float* out) {
  const int thread = blockIdx.x * kBlock + threadIdx.x;
  const float* own = in + (kRepaired ? thread : thread * kColumns);
  const int step = kRepaired ? kThreads : 1;
  float sum = 0;
  for (int column = 0; column < kColumns; ++column) {
    sum += own[column * step];
  }
  out[thread] = sum;
}

// Each thread follows links. One that ends on a broken link scales a set of samples instead.
template <bool kRepaired>
__global__ void __launch_bounds__(kBlock, kRepaired ? 16 : 1)
    puzzle_c(const int* next, float* samples, int* out) {
  const int thread = blockIdx.x * kBlock + threadIdx.x;
  int at = thread;
  for (int hop = 0; hop < kHops; ++hop) {
    at = next[at];
  }
  out[thread] = at;
  if (at >= 0) return;
  float kept[kSamples];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kSamples; ++i) sum += kept[i] = samples[i * kThreads + thread];
#pragma unroll
  for (int i = 0; i < kSamples; ++i) samples[i * kThreads + thread] = kept[i] * sum;
}

// Each thread raises a number to a high power.
template <bool kRepaired>
__global__ void puzzle_d(const float* in, float* out) {
  constexpr int kParts = kRepaired ? 16 : 1;
  const int thread = blockIdx.x * kBlock + threadIdx.x;
  const float base = 1 + in[thread] / 65536;
  float parts[kParts];
  for (int part = 0; part < kParts; ++part) parts[part] = part + 1;
#pragma unroll 1
  for (int round = 0; round < kTerms / 128; ++round) {
#pragma unroll
    for (int term = 0; term < 128; ++term) {
      parts[term % kParts] *= base;
    }
  }
  float power = 1;
  for (int part = 0; part < kParts; ++part) power *= parts[part] * (1.0F / (part + 1));
  out[thread] = power;
}

template <bool kRepaired>
bool solve() {
  const auto value = [](int i) { return static_cast<float>(scramble(i) % 16); };
  std::vector<float> values(kThreads * kColumns);
  std::vector<float> transposed(values.size());
  for (int i = 0; i < kThreads * kColumns; ++i)
    values[i] = transposed[i % kColumns * kThreads + i / kColumns] = value(i);
  std::vector<int> links(kThreads);
  for (int i = 0; i < kThreads; ++i) links[i] = (i + 1024) % kThreads;

  const DeviceArray<float> in(values), table(kRepaired ? transposed : values);
  const DeviceArray<float> a(kThreads), b(kThreads), d(15 * kBlock);
  const DeviceArray<int> next(links), c(kThreads);
  puzzle_a<kRepaired><<<kBlocks, kBlock>>>(in.data(), a.data());
  puzzle_b<kRepaired><<<kBlocks, kBlock>>>(table.data(), b.data());
  puzzle_c<kRepaired><<<kBlocks, kBlock>>>(next.data(), nullptr, c.data());
  puzzle_d<kRepaired><<<15, kBlock>>>(in.data(), d.data());

  const std::vector<float> rows = a.read(), sums = b.read(), powers = d.read();
  const std::vector<int> ends = c.read();
  bool right = true;
  for (int thread = 0; thread < kThreads; ++thread) {
    float row = 0, sum = 0;
    for (int i = 0; i < 32; ++i) row += value(thread / kBlock * 1024 + thread % 32 * 32 + i);
    for (int i = 0; i < kColumns; ++i) sum += value(thread * kColumns + i);
    right &= rows[thread] == row && sums[thread] == sum;
    right &= ends[thread] == (thread + kHops * 1024) % kThreads;
  }
  for (size_t i = 0; i < powers.size(); ++i)
    right &= std::fabs(powers[i] - std::pow(1 + value(i) / 65536.0, kTerms)) < 1e-3;
  return right;
}

int main(int argc, char** argv) {
  const bool repaired = argc > 1 && std::strcmp(argv[1], "repaired") == 0;
  return verdict("puzzles", 4, repaired ? solve<true>() : solve<false>());
}
