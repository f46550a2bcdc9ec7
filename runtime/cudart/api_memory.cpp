// Allocating, copying and filling memory.
#include <array>
#include <cstdlib>
#include <cstring>

#include "runtime/cudart/context.h"

namespace smx::cuda {

enum class CopyKind : unsigned { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

// cudaChannelFormatDesc.
struct ChannelFormat {
  std::array<int, 4> bits;
  int kind;
};

namespace {

constexpr size_t kPageBytes = 4096;
constexpr unsigned kHostAllocMapped = 2;

// The start of cudaResourceDesc, for a resource in plain device memory.
struct ResourceDescription {
  static constexpr int kLinear = 2;
  static constexpr int kPitched = 3;
  int type;
  const void* memory;
};

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

void* pointer_to(uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool is_on_device(Context& context, const void* pointer) {
  return context.device.memory().find(address_of(pointer)) != nullptr;
}

std::byte* device_bytes(Context& context, const void* pointer, size_t count) {
  try {
    return context.device.memory().bytes(address_of(pointer), count).data();
  } catch (const Error& error) {
    throw BadCall(Status::InvalidValue, "{}", error.what());
  }
}

std::byte* host_bytes(Context& context, const void* pointer) {
  if (pointer == nullptr) throw BadCall(Status::InvalidValue, "the host pointer is null");
  if (is_on_device(context, pointer))
    throw BadCall(Status::InvalidValue, "{} is device memory, but the direction says host",
                  pointer);
  return static_cast<std::byte*>(const_cast<void*>(pointer));
}

void copy(Context& context, void* to, const void* from, size_t count, CopyKind kind) {
  using enum CopyKind;
  if (kind > Default)
    throw BadCall(Status::InvalidMemcpyDirection, "{} is not a direction",
                  static_cast<unsigned>(kind));
  if (count == 0) return;
  const bool to_device =
      kind == Default ? is_on_device(context, to) : kind == HostToDevice || kind == DeviceToDevice;
  const bool from_device = kind == Default ? is_on_device(context, from)
                                           : kind == DeviceToHost || kind == DeviceToDevice;
  std::byte* target = to_device ? device_bytes(context, to, count) : host_bytes(context, to);
  const std::byte* source =
      from_device ? device_bytes(context, from, count) : host_bytes(context, from);
  std::memmove(target, source, count);
  if (to_device || from_device)
    context.device.host_transfer(address_of(to_device ? to : from), count, to_device);
}

// `host_side` is the direction that, besides the two that suit any symbol, the call allows.
void* symbol_range(Context& context, const void* symbol, size_t count, size_t offset, CopyKind kind,
                   CopyKind host_side) {
  if (kind != host_side && kind != CopyKind::DeviceToDevice && kind != CopyKind::Default) {
    throw BadCall(Status::InvalidMemcpyDirection, "the direction treats the symbol as host memory");
  }
  const DeviceRange variable = context.registry.variable(symbol, context.device);
  if (offset > variable.bytes || count > variable.bytes - offset) {
    throw BadCall(Status::InvalidValue, "{} bytes at offset {} overrun the {}-byte variable", count,
                  offset, variable.bytes);
  }
  return pointer_to(variable.address + offset);
}

}  // namespace

SMX_EXPORT Status cudaMalloc(void** pointer, size_t bytes) {
  return call([&](Context& context) {
    result(pointer) = nullptr;
    if (bytes == 0) return;
    DeviceMemory& memory = context.device.memory();
    const auto address = memory.allocate(bytes);
    if (!address)
      throw BadCall(Status::MemoryAllocation, "{} bytes do not fit; {} are free (dram.size_mb)",
                    bytes, memory.free_bytes());
    context.resources.allocations.insert(*address);
    *pointer = pointer_to(*address);
  });
}

SMX_EXPORT Status cudaFree(void* pointer) {
  return call([&](Context& context) {
    if (pointer == nullptr) return;
    if (context.resources.allocations.erase(address_of(pointer)) == 0) {
      throw BadCall(Status::InvalidValue, "{} is not from cudaMalloc, or is already freed",
                    pointer);
    }
    context.device.memory().free(address_of(pointer));
  });
}

SMX_EXPORT Status cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call([&](Context& context) {
    if (free_bytes != nullptr) *free_bytes = context.device.memory().free_bytes();
    if (total_bytes != nullptr) *total_bytes = context.device.memory().capacity();
  });
}

SMX_EXPORT Status cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  if ((flags & kHostAllocMapped) != 0)
    abandon_run("cudaHostAlloc with cudaHostAllocMapped is not supported");
  return call([&](Context& context) {
    result(pointer) = nullptr;
    if (bytes == 0) return;
    if (posix_memalign(pointer, kPageBytes, bytes) != 0)
      throw BadCall(Status::MemoryAllocation, "the host has no room for {} bytes", bytes);
    context.host_allocations.insert(*pointer);
  });
}

SMX_EXPORT Status cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, 0);
}

SMX_EXPORT Status cudaFreeHost(void* pointer) {
  return call([&](Context& context) {
    if (pointer != nullptr && context.host_allocations.erase(pointer) == 0) {
      throw BadCall(Status::InvalidValue, "{} is not from cudaHostAlloc, or is already freed",
                    pointer);
    }
    std::free(pointer);
  });
}

// Each of the next functions has a form with a stream and one without, under one name in messages.

SMX_EXPORT Status cudaMemcpyAsync(void* to, const void* from, size_t count, CopyKind kind,
                                  Stream stream) {
  const auto body = [&](Context& context) {
    context.check_stream(stream);
    copy(context, to, from, count, kind);
  };
  return call(body, "cudaMemcpy");
}

SMX_EXPORT Status cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t count,
                                          size_t offset, CopyKind kind, Stream stream) {
  const auto body = [&](Context& context) {
    context.check_stream(stream);
    copy(context, symbol_range(context, symbol, count, offset, kind, CopyKind::HostToDevice), from,
         count, kind);
  };
  return call(body, "cudaMemcpyToSymbol");
}

SMX_EXPORT Status cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t count,
                                            size_t offset, CopyKind kind, Stream stream) {
  const auto body = [&](Context& context) {
    context.check_stream(stream);
    copy(context, to, symbol_range(context, symbol, count, offset, kind, CopyKind::DeviceToHost),
         count, kind);
  };
  return call(body, "cudaMemcpyFromSymbol");
}

SMX_EXPORT Status cudaMemsetAsync(void* pointer, int value, size_t count, Stream stream) {
  const auto body = [&](Context& context) {
    context.check_stream(stream);
    if (count == 0) return;
    std::memset(device_bytes(context, pointer, count), value, count);
    context.device.host_transfer(address_of(pointer), count, true);
  };
  return call(body, "cudaMemset");
}

SMX_EXPORT Status cudaMemcpy(void* to, const void* from, size_t count, CopyKind kind) {
  return cudaMemcpyAsync(to, from, count, kind, {});
}

SMX_EXPORT Status cudaMemcpyToSymbol(const void* symbol, const void* from, size_t count,
                                     size_t offset, CopyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, count, offset, kind, {});
}

SMX_EXPORT Status cudaMemcpyFromSymbol(void* to, const void* symbol, size_t count, size_t offset,
                                       CopyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, symbol, count, offset, kind, {});
}

SMX_EXPORT Status cudaMemset(void* pointer, int value, size_t count) {
  return cudaMemsetAsync(pointer, value, count, {});
}

SMX_ALIAS(cudaMemcpy_ptds, cudaMemcpy);
SMX_ALIAS(cudaMemcpyAsync_ptsz, cudaMemcpyAsync);
SMX_ALIAS(cudaMemcpyToSymbol_ptds, cudaMemcpyToSymbol);
SMX_ALIAS(cudaMemcpyToSymbolAsync_ptsz, cudaMemcpyToSymbolAsync);
SMX_ALIAS(cudaMemcpyFromSymbol_ptds, cudaMemcpyFromSymbol);
SMX_ALIAS(cudaMemcpyFromSymbolAsync_ptsz, cudaMemcpyFromSymbolAsync);
SMX_ALIAS(cudaMemset_ptds, cudaMemset);
SMX_ALIAS(cudaMemsetAsync_ptsz, cudaMemsetAsync);

SMX_EXPORT Status cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&](Context& context) {
    result(pointer) = pointer_to(context.registry.variable(symbol, context.device).address);
  });
}

SMX_EXPORT Status cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&](Context& context) {
    result(bytes) = context.registry.variable(symbol, context.device).bytes;
  });
}

SMX_EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {{x, y, z, w}, kind};
}

// A texture is only a handle: the toolchain refuses a kernel that reads one, naming the place.
SMX_EXPORT Status cudaCreateTextureObject(uint64_t* texture, const ResourceDescription* resource) {
  return call([&](Context& context) {
    const bool is_plain = resource != nullptr && (resource->type == ResourceDescription::kLinear ||
                                                  resource->type == ResourceDescription::kPitched);
    if (!is_plain || !is_on_device(context, resource->memory))
      throw BadCall(Status::InvalidValue, "the resource is not in device memory");
    context.resources.textures.insert(result(texture) = context.next_handle++);
  });
}

SMX_EXPORT Status cudaDestroyTextureObject(uint64_t texture) {
  return call([&](Context& context) {
    if (texture != 0 && context.resources.textures.erase(texture) == 0)
      throw BadCall(Status::InvalidValue, "the texture was never created, or is destroyed");
  });
}

}  // namespace smx::cuda
