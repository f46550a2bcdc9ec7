// How much of each of the GPU's resources a kernel used, and where that puts it under the roofline.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/profiler/profile.h"

namespace smx::profiler {

enum class Resource : uint8_t {
#define SMX_RESOURCE(name, ...) name,
#include "runtime/profiler/measures.def"
};

struct ResourceInfo {
  std::string_view key;
  std::string_view title;
};

inline constexpr std::array kResources{
#define SMX_RESOURCE(name, key, title, meaning) ResourceInfo{key, title},
#include "runtime/profiler/measures.def"
};

// How far a resource's rate, and not its latency, is what warps wait for: from 0 to 1. Queues begin
// to form well before it is full.
inline double saturation(double use) {
  constexpr double kUnloaded = 0.45;
  constexpr double kSaturated = 0.75;
  return std::clamp((use - kUnloaded) / (kSaturated - kUnloaded), 0.0, 1.0);
}

// What the whole GPU can do in a cycle.
struct Peaks {
  explicit Peaks(const Settings& settings);

  double fp32;  // Operations.
  double fp64;
  double integer;
  double l2;  // Bytes.
  double dram;
};

struct Usage {
  Usage(const KernelProfile& profile, const Settings& settings);

  double operator[](Resource resource) const { return shares[static_cast<size_t>(resource)]; }

  std::array<double, kResources.size()> shares{};
  uint64_t fp32_operations = 0;
  uint64_t fp64_operations = 0;
  uint64_t integer_operations = 0;
  // Through the crossbar, for loads, stores and atomics.
  uint64_t bytes_read = 0;
  uint64_t bytes_written = 0;
  uint64_t l2_bytes = 0;
  uint64_t dram_bytes = 0;
};

// The cycles for which an instruction's passes and replies held the load/store unit.
double load_store_cycles(const Instruction& in, const Counts& counts, const Settings& settings);

}  // namespace smx::profiler
