// Pitched, pinned, managed and registered memory, arrays and textures, and work that waits for the
// host.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cassert>
#include <cstring>
#include <mutex>

#include "check.h"

using Floats = std::vector<float>;
using Ints = std::vector<int>;

__managed__ int total = 40;

__global__ void add_to_total() { atomicAdd(&total, 1); }
__global__ void twice(int* values) { values[threadIdx.x] *= 2; }

void pitched() {
  const Ints values = ramp<int>(60);
  int* plane = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&plane, &pitch, 20, 3));
  CHECK(pitch == 512);
  OK(cudaMemcpy2D(plane, pitch, values.data(), 24, 20, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(plane + 1, pitch, 0xff, 4, 2));
  Ints got(6);
  OK(cudaMemcpy2DAsync(got.data(), 8, plane, pitch, 8, 3, cudaMemcpyDefault));
  CHECK(got == Ints{0, -1, 6, -1, 12, 13});
  CHECK(cudaMemcpy2D(got.data(), 4, plane, pitch, 8, 3, cudaMemcpyDefault) ==
        cudaErrorInvalidPitchValue);
  CHECK(cudaMemset2D(plane, pitch, 0, 4, 4) == cudaErrorInvalidValue);
  CHECK(cudaMemset2D(plane, size_t{1} << 63, 0, 4, 3) == cudaErrorInvalidValue);
  CHECK(cudaMallocPitch(&plane, &pitch, size_t{1} << 32, size_t{1} << 32) ==
        cudaErrorMemoryAllocation);

  // A 5 x 4 x 3 volume goes to pitched memory, a corner of that to an array, and the array home.
  cudaMemcpy3DParms up = {}, across = {}, down = {};
  up.srcPtr = make_cudaPitchedPtr(const_cast<int*>(values.data()), 20, 5, 4);
  up.extent = make_cudaExtent(20, 4, 3);
  up.kind = across.kind = down.kind = cudaMemcpyDefault;
  OK(cudaMalloc3D(&up.dstPtr, up.extent));
  OK(cudaMemcpy3D(&up));
  OK(cudaMemset3D(up.dstPtr, 0, make_cudaExtent(16, 3, 2)));
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  across.extent = down.extent = make_cudaExtent(2, 2, 2);
  OK(cudaMalloc3DArray(&across.dstArray, &format, make_cudaExtent(3, 2, 2)));
  across.srcPtr = up.dstPtr;
  across.srcPos = make_cudaPos(12, 2, 1);
  across.dstPos = down.srcPos = make_cudaPos(1, 0, 0);
  OK(cudaMemcpy3D(&across));
  got.resize(8);
  down.srcArray = across.dstArray;
  down.dstPtr = make_cudaPitchedPtr(got.data(), 8, 2, 2);
  OK(cudaMemcpy3D(&down));
  CHECK(got == Ints{0, 34, 38, 39, 53, 54, 58, 59});
  down.srcPos.x = 2;
  CHECK(cudaMemcpy3D(&down) == cudaErrorInvalidValue);

  // The old copies go on from row to row.
  cudaArray_t array = nullptr;
  OK(cudaMallocArray(&array, &format, 3, 4));
  OK(cudaMemcpyToArray(array, 8, 0, values.data() + 1, 32, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DFromArray(got.data(), 8, array, 0, 0, 8, 4, cudaMemcpyDeviceToHost));
  CHECK(got == Ints{0, 0, 2, 3, 5, 6, 8, 0});
  OK(cudaMemcpyFromArray(got.data(), array, 4, 0, 32, cudaMemcpyDeviceToHost));
  CHECK(got == ramp<int>(8));
  CHECK(cudaMemcpyToArray(array, 4, 0, values.data(), 48, cudaMemcpyHostToDevice) ==
        cudaErrorInvalidValue);
  OK(cudaFreeArray(array));
  CHECK(cudaFreeArray(array) == cudaErrorInvalidResourceHandle);
  const cudaChannelFormatDesc three =
      cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  CHECK(cudaMallocArray(&array, &three, 3, 4) == cudaErrorInvalidChannelDescriptor);
}

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void host() {
  total += 1;  // Before any call.
  add_to_total<<<1, 9>>>();
  OK(cudaDeviceSynchronize());
  CHECK(total == 50);
  const int seven = 7;
  OK(cudaMemcpyToSymbol(total, &seven, sizeof seven));
  CHECK(total == 7);

  int *managed = nullptr, *pinned = nullptr, *mapped = nullptr;
  OK(cudaSetDeviceFlags(cudaDeviceMapHost));
  OK(cudaMallocManaged(&managed, 8));
  OK(cudaMallocHost(&pinned, 8));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  managed[1] = pinned[1] = 21;
  OK(cudaMemPrefetchAsync(managed, 8, 0));
  twice<<<1, 2>>>(managed);
  twice<<<1, 2>>>(mapped);
  OK(cudaDeviceSynchronize());
  CHECK(managed[1] == 42 && pinned[1] == 42 && mapped == pinned);

  int on_stack[4] = {1, 2, 3, 4};
  CHECK(type_of(on_stack) == cudaMemoryTypeUnregistered);
  CHECK(cudaHostGetDevicePointer(&mapped, on_stack, 0) == cudaErrorInvalidValue);
  OK(cudaHostRegister(on_stack, sizeof on_stack, cudaHostRegisterMapped));
  CHECK(cudaHostRegister(on_stack + 1, 4, 0) == cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&mapped, on_stack + 1, 0));
  twice<<<1, 2>>>(mapped);
  OK(cudaDeviceSynchronize());
  on_stack[1] = 0;
  OK(cudaMemcpy(mapped + 2, &seven, sizeof seven, cudaMemcpyHostToDevice));
  twice<<<1, 3>>>(mapped);
  OK(cudaDeviceSynchronize());
  CHECK(Ints(on_stack, on_stack + 4) == Ints{1, 0, 12, 14});
  CHECK(type_of(on_stack) == cudaMemoryTypeHost && type_of(pinned) == cudaMemoryTypeHost);
  CHECK(type_of(managed + 1) == cudaMemoryTypeManaged && type_of(&total) == cudaMemoryTypeManaged);
  CHECK(type_of(upload(Ints{1})) == cudaMemoryTypeDevice);
  OK(cudaHostUnregister(on_stack));
  CHECK(cudaHostUnregister(on_stack) == cudaErrorHostMemoryNotRegistered);
  CHECK(cudaFree(pinned) == cudaErrorInvalidValue);
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
  OK(cudaDeviceReset());
  CHECK(total == 40);
}

// Says that it runs, and then waits for an answer.
__global__ void handshake(volatile int* words) {
  words[0] = 1;
  __threadfence_system();
  while (words[1] == 0) {
  }
  words[2] = words[1] + 1;
}

void shake_hands(volatile int* on_host, int* on_device) {
  cudaEvent_t done;
  OK(cudaEventCreate(&done));
  handshake<<<1, 1>>>(on_device);
  twice<<<1, 3>>>(on_device);
  OK(cudaEventRecord(done));
  while (on_host[0] == 0) {
  }
  CHECK(cudaEventQuery(done) == cudaErrorNotReady && cudaStreamQuery(0) == cudaErrorNotReady);
  OK(cudaGetLastError());
  on_host[1] = 20;
  OK(cudaEventSynchronize(done));
  CHECK(on_host[2] == 42);
}

void polling() {
  int* words = nullptr;
  OK(cudaHostAlloc(&words, 12, cudaHostAllocMapped));
  shake_hands(words, words);
  static int own[3];
  OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&words, own, 0));
  shake_hands(own, words);
  own[1] = 0;
  handshake<<<1, 1>>>(words);  // The program ends without an answer.
}

std::mutex gate;
cudaError_t in_callback = cudaSuccess;

void callbacks() {
  int* value = nullptr;
  cudaStream_t stream;
  OK(cudaMallocHost(&value, 4));
  OK(cudaStreamCreate(&stream));
  int* copy = upload(Ints{0});
  *value = 1;
  gate.lock();
  twice<<<1, 1, 0, stream>>>(value);
  OK(cudaStreamAddCallback(
      stream,
      [](cudaStream_t, cudaError_t status, void* data) {
        const std::lock_guard<std::mutex> wait(gate);
        *static_cast<int*>(data) += status == cudaSuccess ? 3 : 100;
        in_callback = cudaDeviceSynchronize();
      },
      value, 0));
  OK(cudaMemcpyAsync(copy, value, 4, cudaMemcpyHostToDevice, stream));
  twice<<<1, 1, 0, stream>>>(copy);
  OK(cudaMemcpyAsync(value, copy, 4, cudaMemcpyDeviceToHost, stream));
  OK(cudaLaunchHostFunc(
      stream, [](void* data) { *static_cast<int*>(data) += 1; }, value));
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  gate.unlock();
  OK(cudaStreamSynchronize(stream));
  CHECK(*value == 11 && in_callback == cudaErrorNotPermitted);
}

struct Textures {
  cudaTextureObject_t linear, pitched, filtered, layered, cube, mipmap;
  cudaSurfaceObject_t surface;
};

__global__ void draw(cudaSurfaceObject_t surface) { surf2Dwrite(100.0F, surface, 4, 1); }

__global__ void sample(Textures t, float* out) {
  out[0] = tex1Dfetch<float>(t.linear, 5);
  out[1] = tex1Dfetch<float>(t.linear, 6);
  out[2] = tex2D<float>(t.pitched, 1, 2);
  out[3] = tex2D<float>(t.filtered, 0.5F, 0.5F);
  out[4] = tex2DLayered<float>(t.layered, 1, 0, 2);
  out[5] = texCubemap<float>(t.cube, 0.1F, -1, 0.1F);
  out[6] = tex2DLod<float>(t.mipmap, 0.5F, 0.5F, 1);
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource, cudaTextureDesc sampling = {}) {
  cudaTextureObject_t object = 0;
  OK(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
  return object;
}

// Of 2 x 2 texels in each layer, which count up.
cudaResourceDesc array_resource(size_t depth, unsigned flags) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  Floats values = ramp<float>(24);
  cudaMemcpy3DParms copy = {};
  OK(cudaMalloc3DArray(&copy.dstArray, &format, make_cudaExtent(2, 2, depth), flags));
  copy.srcPtr = make_cudaPitchedPtr(values.data(), 8, 2, 2);
  copy.extent = make_cudaExtent(2, 2, depth == 0 ? 1 : depth);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  return {cudaResourceTypeArray, {{copy.dstArray}}};
}

void textures() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  float* values = upload(ramp<float>(24));
  Textures t;
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {values, format, 24};
  t.linear = texture_of(resource);
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {values, format, 3, 3, 32};
  t.pitched = texture_of(resource);
  cudaTextureDesc sampling = {};
  resource.res.pitch2D.height = 4;
  CHECK(cudaCreateTextureObject(&t.cube, &resource, &sampling, nullptr) == cudaErrorInvalidValue);
  t.layered = texture_of(array_resource(3, cudaArrayLayered));
  sampling.normalizedCoords = 1;
  t.cube = texture_of(array_resource(6, cudaArrayCubemap), sampling);

  resource.resType = cudaResourceTypeMipmappedArray;
  OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, make_cudaExtent(2, 2, 0), 9));
  cudaArray_t level = nullptr;
  OK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, 1));
  OK(cudaMemcpy2DToArray(level, 0, 0, values + 23, 4, 4, 1, cudaMemcpyDeviceToDevice));
  sampling.maxMipmapLevelClamp = 1;
  t.mipmap = texture_of(resource, sampling);

  resource = array_resource(0, cudaArraySurfaceLoadStore);
  sampling.filterMode = cudaFilterModeLinear;
  t.filtered = texture_of(resource, sampling);
  OK(cudaCreateSurfaceObject(&t.surface, &resource));
  draw<<<1, 1>>>(t.surface);
  float* out = upload(Floats(7));
  sample<<<1, 1>>>(t, out);
  CHECK(download(out, 7) == Floats{5, 0, 17, 25.75F, 9, 13, 23});
  OK(cudaDestroySurfaceObject(t.surface));
  OK(cudaDestroyTextureObject(t.cube));
  CHECK(cudaDestroyTextureObject(t.cube) == cudaErrorInvalidValue);
}

__constant__ char in_constant[] = "constant";

__global__ void greet(int* count) {
  __shared__ char in_shared[2];
  char in_local[] = "local?";
  in_local[5] = '0' + threadIdx.x;
  in_shared[0] = 's';
  in_shared[1] = 0;
  *count = printf("%d|%-7s|%s|%.3s|%5.2f|%c|%llx|%*d|%hu|%%|%y\n", -int(threadIdx.x), in_local,
                  in_shared, in_constant, 2.5F, 'c', 1ULL << 40, 3, 7, 65537);
}

void printing() {
  int* count = upload(Ints{0});
  greet<<<1, 2>>>(count);
  std::printf("first\n");
  OK(cudaDeviceSynchronize());
  std::printf("%d arguments\n", download(count, 1)[0]);
}

__global__ void grow(int** blocks) {
  int* block = blocks[threadIdx.x] = static_cast<int*>(malloc(1024));
  if (block != nullptr) block[255] = threadIdx.x;
}

__global__ void shrink(int** blocks, int* held) {
  int* block = blocks[threadIdx.x];
  if (block != nullptr) {
    assert(block[255] == threadIdx.x);
    atomicAdd(held, 1);
  }
  free(block);
}

__device__ __noinline__ int descend(int depth) {
  volatile int frame[32];
  frame[depth % 32] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 32];
}
__global__ void recurse(int* out) { *out = descend(*out); }

void limits() {
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 40 * 1024));
  int** blocks = upload(std::vector<int*>(64));
  int* held = upload(Ints{0});
  for (int round = 0; round < 2; ++round) {
    grow<<<1, 64>>>(blocks);
    shrink<<<1, 64>>>(blocks, held);
  }
  CHECK(download(held, 1)[0] == 80);

  recurse<<<1, 1>>>(upload(Ints{2}));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 32 * 1024));
  recurse<<<1, 1>>>(held);
  CHECK(download(held, 1)[0] == 80 * 81 / 2);
}

int main(int, char** argv) {
  return run_group(argv[1], {{"pitched", pitched},
                             {"host", host},
                             {"polling", polling},
                             {"callbacks", callbacks},
                             {"textures", textures},
                             {"printing", printing},
                             {"limits", limits}});
}
