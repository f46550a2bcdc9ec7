// Puts into words what the warps of a deadlocked block wait for.
#pragma once

#include <string>
#include <vector>

#include "sc_models/grid.h"

namespace smx {

struct StuckWarp {
  unsigned warp;  // In its block.
  uint32_t pc;    // Of the last instruction that it issued.
};

// Adds a line for each place at which warps wait.
void describe_stuck_warps(const Grid& grid, uint64_t block, const std::vector<StuckWarp>& warps,
                          std::vector<std::string>& lines);

// The fault of a grid that can never end.
KernelFault deadlock(const Grid& grid, const std::vector<std::string>& lines);

}  // namespace smx
