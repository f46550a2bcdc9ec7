// Kepler's device functions. Each is a template, so that a program's own overload wins.
#pragma GCC system_header

#define atomicAdd __smx_atomic_add
#include <sm_60_atomic_functions.h>
#undef atomicAdd

template <typename = void>
static __device__ __forceinline__ double atomicAdd(double* address, double value) {
  return __smx_atomic_add(address, value);
}

// Shuffles and votes without _sync act on the lanes that run together.
#define __shfl __smx_shfl
#define __shfl_up __smx_shfl_up
#define __shfl_down __smx_shfl_down
#define __shfl_xor __smx_shfl_xor
#define __any __smx_any
#define __all __smx_all
#define __ballot __smx_ballot

#define SMX_SHUFFLE(name, with_sync)                                             \
  template <typename T>                                                          \
  static __device__ __forceinline__ auto name(T value, int lane, int width = 32) \
      ->decltype(with_sync(0, value, lane)) {                                    \
    return with_sync(__activemask(), value, lane, width);                        \
  }
SMX_SHUFFLE(__shfl, __shfl_sync)
SMX_SHUFFLE(__shfl_up, __shfl_up_sync)
SMX_SHUFFLE(__shfl_down, __shfl_down_sync)
SMX_SHUFFLE(__shfl_xor, __shfl_xor_sync)
#undef SMX_SHUFFLE

#define SMX_VOTE(Result, name, with_sync)                        \
  template <typename = void>                                     \
  static __device__ __forceinline__ Result name(int predicate) { \
    return with_sync(__activemask(), predicate);                 \
  }
SMX_VOTE(int, __any, __any_sync)
SMX_VOTE(int, __all, __all_sync)
SMX_VOTE(unsigned, __ballot, __ballot_sync)
#undef SMX_VOTE

// A fetch through a reference is one through the object that it stands for.
static __device__ __forceinline__ unsigned long long __smx_identity(unsigned long long handle) {
  return handle;
}

// nvcc passes a reference as its 64-bit handle, but allows no cast to that.
template <typename Reference>
static __device__ __forceinline__ unsigned long long __smx_handle(Reference reference) {
  return reinterpret_cast<unsigned long long (*)(Reference)>(__smx_identity)(reference);
}

template <typename T, cudaTextureReadMode kMode>
struct __smx_fetched {
  using type = T;
};
template <typename T>
struct __smx_fetched<T, cudaReadModeNormalizedFloat> {
  static float as_floats(int);
#define SMX_AS_FLOATS(count)                   \
  static float##count as_floats(char##count);  \
  static float##count as_floats(uchar##count); \
  static float##count as_floats(short##count); \
  static float##count as_floats(ushort##count);
  SMX_AS_FLOATS(1)
  SMX_AS_FLOATS(2)
  SMX_AS_FLOATS(4)
#undef SMX_AS_FLOATS
  using type = decltype(as_floats(T()));
};

#define SMX_FETCH(name)                                                                    \
  template <typename T, int kType, cudaTextureReadMode kMode, typename... Rest>            \
  static __device__ __forceinline__ typename __smx_fetched<T, kMode>::type name(           \
      texture<T, kType, kMode> reference, Rest... rest) {                                  \
    return name<typename __smx_fetched<T, kMode>::type>(__smx_handle(reference), rest...); \
  }
#define SMX_FETCHES(name) SMX_FETCH(name) SMX_FETCH(name##Lod) SMX_FETCH(name##Grad)
// clang-format off
SMX_FETCH(tex1Dfetch)
SMX_FETCHES(tex1D) SMX_FETCHES(tex2D) SMX_FETCHES(tex3D) SMX_FETCHES(texCubemap)
SMX_FETCHES(tex1DLayered) SMX_FETCHES(tex2DLayered) SMX_FETCHES(texCubemapLayered)
// clang-format on
#undef SMX_FETCH
#undef SMX_FETCHES

#define SMX_SURFACE(name)                                                                        \
  template <typename T, int kType, typename... Rest>                                             \
  static __device__ __forceinline__ T name##read(surface<void, kType> reference, Rest... rest) { \
    return name##read<T>(__smx_handle(reference), rest...);                                      \
  }                                                                                              \
  template <typename T, int kType, typename... Rest>                                             \
  static __device__ __forceinline__ void name##read(T* out, surface<void, kType> reference,      \
                                                    Rest... rest) {                              \
    *out = name##read<T>(reference, rest...);                                                    \
  }                                                                                              \
  template <typename T, int kType, typename... Rest>                                             \
  static __device__ __forceinline__ void name##write(T value, surface<void, kType> reference,    \
                                                     Rest... rest) {                             \
    name##write(value, __smx_handle(reference), rest...);                                        \
  }
    // clang-format off
SMX_SURFACE(surf1D) SMX_SURFACE(surf2D) SMX_SURFACE(surf3D) SMX_SURFACE(surfCubemap)
SMX_SURFACE(surf1DLayered) SMX_SURFACE(surf2DLayered) SMX_SURFACE(surfCubemapLayered)
// clang-format on
#undef SMX_SURFACE
