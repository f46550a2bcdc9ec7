// Texture and surface references, which CUDA 12 dropped. Its compiler still knows their types'
// attributes: it makes each a variable of the module, and registers it with the runtime.
#pragma GCC system_header

// runtime/cudart/api_textures.cpp reads this.
struct textureReference {
  cudaChannelFormatDesc channelDesc;
  int __is_surface;
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  int sRGB;
  unsigned maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias;
  float minMipmapLevelClamp;
  float maxMipmapLevelClamp;
  cudaTextureReadMode __read_mode;
};

struct surfaceReference {
  cudaChannelFormatDesc channelDesc;
  int __is_surface;
};

template <typename T, int kType = cudaTextureType1D,
          cudaTextureReadMode kMode = cudaReadModeElementType>
struct __device_builtin_texture_type__ texture : textureReference {
  __host__ texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                   cudaTextureAddressMode mode = cudaAddressModeClamp,
                   cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
      : textureReference() {
    channelDesc = format;
    normalized = is_normalized;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = mode;
    __read_mode = kMode;
  }
};

template <typename T, int kType = cudaSurfaceType1D>
struct __device_builtin_surface_type__ surface : surfaceReference {
  __host__ surface(cudaChannelFormatDesc format = cudaChannelFormatDesc()) {
    channelDesc = format;
    __is_surface = 1;
  }
};

// Only smx's runtime has these. They are weak, so that a program still links against NVIDIA's.
extern "C" {
__attribute__((weak)) cudaError_t __cudaBindReference(const void*, const cudaResourceDesc*);
__attribute__((weak)) void __cudaRegisterTexture(void**, const textureReference*, const void**,
                                                 const char*, int, int, int);
__attribute__((weak)) void __cudaRegisterSurface(void**, const surfaceReference*, const void**,
                                                 const char*, int, int);
}

// The C forms take pointers, and the C++ forms references.
template <typename T>
struct __smx_either {
  __smx_either(const T* pointer) : get(pointer) {}
  __smx_either(const T& value) : get(&value) {}
  const T* get;
};
using __smx_texture = __smx_either<textureReference>;
using __smx_format = __smx_either<cudaChannelFormatDesc>;

// Any address that is aligned to a texel can be bound, so the offset is always 0.
static inline cudaError_t cudaBindTexture(size_t* offset, __smx_texture reference,
                                          const void* memory, __smx_format format,
                                          size_t bytes = ~size_t(0)) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {const_cast<void*>(memory), *format.get, bytes};
  if (offset != nullptr) *offset = 0;
  return __cudaBindReference(reference.get, &resource);
}

static inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference,
                                          const void* memory, size_t bytes = ~size_t(0)) {
  return cudaBindTexture(offset, reference, memory, reference.channelDesc, bytes);
}

static inline cudaError_t cudaBindTexture2D(size_t* offset, __smx_texture reference,
                                            const void* memory, __smx_format format, size_t width,
                                            size_t height, size_t pitch) {
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {const_cast<void*>(memory), *format.get, width, height, pitch};
  if (offset != nullptr) *offset = 0;
  return __cudaBindReference(reference.get, &resource);
}

static inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference,
                                            const void* memory, size_t width, size_t height,
                                            size_t pitch) {
  return cudaBindTexture2D(offset, reference, memory, reference.channelDesc, width, height, pitch);
}

// An array knows its own format.
static inline cudaError_t __smx_bind_array(const void* reference, cudaResourceType type,
                                           const void* array) {
  cudaResourceDesc resource = {type};
  resource.res.array.array = static_cast<cudaArray_t>(const_cast<void*>(array));
  return __cudaBindReference(reference, &resource);
}

static inline cudaError_t cudaBindTextureToArray(__smx_texture reference, cudaArray_const_t array,
                                                 __smx_format = nullptr) {
  return __smx_bind_array(reference.get, cudaResourceTypeArray, array);
}

static inline cudaError_t cudaBindTextureToMipmappedArray(__smx_texture reference,
                                                          cudaMipmappedArray_const_t array,
                                                          __smx_format = nullptr) {
  return __smx_bind_array(reference.get, cudaResourceTypeMipmappedArray, array);
}

static inline cudaError_t cudaBindSurfaceToArray(__smx_either<surfaceReference> reference,
                                                 cudaArray_const_t array, __smx_format = nullptr) {
  return __smx_bind_array(reference.get, cudaResourceTypeArray, array);
}

static inline cudaError_t cudaUnbindTexture(__smx_texture reference) {
  return __cudaBindReference(reference.get, nullptr);
}
