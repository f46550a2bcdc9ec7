// Choosing, describing and resetting the one device; errors and versions.
#include <array>
#include <utility>

#include "runtime/cudart/context.h"
#include "runtime/cudart/device_properties.h"

namespace smx::cuda {
namespace {

// Indexed by cudaLimit: a thread's stack, the printf buffer, the malloc heap, and the depth and
// number of device-side launches. They bound features that the toolchain refuses, so are only kept.
constexpr std::array<size_t, 5> kDefaultLimits{1024, 1 << 20, 8 << 20, 2, 2048};

void check_ordinal(int device) {
  if (device != 0)
    throw BadCall(Status::InvalidDevice, "there is no device {}, only device 0", device);
}

size_t& find_limit(Context& context, unsigned limit) {
  if (limit >= kDefaultLimits.size())
    throw BadCall(Status::UnsupportedLimit, "this GPU has no limit {}", limit);
  return context.resources.limits.try_emplace(limit, kDefaultLimits[limit]).first->second;
}

struct ErrorWords {
  const char* name;
  const char* text;
};

ErrorWords words_of(Status status) {
  switch (status) {
    case Status::Success:
      return {"cudaSuccess", "no error"};
#define SMX_CUDA_ERROR(name, code, text) \
  case Status::name:                     \
    return {"cudaError" #name, text};
#include "runtime/cudart/errors.def"
  }
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace

SMX_EXPORT Status cudaGetLastError() { return std::exchange(last_error(), Status::Success); }
SMX_EXPORT Status cudaPeekAtLastError() { return last_error(); }
SMX_EXPORT const char* cudaGetErrorName(Status status) { return words_of(status).name; }
SMX_EXPORT const char* cudaGetErrorString(Status status) { return words_of(status).text; }

SMX_EXPORT Status cudaRuntimeGetVersion(int* version) {
  return query([&](Context&) { result(version) = 1000 * major_version(); });
}
SMX_ALIAS(cudaDriverGetVersion, cudaRuntimeGetVersion);

SMX_EXPORT Status cudaGetDeviceCount(int* count) {
  return query([&](Context&) { result(count) = 1; });
}

SMX_EXPORT Status cudaGetDevice(int* device) {
  return query([&](Context&) { result(device) = 0; });
}

SMX_EXPORT Status cudaSetDevice(int device) {
  return query([&](Context&) { check_ordinal(device); });
}

SMX_EXPORT Status cudaGetDeviceProperties(std::byte* properties, int device) {
  return query([&](Context& context) {
    check_ordinal(device);
    write_properties(context.device.settings(), major_version(), &result(properties));
  });
}
SMX_ALIAS(cudaGetDeviceProperties_v2, cudaGetDeviceProperties);

SMX_EXPORT Status cudaDeviceGetAttribute(int* value, int attribute, int device) {
  return query([&](Context& context) {
    check_ordinal(device);
    const auto found = device_attribute(context.device.settings(), attribute);
    if (!found) throw BadCall(Status::InvalidValue, "there is no attribute {}", attribute);
    result(value) = *found;
  });
}

SMX_EXPORT Status cudaDeviceSetLimit(unsigned limit, size_t value) {
  return call([&](Context& context) { find_limit(context, limit) = value; });
}

SMX_EXPORT Status cudaDeviceGetLimit(size_t* value, unsigned limit) {
  return call([&](Context& context) { result(value) = find_limit(context, limit); });
}

SMX_EXPORT Status cudaDeviceReset() {
  return query([&](Context& context) {
    for (const uint64_t address : context.resources.allocations)
      context.device.memory().free(address);
    context.registry.unload(context.device);
    context.resources = {};
  });
}
SMX_ALIAS(cudaThreadExit, cudaDeviceReset);

}  // namespace smx::cuda
