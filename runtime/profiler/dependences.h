// Which earlier instruction each one waits for, as far as the order of the code tells.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/profiler/profile.h"

namespace smx::profiler {

struct Dependence {
  std::optional<uint32_t> load;  // The latest load, atomic or fence whose result it needs.
  bool is_serial = false;  // It needs the arithmetic of one of the two instructions before it.
};

// Instructions that never issued count as absent.
std::vector<Dependence> find_dependences(const KernelProfile& profile);

}  // namespace smx::profiler
