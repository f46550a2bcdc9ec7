// FP64 arithmetic and conversions that IEEE 754 defines to the bit. Usage: doubles [n]
#include <cmath>

#include "harness.h"

constexpr int kResults = 6;

// No product here feeds a sum, except in fma, so no compiler can fuse differently.
__host__ __device__ void compute(double x, double* out) {
  double polynomial = 0.125;
  for (int power = 0; power < 5; ++power) polynomial = fma(polynomial, x, 1.0 / (power + 3));
  out[0] = polynomial;
  out[1] = (x + 0.1) * (x - 0.7);
  out[2] = polynomial / (fabs(x) + 1e-3);
  out[3] = sqrt(fabs(polynomial));
  out[4] = static_cast<float>(x) + floor(x) + fmin(x, 2.0);
  out[5] = static_cast<double>(static_cast<long long>(x * 1e12) / 7);
}

__global__ void doubles(int n, const double* in, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) compute(in[i], out + kResults * i);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 16384);
  std::vector<double> x(n), want(kResults * n);
  for (int i = 0; i < n; ++i) {
    x[i] = static_cast<int>(scramble(i)) / 3e7;
    compute(x[i], &want[kResults * i]);
  }
  const DeviceArray<double> in(x), out(want.size());
  doubles<<<blocks_for(n), kBlock>>>(n, in.data(), out.data());
  return verdict("doubles", n, out.read() == want);
}
