/* The calls and the members of cudaDeviceProp that CUDA 13 dropped. This file is C as well as C++,
 * and comes before any of the toolkit's headers. */
#pragma GCC system_header

#if !defined(SMX_KEPLER_ERA_API) && SMX_CUDA_MAJOR >= 13
#define SMX_KEPLER_ERA_API

/* The old members go into unions with present ones, so the struct keeps its name, size and layout,
 * and files built without this header still link. Four lie over `luid`, which only Windows defines,
 * and smx's runtime fills them in. The rest share a member that has their value. */
/* clang-format off */
#define uuid uuid; union { struct { \
    int clockRate, memoryClockRate, maxTexture1DLinear, singleToDoublePrecisionPerfRatio; }; struct {
#define luidDeviceNodeMask luidDeviceNodeMask; }; }
#define pciDomainID pciDomainID; union { \
    int computeMode, kernelExecTimeoutEnabled, cooperativeMultiDeviceLaunch
#define tccDriver tccDriver; }; union { int deviceOverlap
#define asyncEngineCount asyncEngineCount; }
/* clang-format on */
#include <driver_types.h>
#undef uuid
#undef luidDeviceNodeMask
#undef pciDomainID
#undef tccDriver
#undef asyncEngineCount

/* CUDA 13's own way to launch needs the C++ library, and old makefiles link with the C compiler. */
#ifndef __NV_LEGACY_LAUNCH
#define __NV_LEGACY_LAUNCH
#endif

#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#endif
