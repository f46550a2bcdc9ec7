// Parts of C++ that need more of the toolchain than arithmetic, run on both the GPU and the host.
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>

#define BOTH __host__ __device__

struct Shape {
  BOTH virtual int area(int scale) const = 0;
};

struct Square : Shape {
  int side;
  BOTH explicit Square(int length) : side(length) {}
  BOTH int area(int scale) const override { return side * side + scale; }
};

struct Group : Shape {
  const Shape *first, *second;
  BOTH Group(const Shape* a, const Shape* b) : first(a), second(b) {}
  BOTH int area(int scale) const override {
    return first->area(scale + 1) + 2 * second->area(scale);
  }
};

BOTH double virtual_calls(int i) {
  const Square a(i), b(3);
  const Group pair(&a, &b), nest(&pair, &a);
  const Shape* shapes[] = {&a, &pair, &nest};
  return shapes[i % 3]->area(i);
}

BOTH int ackermann(int m, int n) {
  return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}
BOTH int product(int m, int n) { return m * n; }

BOTH double function_pointers(int i) { return (i % 2 == 0 ? product : ackermann)(2, i % 5); }

BOTH void quicksort(int* first, int* last) {
  if (first >= last) return;
  int* middle = first;
  for (int* at = first; at <= last; ++at) {
    if (*at > *last) continue;
    const int value = *at;
    *at = *middle;
    *middle++ = value;
  }
  quicksort(first, middle - 2);
  quicksort(middle, last);
}

BOTH double sorting(int i) {
  const int count = 4 + i % 7;
  int* values = static_cast<int*>(alloca(count * sizeof(int)));
  for (int k = 0; k < count; ++k) values[k] = (k * 7919 + i * 31) % 101;
  quicksort(values, values + count - 1);
  int digest = 0;
  for (int k = 0; k < count; ++k) digest = digest * 3 + values[k];
  return digest;
}

struct Record {
  char tag;
  double values[5];
  short count;
};

__noinline__ BOTH Record changed(Record record, int i) {
  record.values[i % 5] += i;
  record.tag ^= i;
  record.count -= i;
  return record;
}

BOTH double structures(int i) {
  const Record record = changed(changed({1, {1, 2, 3, 4, 5}, 7}, i), i + 1);
  return record.tag + record.count + record.values[i % 5];
}

BOTH double long_division(int i) {
  const __int128 big = __int128{i - 12345678901234LL} * (i * 77 + 98765432109LL);
  return static_cast<long long>(big / (i + 1000003) % 1000000007);
}

BOTH double library(int i) {
  const double x = 0.375 * (i + 1);
  return pow(x, 2.5) + sin(x * 0x1p40) + exp(x) / tgamma(x) + erf(x) + fmod(x * 100, 3.0) + cbrt(x);
}

BOTH double halves(int i) {
  const __half x = __float2half(0.25F * i);
  return __half2float((x * x + __float2half(1)) / __float2half(2));
}

BOTH double jumps(int i) {
  int total = 0;
  if (i % 2 == 0) goto middle;
  while (i > 0) {
    total += 100;
  middle:
    total += i;
    i -= 3;
  }
  return total;
}

constexpr int kCases = 8, kThreads = 64;

BOTH double compute(int which, int i) {
  switch (which) {
    case 0:
      return virtual_calls(i);
    case 1:
      return function_pointers(i);
    case 2:
      return sorting(i);
    case 3:
      return structures(i);
    case 4:
      return long_division(i);
    case 5:
      return library(i);
    case 6:
      return halves(i);
    default:
      return jumps(i);
  }
}

__global__ void compute_all(double* results) {
  results[blockIdx.x * kThreads + threadIdx.x] = compute(blockIdx.x, threadIdx.x);
}

int main() {
  static double results[kCases * kThreads];
  double* on_device = nullptr;
  cudaMalloc(&on_device, sizeof results);
  compute_all<<<kCases, kThreads>>>(on_device);
  cudaMemcpy(results, on_device, sizeof results, cudaMemcpyDeviceToHost);
  int agreeing = 0;
  for (int i = 0; i < kCases * kThreads; ++i) {
    const double expected = compute(i / kThreads, i % kThreads);
    if (fabs(results[i] - expected) <= 1e-13 * fabs(expected)) {
      ++agreeing;
    } else {
      printf("case %d, thread %d: %.17g, not %.17g\n", i / kThreads, i % kThreads, results[i],
             expected);
    }
  }
  printf("%d results agree\n", agreeing);
}
