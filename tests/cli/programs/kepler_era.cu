// Source as it was written for Kepler, which today's toolkits no longer compile by themselves.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include "check.h"

using Floats = std::vector<float>;

texture<float> line, never_read;
static texture<uchar2, 1, cudaReadModeNormalizedFloat> bytes;
texture<float, cudaTextureType2D> image;
surface<void, cudaSurfaceType2D> canvas;
__constant__ int factor;

__device__ double atomicAdd(double* address, double value) {
  auto* bits = reinterpret_cast<unsigned long long*>(address);
  unsigned long long old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __double_as_longlong(2 * value + __longlong_as_double(assumed)));
  } while (old != assumed);
  return __longlong_as_double(old);
}

__global__ void in_step(double* out) {
  double sum = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  out[0] = __shfl(sum, 0) + __shfl_xor(1, 1) * __shfl_up(0.5F, 1, 8) * factor;
  if (threadIdx.x % 2 == 0) out[1] = __ballot(threadIdx.x < 8);
  if (threadIdx.x < 4) out[2] = __all(threadIdx.x < 4) + 2 * __any(threadIdx.x == 9);
  atomicAdd(out + 3, 1.0);
}

void calls() {
  cudaDeviceProp gpu;
  OK(cudaGetDeviceProperties(&gpu, 0));
  CHECK(gpu.clockRate == 745000 && gpu.memoryClockRate == 3004000);
  CHECK(gpu.computeMode == cudaComputeModeDefault && gpu.kernelExecTimeoutEnabled == 0);
  CHECK(gpu.deviceOverlap == gpu.asyncEngineCount && gpu.maxTexture1DLinear == 1 << 27);
  CHECK(gpu.singleToDoublePrecisionPerfRatio == 3 && gpu.multiProcessorCount == 15);
  CHECK(gpu.maxBlocksPerMultiProcessor == 16);

  const int four = 4;
  int got = 0;
  const char* name = "factor";
  OK(cudaMemcpyToSymbol("factor", &four, sizeof four));
  OK(cudaMemcpyFromSymbol(&got, name, sizeof got));
  CHECK(got == 4 && cudaMemcpyToSymbol("facto", &four, 4) == cudaErrorInvalidSymbol);
  CHECK(cudaMemcpyToSymbol(reinterpret_cast<const void*>(8), &four, 4) == cudaErrorInvalidSymbol);
  OK(cudaFuncSetCacheConfig("in_step", cudaFuncCachePreferL1));
  OK(cudaThreadSetCacheConfig(cudaFuncCachePreferShared));

  double* out = upload(std::vector<double>(4));
  in_step<<<1, 32>>>(out);
  OK(cudaThreadSynchronize());
  CHECK(download(out, 4) == std::vector<double>{498, 0x55, 1, 64});
  OK(cudaThreadExit());
}

__device__ __noinline__ float fetch(texture<float> from, int index) {
  return tex1Dfetch(from, index);
}

__global__ void paint() {
  float value;
  surf2Dread(&value, canvas, 4, 0);
  surf2Dwrite(value + 8, canvas, 4, 0);
}

__global__ void look(float* out) {
  out[0] = tex1Dfetch(line, 2) + fetch(line, 1000);
  out[1] = tex1Dfetch(bytes, 1).y;
  out[2] = tex2D(image, 1, 0.5F);
}

void references() {
  float* values = upload(ramp<float>(16));
  float* out = upload(Floats(3));
  size_t offset = 1;
  OK(cudaBindTexture(&offset, line, values + 3));
  OK(cudaBindTexture(0, &bytes, upload(std::vector<unsigned char>{0, 0, 0, 255}),
                     &bytes.channelDesc, 4));
  OK(cudaBindTexture(0, never_read, values));
  OK(cudaBindTexture2D(0, image, values + 8, 2, 1, 32));
  look<<<1, 1>>>(out);
  CHECK(offset == 0 && download(out, 3) == Floats{5, 1, 9});

  cudaArray* array = 0;
  OK(cudaMallocArray(&array, &image.channelDesc, 2, 2, cudaArraySurfaceLoadStore));
  OK(cudaMemcpyToArray(array, 0, 0, values, 16, cudaMemcpyDeviceToDevice));
  OK(cudaBindSurfaceToArray(canvas, array));
  OK(cudaBindTextureToArray(image, array, image.channelDesc));
  image.filterMode = cudaFilterModeLinear;  // After binding.
  OK(cudaUnbindTexture(line));
  paint<<<1, 1>>>();
  look<<<1, 1>>>(out);
  CHECK(download(out, 3) == Floats{0, 1, 4.5F});
}

int main(int, char** argv) {
  return run_group(argv[1], {{"calls", calls}, {"references", references}});
}
