// Does one wrong or unusual thing, prints the error that it then sees, and reports success anyway.
// Usage: careless WHAT
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // The bank mode is Kepler's alone.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void store(int* out) { out[threadIdx.x] = 1; }
__global__ void trap() { __trap(); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void mismatched_barriers() {
  asm volatile("bar.sync %0, 64;" : : "r"(1 + threadIdx.x / 32));
}
__global__ void unsupported() { asm volatile("pmevent 1;"); }

// Words 0 and 96 share a 4-byte bank, but not an 8-byte one.
__global__ void two_words(int* out) {
  __shared__ volatile int words[97];
  words[threadIdx.x % 2 * 96] = 1;
  out[threadIdx.x] = words[threadIdx.x % 2 * 96];
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "no_calls") return 0;
  int* data = nullptr;
  cudaMalloc(&data, 32 * sizeof(int));

  if (what == "overrun" || what == "overrun_then_quit" || what == "overrun_then_reset" ||
      what == "overrun_then_poll")
    store<<<1, 33>>>(data);
  if (what == "overrun_then_quit") _exit(0);
  if (what == "overrun_then_reset") cudaDeviceReset();
  while (what == "overrun_then_poll" && cudaStreamQuery(nullptr) != cudaSuccess) {
  }
  if (what == "misaligned")
    store<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(data) + 2));
  if (what == "trap") trap<<<1, 1>>>();
  if (what == "spin") spin<<<1, 1>>>(data);
  if (what == "deadlock") mismatched_barriers<<<1, 64>>>();
  if (what == "unsupported_ptx") unsupported<<<1, 1>>>();
  if (what == "huge_block") store<<<1, 2048>>>(data);
  if (what == "empty_grid") store<<<0, 32>>>(data);
  if (what == "huge_shared") store<<<1, 32, size_t{1} << 32>>>(data);
  if (what == "bad_stream") store<<<1, 32, 0, reinterpret_cast<cudaStream_t>(data)>>>(data);
  if (what == "managed") cudaMallocManaged(&data, 4);
  if (what == "mapped") cudaHostAlloc(&data, 4, cudaHostAllocMapped);
  if (what == "cooperative")
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(trap), 1, 1, nullptr, 0, nullptr);
  if (what == "crash") std::abort();
  if (what == "fork") {
    if (fork() == 0) return 0;
    wait(nullptr);
  }
  if (what == "move_and_leave") {
    store<<<1, 32>>>(data);
    return chdir("/") == 0 ? 42 : 1;
  }
  if (what == "banks") {
    two_words<<<1, 32>>>(data);
    cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte);
    cudaFuncSetCacheConfig(two_words, cudaFuncCachePreferL1);
    two_words<<<1, 32>>>(data);
  }
  const cudaError_t at_launch = cudaGetLastError();
  std::printf("%s %s\n", cudaGetErrorName(at_launch), cudaGetErrorName(cudaDeviceSynchronize()));
  return 0;
}
