#include "runtime/cudart/device_properties.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "arch/kernel.h"
#include "arch/lanes.h"
#include "arch/occupancy.h"

namespace smx::cuda {
namespace {

constexpr size_t kNameBytes = 256;
constexpr size_t kBytesInCuda12 = 1032;
constexpr size_t kBytesInCuda13 = 1008;
constexpr int kLastAttribute = 147;

// A member of cudaDeviceProp, or a run of members that are all zero.
struct Property {
  enum Kind : uint8_t { Int, Size, IntInCuda12 };
  Kind kind;
  int attribute;  // Its cudaDeviceAttr, or 0 if it has none.
  uint64_t value;
  unsigned count = 1;
};

// In the order of cudaDeviceProp, after the name. What is not here is 0: smx does not have it.
std::vector<Property> properties_of(const Settings& s) {
  using enum Property::Kind;
  const uint32_t fp32_lanes =
      s.schedulers * s.alu_lanes + (s.shared_alu ? s.schedulers / 2 * kWarpSize : 0);
  return {
      {Int, 0, 0, 7},                         // uuid, luid, luidDeviceNodeMask
      {Size, 0, uint64_t{s.dram_mb} << 20},   // totalGlobalMem
      {Size, 8, kMaxSharedBytes},             // sharedMemPerBlock
      {Int, 12, s.registers},                 // regsPerBlock
      {Int, 10, kWarpSize},                   // warpSize
      {Size, 11, INT32_MAX},                  // memPitch
      {Int, 1, s.max_block_threads},          // maxThreadsPerBlock
      {Int, 2, s.max_block_threads},          // maxThreadsDim[0]
      {Int, 3, s.max_block_threads},          // maxThreadsDim[1]
      {Int, 4, 64},                           // maxThreadsDim[2]
      {Int, 5, INT32_MAX},                    // maxGridSize[0]
      {Int, 6, 65535},                        // maxGridSize[1]
      {Int, 7, 65535},                        // maxGridSize[2]
      {IntInCuda12, 13, s.clock_mhz * 1000},  // clockRate
      {Size, 9, kConstantBankBytes},          // totalConstMem
      {Int, 75, s.compute_capability / 10},   // major
      {Int, 76, s.compute_capability % 10},   // minor
      {Size, 14, 256},                        // textureAlignment
      {Size, 51, 32},                         // texturePitchAlignment
      {IntInCuda12, 15, 0},                   // deviceOverlap
      {Int, 16, s.sm_count},                  // multiProcessorCount
      {IntInCuda12, 0, 0, 3},  // kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear
      {Int, 0, 0, 41},         // integrated to maxSurfaceCubemapLayered
      {Size, 30, 256},         // surfaceAlignment
      {Int, 0, 0, 7},          // concurrentKernels to asyncEngineCount
      {Int, 41, 1},            // unifiedAddressing
      {IntInCuda12, 36, s.dram_mts * 500},                                // memoryClockRate
      {Int, 37, 64 * s.dram_channels},                                    // memoryBusWidth
      {Int, 38, s.dram_channels * s.channel_slices * s.slice_kb * 1024},  // l2CacheSize
      {Int, 108, 0},                   // persistingL2CacheMaxSize
      {Int, 39, s.warps * kWarpSize},  // maxThreadsPerMultiProcessor
      {Int, 78, 0},                    // streamPrioritiesSupported
      {Int, 79, 1},                    // globalL1CacheSupported
      {Int, 80, 1},                    // localL1CacheSupported
      {Size, 81, kMaxSharedBytes},     // sharedMemPerMultiprocessor
      {Int, 82, s.registers},          // regsPerMultiprocessor
      {Int, 0, 0, 4},                  // managedMemory to hostNativeAtomicSupported
      {IntInCuda12, 87,
       fp32_lanes / (s.schedulers * s.fp64_lanes)},  // singleToDoublePrecisionPerfRatio
      {Int, 0, 0, 5},                                // pageableMemoryAccess to cooperativeLaunch
      {IntInCuda12, 96, 0},                          // cooperativeMultiDeviceLaunch
      {Size, 97, kMaxSharedBytes},                   // sharedMemPerBlockOptin
      {Int, 0, 0, 2},                                // Two on host access
      {Int, 106, s.blocks},                          // maxBlocksPerMultiProcessor
  };
}

}  // namespace

void write_properties(const Settings& settings, int cuda_major, std::byte* out) {
  std::memset(out, 0, cuda_major == 12 ? kBytesInCuda12 : kBytesInCuda13);
  const std::string name = "smx " + settings.name;
  std::memcpy(out, name.data(), std::min(name.size(), kNameBytes - 1));
  size_t offset = kNameBytes;
  for (const Property& property : properties_of(settings)) {
    if (property.kind == Property::IntInCuda12 && cuda_major != 12) continue;
    const size_t bytes = property.kind == Property::Size ? sizeof(size_t) : sizeof(int);
    offset = round_up(offset, bytes);
    std::memcpy(out + offset, &property.value, bytes);
    offset += bytes * property.count;
  }
}

std::optional<int> device_attribute(const Settings& settings, int attribute) {
  if (attribute < 1 || attribute > kLastAttribute) return std::nullopt;
  for (const Property& property : properties_of(settings)) {
    if (property.attribute == attribute) return property.value;
  }
  return 0;
}

}  // namespace smx::cuda
