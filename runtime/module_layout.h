// A PTX module's variables in device memory, and its kernels' names as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/fat_binary.h"
#include "sc_models/device_memory.h"

namespace smx {

struct ModuleLayout {
  TranslateOptions options;  // With every variable's address.
  uint64_t user_constants = 0;
  std::vector<uint64_t> allocations;
};

// Allocates the variables and writes their initial values. Throws Error if there is no room.
ModuleLayout place_variables(const GpuCode& code, DeviceMemory& memory, const Settings& settings);

// "reduce<256>" for _Z6reduceILi256EEvPf.
std::string source_name(const std::string& symbol);

}  // namespace smx
