// Each thread takes the mean of four texels, with one bilinear fetch. Usage: textures [rows]
#include "../harness.h"

constexpr int kWidth = 256;

__global__ void blur(cudaTextureObject_t image, float* out) {
  out[blockIdx.x * kWidth + threadIdx.x] =
      tex2D<float>(image, threadIdx.x + 1.0F, blockIdx.x + 1.0F);
}

int main(int argc, char** argv) {
  const int rows = size_argument(argc, argv, 256);
  std::vector<float> texels(rows * kWidth);
  for (size_t i = 0; i < texels.size(); ++i) texels[i] = scramble(i) % 64;
  const DeviceArray<float> image(texels), out(texels.size());

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {image.data(), cudaCreateChannelDesc<float>(), kWidth, size_t(rows),
                          kWidth * sizeof(float)};
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  blur<<<rows, kWidth>>>(texture, out.data());

  const auto at = [&](int x, int y) {
    return texels[std::min(y, rows - 1) * kWidth + std::min(x, kWidth - 1)];
  };
  std::vector<float> want;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < kWidth; ++x)
      want.push_back((at(x, y) + at(x + 1, y) + at(x, y + 1) + at(x + 1, y + 1)) / 4);
  }
  return verdict("textures", rows, out.read() == want);
}
