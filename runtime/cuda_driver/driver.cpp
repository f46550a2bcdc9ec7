// Stands in for libcuda.so.1, so that a program linked with -lcuda loads on a machine with no
// driver. It has the few calls that programs written for the runtime API make too; `smx run`
// refuses a program that needs another.
#include <cstddef>

#include "runtime/cudart/abi.h"

// The program has loaded one of the stand-ins for libcudart. CUDA's two APIs share these codes.
extern "C" int cudaGetDeviceCount(int* count);
extern "C" int cudaDriverGetVersion(int* version);
extern "C" int cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes);
extern "C" int cudaDeviceSynchronize();

SMX_EXPORT int cuDeviceGetCount(int* count) { return cudaGetDeviceCount(count); }
SMX_EXPORT int cuDriverGetVersion(int* version) { return cudaDriverGetVersion(version); }
SMX_EXPORT int cuCtxSynchronize() { return cudaDeviceSynchronize(); }

SMX_EXPORT int cuInit(unsigned /*flags*/) {
  int count = 0;
  return cuDeviceGetCount(&count);
}

SMX_EXPORT int cuMemGetInfo_v2(size_t* free_bytes, size_t* total_bytes) {
  return cudaMemGetInfo(free_bytes, total_bytes);
}
