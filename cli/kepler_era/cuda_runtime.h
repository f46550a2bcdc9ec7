/* `smx nvcc` puts this before the toolkit's header of the same name, which nvcc includes in every
 * .cu file. It brings back what programs of Kepler's time used and later toolkits dropped. */
#pragma GCC system_header

#include "dropped_api.h"

#if defined(SMX_KEPLER_ERA) || __cplusplus < 201103L
#include_next <cuda_runtime.h>
#else
#define SMX_KEPLER_ERA

/* Kepler had no atomicAdd of doubles, so programs define their own. The toolkit's is held back
 * here, and intrinsics.h brings it in as a template, which gives way to theirs. */
#define __SM_60_ATOMIC_FUNCTIONS_H__
#include_next <cuda_runtime.h>
#undef __SM_60_ATOMIC_FUNCTIONS_H__

#include "references.h"
#ifdef __CUDACC__
#include "intrinsics.h"
#endif

#if CUDART_VERSION >= 13000
/* These took a device's number, where they now take a location. */
static inline cudaMemLocation __smx_location(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
static inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int device,
                                               cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(memory, bytes, __smx_location(device), 0, stream);
}
static inline cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice,
                                        int device) {
  return cudaMemAdvise(memory, bytes, advice, __smx_location(device));
}
#endif
#endif
