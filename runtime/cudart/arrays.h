// CUDA arrays, which are pitched device memory, and the descriptions of textures over them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arch/texture.h"
#include "runtime/cudart/abi.h"

namespace smx::cuda {

enum class ArrayHandle : uintptr_t {};  // Of an array or a mipmapped array.

// cudaChannelFormatDesc.
struct ChannelFormat {
  std::array<int, 4> bits;
  int kind;
  bool operator==(const ChannelFormat&) const = default;
};

// Sets the descriptor's channels. Throws BadCall for a format that Kepler lacks.
void set_channels(TextureDescriptor& descriptor, const ChannelFormat& format);
uint32_t texel_bytes(const ChannelFormat& format);

struct Array {
  static constexpr unsigned kLayered = 1;
  static constexpr unsigned kCubemap = 4;

  ChannelFormat format{};
  Extent extent{};  // As the program gave it.
  unsigned flags = 0;
  TextureLevel texels{};
  bool is_level = false;              // Of a mipmapped array, which frees it.
  std::vector<ArrayHandle> levels{};  // If it is mipmapped.
};

// cudaResourceDesc, up to the end of its largest member.
struct Resource {
  enum class Type : int { Array, Mipmap, Linear, Pitched };  // NOLINT(performance-enum-size)
  Type type;
  uint64_t memory;  // An ArrayHandle or an address.
  ChannelFormat format;
  size_t width;  // In bytes if it is Linear, and else in texels.
  size_t height;
  size_t pitch;
};

// cudaTextureDesc.
struct Sampling {
  std::array<AddressMode, 3> address_modes;
  unsigned filters;
  unsigned reads_normalized;
  int srgb;
  std::array<float, 4> border;
  int normalized_coordinates;
  unsigned max_anisotropy;
  unsigned filters_levels;
  float level_bias;
  float min_level;
  float max_level;
  std::array<int, 2> unused;
};

struct TextureObject {
  Resource resource;
  Sampling sampling;
};

}  // namespace smx::cuda
