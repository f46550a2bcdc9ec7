// Puts into words where the warps of an unfinished grid are, and what they wait for.
#pragma once

#include <string>
#include <vector>

#include "sc_models/grid.h"

namespace smx {

struct WarpPlace {
  uint64_t block;
  unsigned warp;  // In its block.
  uint32_t pc;    // Of the last instruction that it issued.
};

// A line for each source line at which there are warps. Each line starts with a line break.
std::string describe_places(const Grid& grid, std::vector<WarpPlace> places, bool stuck = false);

// The fault of a grid that can never end. `unstarted` blocks wait for room on an SM.
KernelFault deadlock(const Grid& grid, std::vector<WarpPlace> places, uint64_t unstarted = 0);

}  // namespace smx
