// What the handle of a texture or surface object points to, in global memory.
//
// The runtime writes a descriptor, and the code that the toolchain makes for tex, tld4, suld and
// their kin reads it: addressing, format conversion and filtering are all instruction sequences.
#pragma once

#include <array>
#include <cstdint>

namespace smx {

// One level of a mipmap, or the whole of any other texture. The texel at (x, y, z) is at
// base + z * slice_bytes + y * row_bytes + x * channels * channel_bytes, and aligned to its size.
struct TextureLevel {
  uint64_t base = 0;
  uint32_t row_bytes = 0;
  uint32_t slice_bytes = 0;
  // In texels, and 1 along an axis that is not used. Layers lie along z, also those of a 1-D
  // texture, and so do a cubemap's faces: z is 6 * layer + face.
  std::array<uint32_t, 3> size{1, 1, 1};
  uint32_t unused = 0;
};

// Both are numbered as in CUDA.
enum class ChannelKind : uint32_t { Signed, Unsigned, Float };
enum class AddressMode : uint32_t { Wrap, Clamp, Mirror, Border };

constexpr unsigned kMaxTextureLevels = 18;

// Flags are 0 or 1. A surface needs only the channels, `layers` and the first level.
struct alignas(16) TextureDescriptor {
  uint32_t channels = 1;       // 1, 2 or 4.
  uint32_t channel_bytes = 4;  // 1, 2 or 4. A 2-byte Float is FP16.
  ChannelKind kind = ChannelKind::Float;
  uint32_t reads_normalized = 0;  // 1- and 2-byte integers are read as floats in [0, 1] or [-1, 1].

  // As the program gave them: without normalized coordinates, Wrap and Mirror act as Clamp. Integer
  // coordinates, as of tex1Dfetch, ignore these and read zeros outside the texture.
  std::array<AddressMode, 3> address_modes{};
  uint32_t normalized_coordinates = 0;

  std::array<uint32_t, 4> border{};  // The bits that each channel reads as, outside the texture.

  uint32_t filters = 0;        // Linearly, between texels.
  uint32_t srgb = 0;           // Normalized unsigned bytes other than alpha are sRGB-encoded.
  uint32_t layers = 0;         // 0 unless it is layered.
  uint32_t mipmap_levels = 0;  // 0 unless it is mipmapped.

  uint32_t filters_levels = 0;  // Linearly, between levels.
  float level_bias = 0;
  float min_level = 0;
  float max_level = 0;

  std::array<TextureLevel, kMaxTextureLevels> levels{};
};

}  // namespace smx
