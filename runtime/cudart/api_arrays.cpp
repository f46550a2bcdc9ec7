// Allocating and describing arrays.
#include <algorithm>
#include <bit>

#include "arch/occupancy.h"
#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

constexpr size_t kMaxSide = 65536;
constexpr size_t kRowAlignment = 32;
constexpr unsigned kCubeFaces = 6;

void check_extent(Extent extent, unsigned flags) {
  const bool layered = (flags & Array::kLayered) != 0;
  const bool cube_is_right =
      extent.width == extent.height &&
      (layered ? extent.depth % kCubeFaces == 0 : extent.depth == kCubeFaces);
  if (extent.width == 0 || std::max({extent.width, extent.height, extent.depth}) > kMaxSide ||
      (layered ? extent.depth == 0 : extent.height == 0 && extent.depth != 0) ||
      ((flags & Array::kCubemap) != 0 && !cube_is_right)) {
    throw BadCall(Status::InvalidValue, "an array of that kind cannot be {} x {} x {}",
                  extent.width, extent.height, extent.depth);
  }
}

ArrayHandle add(Context& context, Array array) {
  const auto handle = ArrayHandle{context.next_handle++};
  context.resources.arrays[handle] = std::move(array);
  return handle;
}

ArrayHandle allocate(Context& context, const ChannelFormat& format, Extent extent, unsigned flags) {
  check_extent(extent, flags);
  Array array{format, extent, flags};
  TextureLevel& texels = array.texels;
  const auto side = [](size_t count) { return static_cast<uint32_t>(std::max<size_t>(count, 1)); };
  texels.size = {side(extent.width), side(extent.height), side(extent.depth)};
  texels.row_bytes = round_up(extent.width * texel_bytes(format), kRowAlignment);
  const uint64_t slice_bytes = uint64_t{texels.row_bytes} * texels.size[1];
  if (slice_bytes > UINT32_MAX)
    throw BadCall(Status::MemoryAllocation, "a slice of an array may have up to 4 GiB");
  texels.slice_bytes = slice_bytes;
  const uint64_t bytes = slice_bytes * texels.size[2];
  texels.base = allocated(context.memory().allocate(bytes, "array"), bytes);
  return add(context, std::move(array));
}

void release(Context& context, ArrayHandle handle) {
  const Array array = context.resources.arrays.extract(handle).mapped();
  for (const ArrayHandle level : array.levels) release(context, level);
  context.memory().free(array.texels.base);
}

}  // namespace

void set_channels(TextureDescriptor& descriptor, const ChannelFormat& format) {
  const int bits = format.bits[0];
  const auto channels = std::ranges::find(format.bits, 0) - format.bits.begin();
  descriptor.kind = static_cast<ChannelKind>(format.kind);
  if (descriptor.kind > ChannelKind::Float || channels == 3 ||
      std::ranges::count(format.bits, bits) != channels ||
      std::ranges::count(format.bits, 0) != 4 - channels ||
      (bits != 32 && bits != 16 && (bits != 8 || descriptor.kind == ChannelKind::Float))) {
    throw BadCall(Status::InvalidChannelDescriptor,
                  "a texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits, which are integers or "
                  "floats; this has {}, {}, {} and {} bits, of kind {}",
                  bits, format.bits[1], format.bits[2], format.bits[3], format.kind);
  }
  descriptor.channels = channels;
  descriptor.channel_bytes = bits / 8;
}

uint32_t texel_bytes(const ChannelFormat& format) {
  TextureDescriptor descriptor;
  set_channels(descriptor, format);
  return descriptor.channels * descriptor.channel_bytes;
}

const Array& Context::array(ArrayHandle handle, bool mipmapped) const {
  const auto found = resources.arrays.find(handle);
  if (found == resources.arrays.end() || found->second.levels.empty() == mipmapped)
    throw BadCall(Status::InvalidResourceHandle, "the array was never allocated, or is freed");
  return found->second;
}

SMX_EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {{x, y, z, w}, kind};
}

SMX_EXPORT Status cudaMalloc3DArray(ArrayHandle* array, const ChannelFormat* format, Extent extent,
                                    unsigned flags) {
  return call([&](Context& context) {
    ArrayHandle& out = result(array);
    out = allocate(context, given(format), extent, flags);
  });
}

SMX_EXPORT Status cudaMallocArray(ArrayHandle* array, const ChannelFormat* format, size_t width,
                                  size_t height, unsigned flags) {
  return call([&](Context& context) {
    ArrayHandle& out = result(array);
    out = allocate(context, given(format), {width, height, 0}, flags);
  });
}

SMX_EXPORT Status cudaMallocMipmappedArray(ArrayHandle* array, const ChannelFormat* format,
                                           Extent extent, unsigned levels, unsigned flags) {
  return call([&](Context& context) {
    check_extent(extent, flags);
    Array mipmap{given(format), extent, flags};
    const bool depth_shrinks = (flags & (Array::kLayered | Array::kCubemap)) == 0;
    const size_t longest =
        std::max({extent.width, extent.height, depth_shrinks ? extent.depth : 0});
    const auto halve = [](size_t& side) { side = side > 1 ? side / 2 : side; };
    for (unsigned left = std::clamp<unsigned>(levels, 1, std::bit_width(longest)); left-- > 0;) {
      mipmap.levels.push_back(allocate(context, *format, extent, flags));
      context.resources.arrays[mipmap.levels.back()].is_level = true;
      halve(extent.width);
      halve(extent.height);
      if (depth_shrinks) halve(extent.depth);
    }
    result(array) = add(context, std::move(mipmap));
  });
}

SMX_EXPORT Status cudaGetMipmappedArrayLevel(ArrayHandle* array, ArrayHandle mipmap,
                                             unsigned level) {
  return call([&](Context& context) {
    const std::vector<ArrayHandle>& levels = context.array(mipmap, true).levels;
    if (level >= levels.size())
      throw BadCall(Status::InvalidValue, "the array has only {} levels", levels.size());
    result(array) = levels[level];
  });
}

SMX_EXPORT Status cudaFreeArray(ArrayHandle array) {
  return call([&](Context& context) {
    context.finish_work();
    if (array != ArrayHandle{} && !context.array(array).is_level) release(context, array);
  });
}

SMX_EXPORT Status cudaFreeMipmappedArray(ArrayHandle array) {
  return call([&](Context& context) {
    context.finish_work();
    if (array == ArrayHandle{}) return;
    context.array(array, true);
    release(context, array);
  });
}

SMX_EXPORT Status cudaGetChannelDesc(ChannelFormat* format, ArrayHandle array) {
  return call([&](Context& context) { result(format) = context.array(array).format; });
}

SMX_EXPORT Status cudaArrayGetInfo(ChannelFormat* format, Extent* extent, unsigned* flags,
                                   ArrayHandle handle) {
  return call([&](Context& context) {
    const Array& array = context.array(handle);
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}

}  // namespace smx::cuda
