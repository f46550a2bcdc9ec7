// What the self-checking programs share: their size argument, device arrays and the verdict.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kBlock = 128;

inline int blocks_for(int threads) { return (threads + kBlock - 1) / kBlock; }

inline int size_argument(int argc, char** argv, int fallback) {
  const int n = argc > 1 ? std::atoi(argv[1]) : fallback;
  if (n >= 1) return n;
  std::fprintf(stderr, "usage: %s [n >= 1]\n", argv[0]);
  std::exit(2);
}

// A fixed scramble of the bits of i.
__host__ __device__ inline unsigned scramble(unsigned i) {
  i = (i + 1) * 2654435761U;
  return i ^ (i >> 15);
}

template <typename T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    cudaMalloc(&data_, size_ * sizeof(T));
    cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  explicit DeviceArray(size_t size) : DeviceArray(std::vector<T>(size)) {}
  ~DeviceArray() { cudaFree(data_); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> values(size_);
    cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};

// Prints the result, and returns the exit status.
inline int verdict(const char* program, int n, bool right) {
  const bool passed = right && cudaGetLastError() == cudaSuccess;
  std::printf("%s n=%d %s\n", program, n, passed ? "PASS" : "FAIL");
  return passed ? 0 : 1;
}
